/** Writes records to Parquet files, in a directory or on S3. */
@NullMarked
package dev.millrace.connectors.parquet.internal;

import org.jspecify.annotations.NullMarked;
