/** What shaping and the destinations must agree on about a series. */
@NullMarked
package dev.millrace.core.internal.series;

import org.jspecify.annotations.NullMarked;
