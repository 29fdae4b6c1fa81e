package dev.millrace.bench.internal;

import dev.millrace.testkit.ChildProcess;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A broker that scenarios can start, with what the report says about it. */
record MeasuredBroker(
        String name, String syncs, String settings, Set<Ability> abilities, Function<Resources, Running> start) {
    /** What some scenarios need and some brokers lack. */
    enum Ability {
        MQTT_5,
        QOS_2,
        /** We start it, so it can be timed and weighed. */
        OWN_PROCESS
    }

    /** A started broker that lets anyone in. */
    record Running(int port, @Nullable ChildProcess process) {}

    Entrant entrant(Function<Running, Trial> trial) {
        return new Entrant(name, resources -> trial.apply(start.apply(resources)));
    }
}
