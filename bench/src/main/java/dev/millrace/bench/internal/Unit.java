package dev.millrace.bench.internal;

/** What a figure counts. */
record Unit(String label, boolean higherIsBetter) {
    static final Unit MESSAGES = new Unit("messages/s", true);
    static final Unit DELIVERIES = new Unit("deliveries/s", true);
    static final Unit ROWS = new Unit("rows/s", true);
    static final Unit THROUGHPUT = new Unit("MB/s", true);
    static final Unit MILLISECONDS = new Unit("ms", false);
    static final Unit PROCESSOR = new Unit("µs of processor a message", false);
    static final Unit MEGABYTES = new Unit("MB", false);
}
