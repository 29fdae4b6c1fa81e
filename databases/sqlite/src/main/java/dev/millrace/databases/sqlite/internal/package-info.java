/** SQLite files. */
@NullMarked
package dev.millrace.databases.sqlite.internal;

import org.jspecify.annotations.NullMarked;
