/** What a member of a cluster keeps alike with the others, apart from the log: the control store and the embedded database. */
@NullMarked
package dev.millrace.server.internal.member;

import org.jspecify.annotations.NullMarked;
