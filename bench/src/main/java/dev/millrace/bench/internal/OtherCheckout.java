package dev.millrace.bench.internal;

import dev.millrace.testkit.Repository;
import java.nio.file.Path;
import java.util.List;

/** Measures a change: a scenario's subject runs beside itself as another checkout has built it. */
record OtherCheckout(Path root) {
    Scenario compare(Scenario scenario) {
        Entrant subject = scenario.entrants().get(0);
        Entrant other = new Entrant(root.getFileName().toString(), resources -> {
            Trial trial = Repository.within(root, () -> subject.start().apply(resources));
            // A trial may start nodes and commands of its own.
            return new Trial() {
                @Override
                public double measure() {
                    return Repository.within(root, trial::measure);
                }

                @Override
                public void warmUp() {
                    Repository.within(root, () -> {
                        trial.warmUp();
                        return trial;
                    });
                }
            };
        });
        return new Scenario(scenario.name(), scenario.title(), scenario.unit(), List.of(subject, other));
    }
}
