package dev.millrace.cluster.internal;

import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;

/** Requests to one service of the other members, over links that are kept for the next. Each is safe to repeat. */
final class MemberCalls implements AutoCloseable {
    /** After this time without a request, both ends close a link. */
    static final Duration IDLE = Duration.ofMinutes(1);

    /** Writes a request and reads its answer. */
    interface Exchange<T> {
        T run(MemberLink link) throws IOException;
    }

    private final MemberPort port;
    private final String service;
    private final Duration timeout;
    private final Map<String, Deque<MemberLink>> idle = new ConcurrentHashMap<>();

    MemberCalls(MemberPort port, String service, Duration timeout) {
        this.port = port;
        this.service = service;
        this.timeout = timeout;
    }

    <T> T call(String member, Exchange<T> exchange) throws IOException {
        Deque<MemberLink> links = idle.computeIfAbsent(member, unused -> new ConcurrentLinkedDeque<>());
        MemberLink kept = links.pollFirst();
        if (kept != null) {
            long began = System.nanoTime();
            try {
                return use(kept, exchange, links);
            } catch (IOException e) {
                // Unless it was silent, the member may only have been restarted since.
                drain(links);
                if (System.nanoTime() - began > timeout.toNanos()) {
                    throw e;
                }
            }
        }
        return use(port.connect(member, service), exchange, links);
    }

    private <T> T use(MemberLink link, Exchange<T> exchange, Deque<MemberLink> links) throws IOException {
        try {
            link.closeAfter(timeout);
            T answer = exchange.run(link);
            link.closeAfter(IDLE);
            links.addFirst(link);
            return answer;
        } catch (IOException | RuntimeException e) {
            link.close();
            throw new IOException(link.isOverdue() ? "it does not answer" : reason(e), e);
        }
    }

    static String reason(Throwable failure) {
        return failure instanceof EOFException || failure.getMessage() == null
                ? "it closed the connection"
                : failure.getMessage();
    }

    private static void drain(Deque<MemberLink> links) {
        for (MemberLink link = links.poll(); link != null; link = links.poll()) {
            link.close();
        }
    }

    @Override
    public void close() {
        idle.values().forEach(MemberCalls::drain);
    }
}
