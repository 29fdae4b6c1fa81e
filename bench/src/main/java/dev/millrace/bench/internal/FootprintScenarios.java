package dev.millrace.bench.internal;

import static java.util.Objects.requireNonNull;

import dev.millrace.bench.internal.MeasuredBroker.Running;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.Unchecked;
import dev.millrace.testkit.load.Load;
import dev.millrace.testkit.load.LoadRun;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Memory and start-up. Every run has a new process. */
final class FootprintScenarios {
    private static final int SETTLING_MILLIS = 5000;

    private final Setup setup;

    FootprintScenarios(Setup setup) {
        this.setup = setup;
    }

    List<Scenario> all() {
        return List.of(
                new Scenario(
                        "memory-idle",
                        "Resident memory, idle",
                        Unit.MEGABYTES,
                        entrants((broker, watch) -> settledMegabytes(broker))),
                new Scenario(
                        "memory-clients",
                        "Resident memory with 10,000 clients, after load",
                        Unit.MEGABYTES,
                        entrants((broker, watch) -> megabytesAfterLoad(broker))),
                new Scenario(
                        "ready",
                        "From launch to taking connections",
                        Unit.MILLISECONDS,
                        entrants((broker, watch) -> watch.seconds() * 1000)));
    }

    private List<Entrant> entrants(BiFunction<Running, Stopwatch, Double> measure) {
        List<Entrant> entrants = new ArrayList<>();
        for (MeasuredBroker broker : setup.brokers()) {
            if (broker.abilities().contains(MeasuredBroker.Ability.OWN_PROCESS)) {
                entrants.add(entrant(broker.name(), broker.start(), measure));
            }
        }
        entrants.add(
                1,
                entrant(
                        "Millrace, history on",
                        resources -> Brokers.running(
                                resources.own(MillraceProcess.create()).start()),
                        measure));
        return entrants;
    }

    private static Entrant entrant(
            String name, Function<Resources, Running> start, BiFunction<Running, Stopwatch, Double> measure) {
        return new Entrant(name, unused -> {
            // An unmeasured start downloads the peer and fills the page cache.
            try (Resources first = new Resources()) {
                requireNonNull(start.apply(first));
            }
            return Trial.cold(() -> {
                try (Resources resources = new Resources()) {
                    Stopwatch watch = Stopwatch.start();
                    return measure.apply(start.apply(resources), watch);
                }
            });
        });
    }

    private double megabytesAfterLoad(Running broker) {
        try (LoadRun run = Load.to(broker.port())
                .publishers(setup.size(10_000))
                .messagesEach(20)
                .subscribers(1)
                .start()) {
            run.await().orFail();
            return settledMegabytes(broker);
        }
    }

    private double settledMegabytes(Running broker) {
        Unchecked.run(() -> Thread.sleep(setup.size(SETTLING_MILLIS)));
        return requireNonNull(broker.process()).residentBytes() / 1e6;
    }
}
