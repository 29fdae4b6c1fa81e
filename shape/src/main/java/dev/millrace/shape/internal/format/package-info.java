/** The formats other than JSON and text. Only the one that an integration names is loaded. */
@NullMarked
package dev.millrace.shape.internal.format;

import org.jspecify.annotations.NullMarked;
