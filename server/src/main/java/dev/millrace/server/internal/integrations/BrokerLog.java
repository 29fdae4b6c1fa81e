package dev.millrace.server.internal.integrations;

import dev.millrace.broker.internal.feed.Feeds;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.pipeline.EntryFeed;
import dev.millrace.integrations.internal.EntryLog;
import dev.millrace.log.internal.Log;
import dev.millrace.log.internal.LogPosition;
import dev.millrace.log.internal.Resume;
import java.time.Instant;
import java.util.Set;
import java.util.function.Predicate;

/** The broker's log, as the integrations read it. */
public record BrokerLog(Log log, Feeds feeds) implements EntryLog {
    @Override
    public EntryFeed open(String name, String position, Predicate<String> topics, Set<Event.Type> events) {
        return feeds.open(name, position, topics, events);
    }

    @Override
    public Location locate(String position) {
        LogPosition parsed = LogPosition.parse(position);
        Resume resume = log.resolve(position);
        return new Location(parsed.offset(), resume.shared(), resume.related(), parsed.knownFrom());
    }

    @Override
    public String positionOf(long offset) {
        return log.cursor(offset);
    }

    @Override
    public String positionAt(Instant time) {
        return feeds.positionAt(time);
    }

    @Override
    public long start() {
        return log.start();
    }

    @Override
    public long end() {
        return log.end();
    }
}
