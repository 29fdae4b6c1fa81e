package dev.millrace.core.internal.destination;

import java.util.List;

/**
 * What a destination said when asked, without writing, whether it would take rows.
 *
 * @param delivery the guarantee that will hold; as it was asked for, if the destination could not be reached
 * @param problems why not; while {@code ok}, why the guarantee is the weaker one
 */
public record CheckResult(boolean ok, Delivery delivery, List<String> problems) {}
