/** What the destinations declare, for clients of the API. */
@NullMarked
package dev.millrace.server.internal.destinations;

import org.jspecify.annotations.NullMarked;
