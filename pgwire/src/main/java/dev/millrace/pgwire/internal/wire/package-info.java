/** The messages of version 3 of PostgreSQL's protocol, and its errors. */
@NullMarked
package dev.millrace.pgwire.internal.wire;

import org.jspecify.annotations.NullMarked;
