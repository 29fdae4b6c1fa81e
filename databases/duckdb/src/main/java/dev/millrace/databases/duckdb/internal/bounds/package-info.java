/** Keeps statements that write, and so cannot go to a child process, within the memory limit. */
@NullMarked
package dev.millrace.databases.duckdb.internal.bounds;

import org.jspecify.annotations.NullMarked;
