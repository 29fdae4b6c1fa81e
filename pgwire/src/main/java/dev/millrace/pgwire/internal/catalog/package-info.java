/** What makes DuckDB look like PostgreSQL to a client: catalogs, and the rewriting of statements to use them. */
@NullMarked
package dev.millrace.pgwire.internal.catalog;

import org.jspecify.annotations.NullMarked;
