/** Decoded values as plain maps and lists, which formats make and expressions read. */
@NullMarked
package dev.millrace.shape.internal.tree;

import org.jspecify.annotations.NullMarked;
