/** Sums a table up in buckets of time, and deletes what is too old. */
@NullMarked
package dev.millrace.sql.internal.rollup;

import org.jspecify.annotations.NullMarked;
