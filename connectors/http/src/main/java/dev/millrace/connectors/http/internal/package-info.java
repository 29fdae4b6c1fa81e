/** Sends records to webhooks. */
@NullMarked
package dev.millrace.connectors.http.internal;

import org.jspecify.annotations.NullMarked;
