package dev.millrace.integrations.internal.store;

/**
 * How far an integration has come.
 *
 * @param position in the log; where it starts if the destination has no cursor for it
 */
public record IntegrationProgress(String position, long processed, long errors, long filtered) {}
