/** Bytes as text that a column can hold, JSON as devices write it, and the heap that they take. */
@NullMarked
package dev.millrace.core.internal.payload;

import org.jspecify.annotations.NullMarked;
