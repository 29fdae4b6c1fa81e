package dev.millrace.broker.internal.state;

/** What a topic filter leads to: one session's subscription, or a group that shares one. */
public sealed interface FilterTarget permits SessionSubscription, SharedGroup {}
