/** Turns the configuration of a Mosquitto broker into settings and logins. */
@NullMarked
package dev.millrace.server.internal.mosquitto;

import org.jspecify.annotations.NullMarked;
