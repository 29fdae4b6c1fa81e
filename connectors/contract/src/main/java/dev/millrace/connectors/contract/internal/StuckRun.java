package dev.millrace.connectors.contract.internal;

/** A process that takes a batch and never commits it, for a test to kill. Its arguments are a URI and a table. */
final class StuckRun {
    static final String READY = "holding a batch";

    private StuckRun() {}

    public static void main(String[] arguments) throws InterruptedException {
        Feed feed = new Feed(arguments[0], arguments[1], payloads -> {});
        try (SourceRun run = new SourceRun(feed.endpoint(), new MemoryTable())) {
            run.next(10);
            System.out.println(READY);
            Thread.currentThread().join();
        }
    }
}
