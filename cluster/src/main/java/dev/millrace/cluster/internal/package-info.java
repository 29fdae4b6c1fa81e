/** What a node needs in order to be one member of a cluster. */
@NullMarked
package dev.millrace.cluster.internal;

import org.jspecify.annotations.NullMarked;
