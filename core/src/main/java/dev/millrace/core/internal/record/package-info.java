/** Records: what an entry is decoded into, and what a destination is given. */
@NullMarked
package dev.millrace.core.internal.record;

import org.jspecify.annotations.NullMarked;
