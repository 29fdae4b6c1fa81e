package dev.millrace.server.week;

import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.mqtt5.Mqtt5AsyncClient;
import com.hivemq.client.mqtt.mqtt5.Mqtt5Client;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5PubAckException;
import dev.millrace.testkit.Daemons;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.Unchecked;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/**
 * The devices: steady small messages, and large ones beside them. They come back when the node does, and never send a
 * message twice, so each is acknowledged, refused or left unanswered.
 */
final class Plant implements AutoCloseable {
    static final int LARGEST = 15 << 20;

    private final int port;
    private final WeekModel model;
    private final AtomicLong numbers = new AtomicLong();
    private final List<Thread> devices = new ArrayList<>();
    private final Queue<Map.Entry<MessageKind, Integer>> orders = new ConcurrentLinkedQueue<>();
    private final Semaphore shots = new Semaphore(0);
    private volatile boolean running = true;

    /** What history may still be sent in large payloads. It keeps them for ever, and the volume is small. */
    private long keptBytes = 24 << 20;

    Plant(int port, WeekModel model) {
        this.port = port;
        this.model = model;
    }

    void start(Random seeds) {
        start("sensors", seeds, Duration.ofMillis(5), 64, () -> true, this::small);
        start("cameras", seeds, Duration.ofMillis(200), 1, () -> hasOrders() || shots.tryAcquire(), this::large);
    }

    /** Lets the cameras send that many more. By the clock alone, a slow machine would get ever more to do. */
    void shoot(int count) {
        shots.release(count);
    }

    /** Has the cameras' connection send this next. */
    void order(MessageKind kind, int size) {
        orders.add(Map.entry(kind, size));
    }

    boolean hasOrders() {
        return !orders.isEmpty();
    }

    private PlantMessage small(Random random) {
        return make(random.nextInt(5) == 0 ? MessageKind.STATE : MessageKind.READING, random.nextInt(100), random);
    }

    private PlantMessage large(Random random) {
        Map.Entry<MessageKind, Integer> order = orders.poll();
        if (order != null) {
            return make(order.getKey(), order.getValue(), random);
        }
        // From 100 KiB to 4 MiB, with each doubling as likely as the next.
        int size = (int) ((100 << 10) * Math.pow(41, random.nextDouble()));
        if (random.nextInt(8) > 0 || size > keptBytes) {
            return make(MessageKind.VIDEO, size, random);
        }
        keptBytes -= size;
        return make(random.nextBoolean() ? MessageKind.IMAGE : MessageKind.DOCUMENT, size, random);
    }

    private PlantMessage make(MessageKind kind, int size, Random random) {
        return kind.make(numbers.incrementAndGet(), size, random);
    }

    private void start(
            String name,
            Random seeds,
            Duration pace,
            int window,
            BooleanSupplier due,
            Function<Random, PlantMessage> next) {
        Random random = new Random(seeds.nextLong());
        devices.add(Daemons.start(name, () -> {
            Semaphore inFlight = new Semaphore(window);
            Mqtt5AsyncClient client = client(name);
            while (running) {
                LockSupport.parkNanos(pace.toNanos());
                if (!client.getState().isConnected()) {
                    // A new one, since the old would send again whatever it still holds.
                    client = client(name);
                    client.connect().exceptionally(down -> null).join();
                    LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
                } else if (due.getAsBoolean()) {
                    inFlight.acquireUninterruptibly();
                    var unused = publish(client, next.apply(random)).whenComplete((ok, e) -> inFlight.release());
                }
            }
            inFlight.acquireUninterruptibly(window);
            client.disconnect().exceptionally(gone -> null).join();
        }));
    }

    /** Sends one message now, and returns its number if it was acknowledged. */
    OptionalLong send(MessageKind kind, Random random) {
        Mqtt5AsyncClient client = client("visitor");
        client.connect().join();
        PlantMessage message = make(kind, 10, random);
        boolean acknowledged = publish(client, message).join();
        client.disconnect().join();
        return acknowledged ? OptionalLong.of(message.facts().number()) : OptionalLong.empty();
    }

    private Mqtt5AsyncClient client(String name) {
        return Mqtt5Client.builder()
                .identifier(name)
                .serverHost(Ports.HOST)
                .serverPort(port)
                .buildAsync();
    }

    private CompletableFuture<Boolean> publish(Mqtt5AsyncClient client, PlantMessage message) {
        PlantMessage.Facts facts = message.facts();
        model.sending(facts);
        return client.publishWith()
                .topic(facts.kind().topic(facts.number()))
                .payload(message.payload())
                .qos(MqttQos.AT_LEAST_ONCE)
                .send()
                .handle((result, thrown) -> {
                    Throwable failure =
                            thrown != null ? thrown : result.getError().orElse(null);
                    if (failure == null) {
                        model.acknowledge(facts);
                    } else if (failure instanceof Mqtt5PubAckException) {
                        model.refuse(facts);
                    }
                    return failure == null;
                });
    }

    /** Stops sending, and waits for the last answers. */
    @Override
    public void close() {
        running = false;
        devices.forEach(device -> Unchecked.run(device::join));
    }
}
