/** What the commands of every feature share: their options, their way to a running node, and their output. */
@NullMarked
package dev.millrace.server.internal.command;

import org.jspecify.annotations.NullMarked;
