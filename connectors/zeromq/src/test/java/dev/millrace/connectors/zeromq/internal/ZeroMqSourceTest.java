package dev.millrace.connectors.zeromq.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.connectors.contract.internal.Feed;
import dev.millrace.connectors.contract.internal.MemoryTable;
import dev.millrace.connectors.contract.internal.SourceContract;
import dev.millrace.connectors.contract.internal.SourceRun;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.connector.Connectors;
import dev.millrace.core.internal.connector.SourcePlan;
import dev.millrace.core.internal.connector.SourceRequest;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.Ports;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.zeromq.SocketType;
import org.zeromq.ZContext;
import org.zeromq.ZMQ;

class ZeroMqSourceTest extends SourceContract {
    private static final int PATIENCE_MILLIS = (int) ChildProcess.PATIENCE.toMillis();

    private final int port = Ports.free();
    private final String address = "tcp://127.0.0.1:" + port;

    @Override
    protected Feed newFeed() {
        return new Feed(uriAt(port) + "&bind=true", "orders", payloads -> {
            try (ZContext context = new ZContext()) {
                context.setLinger(PATIENCE_MILLIS);
                ZMQ.Socket pusher = context.createSocket(SocketType.PUSH);
                pusher.setHandshakeIvl(ZeroMqEndpoint.HANDSHAKE_MILLIS);
                pusher.connect(address);
                payloads.forEach(pusher::send);
            }
        });
    }

    @Override
    protected String uriAt(int port) {
        return "zeromq+mqb://127.0.0.1:" + port + "?socket_type=pull";
    }

    private Feed connecting(String query) {
        return new Feed(uriAt(port), "orders", payloads -> {}).with(query);
    }

    private ZMQ.Socket bound(ZContext context, SocketType type) {
        ZMQ.Socket socket = context.createSocket(type);
        socket.setReceiveTimeOut(PATIENCE_MILLIS);
        socket.setSendTimeOut(PATIENCE_MILLIS);
        socket.bind(address);
        return socket;
    }

    @Test
    void aPullerFindsItsPeerAgainAfterThePeersRestart() throws InterruptedException {
        MemoryTable table = new MemoryTable();
        ZContext first = new ZContext();
        ZMQ.Socket pusher = bound(first, SocketType.PUSH);
        try (SourceRun run = new SourceRun(connecting("bind=false").endpoint(true), table);
                ZContext second = new ZContext()) {
            pusher.send("before");
            run.store(1);
            first.close();
            ZMQ.Socket restarted = second.createSocket(SocketType.PUSH);
            CountDownLatch met = new CountDownLatch(1);
            restarted.setEventHook(event -> met.countDown(), ZMQ.EVENT_HANDSHAKE_PROTOCOL);
            restarted.bind(address);
            met.await();
            restarted.send("after");
            run.store(1);
        }

        assertThat(table.texts()).containsExactly("before", "after");
    }

    @ParameterizedTest
    @CsvSource({"socket_type=sub, 1", "socket_type=sub&topic=oth, 1", "socket_type=sub&topic=, 2"})
    void aSubscriberGetsWhatStartsWithItsTopic(String query, int count) {
        MemoryTable table = new MemoryTable();
        try (ZContext context = new ZContext()) {
            ZMQ.Socket publisher = bound(context, SocketType.XPUB);
            try (SourceRun run = new SourceRun(connecting(query).endpoint(), table)) {
                run.assertIdle();
                String wanted = publisher.recvStr().substring(1);
                for (String topic : List.of("other", "orders.eu")) {
                    publisher.sendMore(topic);
                    publisher.send("body");
                }
                run.store(count);
                run.assertIdle();

                assertThat(table.messages()).allMatch(message -> message.topic().startsWith(wanted));
                assertThat(table.texts()).containsOnly("body");
            }
        }
    }

    @Test
    void aRequestIsAnsweredOnlyOnceItIsCommittedAndKeepsItsLeadingFrames() {
        MemoryTable table = new MemoryTable();
        try (ZContext context = new ZContext()) {
            ZMQ.Socket requester = context.createSocket(SocketType.REQ);
            requester.setReceiveTimeOut(PATIENCE_MILLIS);
            try (SourceRun run = new SourceRun(newFeed().with("socket_type=rep").endpoint(), table)) {
                requester.setHandshakeIvl(ZeroMqEndpoint.HANDSHAKE_MILLIS);
                requester.connect(address);
                requester.sendMore("{\"trace\":\"abc\"}");
                requester.sendMore("{broken");
                requester.send("body");
                Batch batch = run.next(10);
                run.assertIdle();
                assertThat(requester.recv(ZMQ.DONTWAIT)).isNull();
                table.store(batch);
                run.source().acknowledge(batch);
            }
            assertThat(requester.recvStr()).isEqualTo("[]");
        }

        assertThat(table.texts()).containsExactly("body");
        assertThat(table.provenances().get(0).metadata())
                .isEqualTo(Map.of("trace", "abc", "zeromq_frame_1", "{broken"));
    }

    @ParameterizedTest
    @CsvSource({"socket_type=pull, 9223372036854775807", "socket_type=pull&max_messages=5, 5", "socket_type=sub, 100000"
    })
    void onlyAPullerHasNoLimitByDefault(String query, long limit) {
        SourcePlan plan = Connectors.load().source(connecting(query).uri(), new SourceRequest("t", "p", "n", false));

        assertThat(plan.run().maxMessages()).isEqualTo(limit);
    }

    @Test
    void aPusherFindsAListeningSourceAgainAfterTheSourcesRestart() throws InterruptedException {
        MemoryTable table = new MemoryTable();
        try (ZContext context = new ZContext()) {
            ZMQ.Socket pusher = context.createSocket(SocketType.PUSH);
            Semaphore met = new Semaphore(0);
            pusher.setHandshakeIvl(ZeroMqEndpoint.HANDSHAKE_MILLIS);
            pusher.setEventHook(event -> met.release(), ZMQ.EVENT_HANDSHAKE_PROTOCOL);
            pusher.connect(address);
            for (String text : List.of("before", "after")) {
                try (SourceRun run = new SourceRun(newFeed().endpoint(true), table)) {
                    assertThat(met.tryAcquire(PATIENCE_MILLIS, TimeUnit.MILLISECONDS))
                            .isTrue();
                    pusher.send(text);
                    run.store(1);
                }
            }
        }

        assertThat(table.texts()).containsExactly("before", "after");
    }

    @Test
    void aTakenPortAndASendingSocketAreNamed() {
        try (ZContext context = new ZContext()) {
            bound(context, SocketType.PUSH);
            assertThatThrownBy(newFeed().endpoint()::open).hasMessageContaining("already in use");
        }
        assertThatThrownBy(connecting("socket_type=push")::endpoint)
                .isInstanceOf(InvalidInputException.class)
                .hasMessageContaining("pull, sub, rep");
    }
}
