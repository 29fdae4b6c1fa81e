/** What an operator sees of a cluster, and asks of it. */
@NullMarked
package dev.millrace.server.internal.cluster;

import org.jspecify.annotations.NullMarked;
