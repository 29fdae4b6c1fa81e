/** PostgreSQL's types, and their text and binary forms. */
@NullMarked
package dev.millrace.pgwire.internal.types;

import org.jspecify.annotations.NullMarked;
