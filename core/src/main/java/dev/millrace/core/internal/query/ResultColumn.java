package dev.millrace.core.internal.query;

/** A column of a query's result. */
public record ResultColumn(String name, ValueType type) {}
