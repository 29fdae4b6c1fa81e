/** Makes a database a destination: its settings, and the rows that they ask for. */
@NullMarked
package dev.millrace.sql.internal.destination;

import org.jspecify.annotations.NullMarked;
