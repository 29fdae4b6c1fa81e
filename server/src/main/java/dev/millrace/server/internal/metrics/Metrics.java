package dev.millrace.server.internal.metrics;

import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/**
 * Asks every source for its values at each scrape. So hot paths keep plain counters, what is deleted drops out by
 * itself, and a node that nobody scrapes never loads the library.
 */
public final class Metrics {
    private final List<Consumer<Samples>> sources = new CopyOnWriteArrayList<>();

    public void add(Consumer<Samples> source) {
        sources.add(source);
    }

    /** For other metrics that include these. */
    public void sample(Samples samples) {
        sources.forEach(source -> source.accept(samples));
    }

    /** In Prometheus's text format. */
    public String scrape() {
        return Scrape.of(sources);
    }

    private static final class Scrape {
        static String of(List<Consumer<Samples>> sources) {
            PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
            try {
                Samples samples = new Samples(registry);
                sources.forEach(source -> source.accept(samples));
                new JvmMemoryMetrics().bindTo(registry);
                new JvmThreadMetrics().bindTo(registry);
                new FileDescriptorMetrics().bindTo(registry);
                new ProcessorMetrics().bindTo(registry);
                new UptimeMetrics().bindTo(registry);
                return registry.scrape();
            } finally {
                registry.close();
            }
        }
    }
}
