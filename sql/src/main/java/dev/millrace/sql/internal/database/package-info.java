/** What a database's module implements, and the pool that it may use. */
@NullMarked
package dev.millrace.sql.internal.database;

import org.jspecify.annotations.NullMarked;
