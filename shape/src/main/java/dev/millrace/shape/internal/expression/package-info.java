/** JSONata, checked when it is saved and bounded when it runs. */
@NullMarked
package dev.millrace.shape.internal.expression;

import org.jspecify.annotations.NullMarked;
