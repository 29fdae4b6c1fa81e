/** Writes records to InfluxDB. */
@NullMarked
package dev.millrace.connectors.influx.internal;

import org.jspecify.annotations.NullMarked;
