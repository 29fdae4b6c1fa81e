/** The one step from an entry to its records. It is pure, and decodes nothing that nobody asks for. */
@NullMarked
package dev.millrace.shape.internal;

import org.jspecify.annotations.NullMarked;
