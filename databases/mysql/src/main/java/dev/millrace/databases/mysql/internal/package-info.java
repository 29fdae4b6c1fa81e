/** MySQL and MariaDB: their URIs, logins, locks, bulk inserts and errors. */
@NullMarked
package dev.millrace.databases.mysql.internal;

import org.jspecify.annotations.NullMarked;
