/** Changes to history while the node runs: import, erase, rename and recompute. Start reading at {@code Repairs}. */
@NullMarked
package dev.millrace.server.internal.repair;

import org.jspecify.annotations.NullMarked;
