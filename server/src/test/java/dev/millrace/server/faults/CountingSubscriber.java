package dev.millrace.server.faults;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Notes each number that a persistent session at QoS 2 hands to its application. */
final class CountingSubscriber extends ReturningDevice {
    private final Map<String, List<Integer>> received = new HashMap<>();
    private final Set<Integer> unreleased = new HashSet<>();
    private volatile boolean subscribed;

    CountingSubscriber(String name, List<Integer> ports) {
        super(name, ports);
    }

    boolean isSubscribed() {
        return subscribed;
    }

    synchronized List<Integer> received(String topic) {
        return List.copyOf(received.getOrDefault(topic, List.of()));
    }

    @Override
    void work(SessionSocket socket, int port) throws IOException {
        if (!subscribed) {
            socket.subscribe(CountingPublisher.PREFIX + "#");
        }
        while (!isClosed()) {
            SessionSocket.WirePacket packet = socket.read();
            switch (packet.type()) {
                case SessionSocket.PUBLISH -> {
                    if (packet.qos() == 1 || unreleased.add(packet.id())) {
                        note(packet);
                    }
                    socket.answer(packet.qos() == 1 ? SessionSocket.PUBACK : SessionSocket.PUBREC, packet.id());
                }
                case SessionSocket.PUBREL -> {
                    unreleased.remove(packet.id());
                    socket.answer(SessionSocket.PUBCOMP, packet.id());
                }
                default -> subscribed = true;
            }
        }
    }

    private synchronized void note(SessionSocket.WirePacket message) {
        received.computeIfAbsent(message.topic(), first -> new ArrayList<>()).add(Integer.valueOf(message.payload()));
    }
}
