package dev.millrace.server.internal.relay;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.server.internal.http.Problems;

/** Answers a request that only a leader could, while there is none. */
final class LeaderlessEnd implements RelayEnd {
    static final RelayTarget TARGET = (origin, client) -> new LeaderlessEnd(client);
    static final String REASON =
            "The cluster has no leader that this member can reach. Try again, or try another member.";

    private final RelayEnd client;
    private boolean answered;

    private LeaderlessEnd(RelayEnd client) {
        this.client = client;
    }

    @Override
    public void write(byte[] piece, Runnable done) {
        if (!answered) {
            answered = true;
            String problem = Problems.problem(503, REASON).toString();
            String reply = "HTTP/1.1 503 Service Unavailable\r\nContent-Type: " + Problems.CONTENT_TYPE
                    + "\r\nContent-Length: " + problem.length() + "\r\nRetry-After: 1\r\nCache-Control: no-store"
                    + "\r\nX-Content-Type-Options: nosniff\r\nConnection: close\r\n\r\n" + problem;
            client.write(reply.getBytes(UTF_8), client::strand);
        }
        done.run();
    }

    @Override
    public void close() {
        // It holds nothing.
    }
}
