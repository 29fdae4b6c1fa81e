package dev.millrace.connectors.contract.internal;

import java.time.Instant;

/** What every kind of destination is sent to try {@code on_change} and {@code silent_for}, on messages and on events. */
public final class SeriesStories {
    public static final Instant NOON = Instant.parse("2026-03-02T12:00:00Z");

    /** Passes {@code v} of 1 for both rooms, then 2 for the first, and the first and third connection of a client. */
    public static final String ON_CHANGE =
            ",'topics':['{room}'],'events':['CLIENT_CONNECTED'],'on_change':{'deadband':0.5}";

    /** The room a and the client c go silent, and the room is back. The room b is never silent. */
    public static final String SILENT_FOR = ",'topics':['{room}'],'events':['CLIENT_CONNECTED'],'silent_for':'1m'";

    private SeriesStories() {}

    public static ShapedFlow change(ShapedFlow flow) {
        flow.at(NOON)
                .publish("a", "{'v':1}", "{'v':1.4}")
                .publish("b", "{'v':1}")
                .connect("c", 60)
                .run();
        flow.at(NOON.plusSeconds(600)).run();
        flow.publish("a", "{'v':2}", "{'v':2}")
                .publish("b", "{'v':1}")
                .connect("c", 60)
                .connect("c", 30)
                .run();
        return flow.at(NOON.plusSeconds(1200)).run();
    }

    public static ShapedFlow fallSilent(ShapedFlow flow) {
        flow.at(NOON).publish("a", "1").publish("b", "1").run();
        flow.at(NOON.plusSeconds(1)).connect("c", 60).run();
        flow.at(NOON.plusSeconds(50)).publish("b", "1").run();
        flow.at(NOON.plusSeconds(70)).run().run();
        return flow.at(NOON.plusSeconds(80)).publish("a", "1").run();
    }
}
