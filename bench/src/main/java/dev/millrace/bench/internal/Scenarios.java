package dev.millrace.bench.internal;

import java.util.ArrayList;
import java.util.List;

/** Every benchmark. Making the list starts nothing. */
final class Scenarios {
    private Scenarios() {}

    static List<Scenario> all(Setup setup) {
        List<Scenario> all = new ArrayList<>();
        all.addAll(new BrokerScenarios(setup).all());
        all.addAll(new LoginScenarios(setup).all());
        all.addAll(new LandingScenarios(setup).all());
        all.add(new MariaDbScenario(setup).scenario());
        all.addAll(new ShapingScenarios(setup).all());
        all.addAll(new ArchiveScenarios(setup).all());
        all.add(new IsolationScenario(setup).scenario());
        all.addAll(new IngestScenarios(setup).all());
        all.add(new ReadingsScenario(setup).scenario());
        all.add(new ReadingsScenario(setup).rollup());
        all.addAll(new HistoryScenarios(setup).all());
        all.add(new FlinkScenario(setup).sink());
        all.add(new ImportScenario(setup).scenario());
        all.addAll(new ForwardingScenarios(setup).all());
        all.addAll(new FootprintScenarios(setup).all());
        all.addAll(new ScalingScenarios(setup).all());
        all.addAll(new ClusterScenarios(setup).all());
        all.addAll(new ConsoleScenarios(setup).all());
        all.addAll(new PortScenarios(setup).all());
        return all;
    }
}
