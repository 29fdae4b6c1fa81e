/** Applying the settings file to a node that runs. */
@NullMarked
package dev.millrace.server.internal.reload;

import org.jspecify.annotations.NullMarked;
