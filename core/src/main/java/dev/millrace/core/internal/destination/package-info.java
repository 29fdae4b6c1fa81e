/** The one contract of everywhere that entries can land: databases, other brokers and so on. */
@NullMarked
package dev.millrace.core.internal.destination;

import org.jspecify.annotations.NullMarked;
