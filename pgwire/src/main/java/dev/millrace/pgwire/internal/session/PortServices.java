package dev.millrace.pgwire.internal.session;

import dev.millrace.core.internal.query.QueryEngine;
import dev.millrace.core.internal.query.SpoolSpace;
import dev.millrace.pgwire.internal.wire.SharedMemory;

/** What all of a port's sessions share. */
public record PortServices(QueryEngine engine, SpoolSpace spools, SharedMemory memory) {}
