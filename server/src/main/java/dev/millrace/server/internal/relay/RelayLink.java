package dev.millrace.server.internal.relay;

import dev.millrace.cluster.internal.MemberLink;
import dev.millrace.core.internal.DaemonThreads;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Carries batches of bytes between two members' event loops. Each side says something twice a second, so that one that is
 * frozen or cut off is noticed.
 */
final class RelayLink {
    private static final int HEARTBEAT_MILLIS = 500;
    private static final Duration SILENCE = Duration.ofSeconds(5);
    private static final byte[] HEARTBEAT = {};

    private final MemberLink link;
    /** The credit of the connections bounds it. */
    private final BlockingQueue<byte[]> outgoing = new LinkedBlockingQueue<>();

    RelayLink(MemberLink link) {
        this.link = link;
    }

    void send(byte[] batch) {
        outgoing.add(batch);
    }

    /** Reads until the link ends, which it always does by an exception. The first batch comes at once, and is empty. */
    void run(Consumer<byte[]> batches) throws IOException {
        Thread writer = DaemonThreads.start("millrace-relay-writer", this::write);
        try {
            link.readTimeout(SILENCE);
            while (true) {
                byte[] batch = new byte[link.in().readInt()];
                link.in().readFully(batch);
                batches.accept(batch);
            }
        } finally {
            link.close();
            writer.interrupt();
        }
    }

    private void write() {
        try {
            byte[] batch = HEARTBEAT;
            while (true) {
                link.out().writeInt(batch.length);
                link.out().write(batch);
                if (outgoing.isEmpty()) {
                    link.out().flush();
                }
                batch = Objects.requireNonNullElse(outgoing.poll(HEARTBEAT_MILLIS, TimeUnit.MILLISECONDS), HEARTBEAT);
            }
        } catch (IOException | InterruptedException e) {
            link.close();
        }
    }
}
