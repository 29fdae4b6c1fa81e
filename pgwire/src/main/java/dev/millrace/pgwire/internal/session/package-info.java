/** A client that has logged in: its statements, portals, settings and transactions. */
@NullMarked
package dev.millrace.pgwire.internal.session;

import org.jspecify.annotations.NullMarked;
