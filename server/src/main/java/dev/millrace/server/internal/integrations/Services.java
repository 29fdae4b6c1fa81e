package dev.millrace.server.internal.integrations;

import dev.millrace.broker.internal.BrokerNode;
import dev.millrace.broker.internal.feed.LogFeed;
import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.server.internal.integrations.IntegrationStore.Progress;
import java.time.InstantSource;
import java.util.function.Predicate;

/** What every integration of a node works with. */
record Services(BrokerNode broker, Planner planner, IntegrationStore store, InstantSource clock) {
    /** The entries that an integration wants, from a position in the log on. */
    LogFeed feed(Definition definition, String position, Diary diary) {
        BuiltIn builtIn = definition.builtIn();
        Predicate<String> topics = builtIn == null ? definition.settings().wantedTopics() : builtIn.topics();
        LogFeed feed = broker.feed(
                definition.name(), position, topics, definition.settings().events());
        feed.onGap(gap -> diary.add(
                "gap",
                gap.bytes() + " bytes of the log were gone before it could read them, "
                        + "so any messages in them have no row"));
        return feed;
    }

    String startOf(IntegrationSettings settings) {
        return settings.start() == IntegrationSettings.Start.EARLIEST
                ? broker.positionEarliest()
                : broker.positionNow();
    }

    /** Stores a new definition. The position stays, unless it is only now that the integration reads the log. */
    Progress redefine(String id, Definition was, Definition now, Progress progress) {
        Progress kept = now.settings().readsTheLog() && !was.settings().readsTheLog()
                ? new Progress(startOf(now.settings()), progress.processed(), progress.errors())
                : progress;
        if (!now.settings().writesLike(was.settings()) && store.lastDelivery(id) == Delivery.EXACTLY_ONCE) {
            store.saveLastDelivery(id, Delivery.AUTO);
        }
        store.save(id, now, kept);
        return kept;
    }
}
