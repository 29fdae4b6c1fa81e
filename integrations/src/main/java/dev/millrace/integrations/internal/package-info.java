/**
 * The rules of exactly-once: where an integration goes on, and what its replays and retries may write. Nothing here
 * starts a thread, or knows a database or the broker.
 */
@NullMarked
package dev.millrace.integrations.internal;

import org.jspecify.annotations.NullMarked;
