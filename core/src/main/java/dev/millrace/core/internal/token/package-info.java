/** The tokens of people and programs, as each port that lets them in sees them. */
@NullMarked
package dev.millrace.core.internal.token;

import org.jspecify.annotations.NullMarked;
