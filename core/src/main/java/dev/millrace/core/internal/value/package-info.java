/** The values that payloads hold, and the one table by which they become what a column takes. */
@NullMarked
package dev.millrace.core.internal.value;

import org.jspecify.annotations.NullMarked;
