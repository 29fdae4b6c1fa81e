package dev.millrace.bench.internal;

import java.util.List;

/**
 * What the command line chose.
 *
 * @param brokers Millrace first, then its peers
 * @param seconds about how long one run of a throughput scenario lasts
 * @param shrink what every fixed size is divided by
 */
record Setup(List<MeasuredBroker> brokers, double seconds, int shrink) {
    int size(int full) {
        return Math.max(1, full / shrink);
    }
}
