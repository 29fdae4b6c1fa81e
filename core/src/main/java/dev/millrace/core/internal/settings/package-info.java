/** Typed values from a settings file or a request, with errors that name the field. */
@NullMarked
package dev.millrace.core.internal.settings;

import org.jspecify.annotations.NullMarked;
