/** Keeps the embedded databases of a cluster's members equal, by replaying on each what the leader's has committed. */
@NullMarked
package dev.millrace.databases.duckdb.internal.replica;

import org.jspecify.annotations.NullMarked;
