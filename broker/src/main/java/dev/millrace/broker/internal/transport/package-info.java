/** Moves packets between sockets and their handlers, at the pace that memory and the log allow. It knows no session. */
@NullMarked
package dev.millrace.broker.internal.transport;

import org.jspecify.annotations.NullMarked;
