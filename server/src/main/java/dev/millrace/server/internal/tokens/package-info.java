/** Named tokens with roles, and the console's sessions that stand for them. */
@NullMarked
package dev.millrace.server.internal.tokens;

import org.jspecify.annotations.NullMarked;
