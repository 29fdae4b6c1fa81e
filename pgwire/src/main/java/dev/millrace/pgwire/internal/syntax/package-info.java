/** Statements as trees of tokens. */
@NullMarked
package dev.millrace.pgwire.internal.syntax;

import org.jspecify.annotations.NullMarked;
