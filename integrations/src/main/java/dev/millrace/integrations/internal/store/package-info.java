/**
 * What the rules keep between starts, and the commands by which alone that changes.
 */
@NullMarked
package dev.millrace.integrations.internal.store;

import org.jspecify.annotations.NullMarked;
