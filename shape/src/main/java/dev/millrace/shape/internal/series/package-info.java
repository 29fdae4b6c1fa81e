/** The steps that remember each series: {@code on_change} and {@code silent_for}. */
@NullMarked
package dev.millrace.shape.internal.series;

import org.jspecify.annotations.NullMarked;
