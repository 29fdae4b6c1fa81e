/** The port on which the node speaks PostgreSQL's protocol, read-only: connections and logins. */
@NullMarked
package dev.millrace.pgwire.internal;

import org.jspecify.annotations.NullMarked;
