/** Requests to another system's HTTP server, for the destinations that speak it. */
@NullMarked
package dev.millrace.core.internal.http;

import org.jspecify.annotations.NullMarked;
