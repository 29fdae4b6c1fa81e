/** PostgreSQL: its URIs, logins, COPY and errors. */
@NullMarked
package dev.millrace.databases.postgres.internal;

import org.jspecify.annotations.NullMarked;
