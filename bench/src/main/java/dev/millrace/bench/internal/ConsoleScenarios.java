package dev.millrace.bench.internal;

import dev.millrace.testkit.Api;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.load.Load;
import dev.millrace.testkit.load.LoadResult;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongSupplier;

/** What an open console costs a broker, with 100,000 topics in the tree. */
final class ConsoleScenarios {
    private static final int PUBLISHERS = 100;
    private static final int TOPICS_EACH = 1000;
    private static final int STEADY_RATE = 20_000;

    private final Setup setup;

    ConsoleScenarios(Setup setup) {
        this.setup = setup;
    }

    List<Scenario> all() {
        return List.of(
                scenario(
                        "console",
                        "20,000 messages/s, each to the next of 100,000 topics, with the console open",
                        Unit.PROCESSOR,
                        this::steadily),
                scenario(
                        "console-flat-out",
                        "QoS 1, 100 to 1, with the console open on those topics",
                        Unit.MESSAGES,
                        node -> new Throughput(
                                setup,
                                BrokerScenarios.hundredToOne(node.mqttPort())
                                        .topics(publisher -> "busy/" + publisher)
                                        .filter("busy/#"))),
                scenario(
                        "console-spread",
                        "QoS 1, retained, each message to the next of those topics",
                        Unit.MESSAGES,
                        node -> overEveryTopic(node.mqttPort())));
    }

    private Scenario scenario(String name, String title, Unit unit, Function<MillraceProcess, Trial> work) {
        Entrant open = new Entrant("Millrace, console open", resources -> {
            MillraceProcess node = withTopics(resources);
            return watched(work.apply(node), node.api());
        });
        Entrant closed = new Entrant("Millrace, console closed", resources -> work.apply(withTopics(resources)));
        return new Scenario(name, title, unit, List.of(open, closed));
    }

    private MillraceProcess withTopics(Resources resources) {
        MillraceProcess node = Brokers.millrace(resources).start();
        everyTopic(node.mqttPort()).run().orFail();
        return node;
    }

    private Load everyTopic(int port) {
        return Load.to(port)
                .publishers(PUBLISHERS)
                .messagesEach(setup.size(TOPICS_EACH))
                .retainedTopics();
    }

    /** At a fixed rate a cost shows only in processor time. It is that of the whole node, with the console's requests. */
    private Trial steadily(MillraceProcess node) {
        ProcessHandle process = ProcessHandle.of(node.process().pid()).orElseThrow();
        LongSupplier nanos =
                () -> process.info().totalCpuDuration().orElseThrow().toNanos();
        // The fixed rate alone would take minutes to get a JVM's code compiled.
        overEveryTopic(node.mqttPort()).warmUp();
        return () -> {
            long before = nanos.getAsLong();
            LoadResult result =
                    everyTopic(node.mqttPort()).rate(STEADY_RATE).run().orFail();
            return (nanos.getAsLong() - before) / 1e3 / result.acknowledged();
        };
    }

    private Trial overEveryTopic(int port) {
        return () -> {
            long messages = 0;
            double seconds = 0;
            while (seconds < setup.seconds()) {
                LoadResult result = everyTopic(port).run().orFail();
                messages += result.acknowledged();
                seconds += result.seconds();
            }
            return messages / seconds;
        };
    }

    /** The console is open only during its own entrant's runs, or it would slow the other's too. */
    private Trial watched(Trial work, Api api) {
        int topics = PUBLISHERS * setup.size(TOPICS_EACH);
        return new Trial() {
            @Override
            public double measure() {
                try (OpenConsole ignored = new OpenConsole(api, topics)) {
                    return work.measure();
                }
            }

            @Override
            public void warmUp() {
                try (OpenConsole console = new OpenConsole(api, topics)) {
                    console.warmUp();
                    work.warmUp();
                }
            }
        };
    }
}
