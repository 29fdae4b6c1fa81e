/** How outside systems plug in as sources, and the URIs that name them. */
@NullMarked
package dev.millrace.core.internal.connector;

import org.jspecify.annotations.NullMarked;
