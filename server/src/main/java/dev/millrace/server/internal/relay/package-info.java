/** A member's ports, which take any client to the leader. */
@NullMarked
package dev.millrace.server.internal.relay;

import org.jspecify.annotations.NullMarked;
