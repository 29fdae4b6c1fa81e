package dev.millrace.connectors.mqtt.internal.forward;

import dev.millrace.connectors.mqtt.internal.client.PublishPacket;
import dev.millrace.connectors.mqtt.internal.forward.Outlet.Unfit;
import dev.millrace.connectors.mqtt.internal.forward.Route.Outgoing;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.connector.ConnectionFailures;
import dev.millrace.core.internal.destination.OwnBroker;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Message;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;

/** This node's broker. A whole batch is handed over before any of it is awaited, so that it shares a sync. */
record LocalOutlet(OwnBroker broker, String brokerIdentity) implements Outlet {

    @Override
    public void publish(List<Outgoing> messages, Consumer<Outgoing> accepted, Consumer<Unfit> unfit) {
        List<CompletableFuture<?>> answers = messages.stream()
                .<CompletableFuture<?>>map(outgoing -> broker.publish(message(outgoing)))
                .toList();
        for (int i = 0; i < messages.size(); i++) {
            try {
                answers.get(i).get();
                accepted.accept(messages.get(i));
            } catch (ExecutionException | InterruptedException e) {
                if (!(e.getCause() instanceof InvalidInputException fault)) {
                    throw ConnectionFailures.of("could not publish to this node's broker", e);
                }
                unfit.accept(new Unfit(messages.get(i).record(), String.valueOf(fault.getMessage()), null));
            }
        }
    }

    private static Message message(Outgoing outgoing) {
        Entry entry = outgoing.record().entry();
        PublishPacket publication = outgoing.publication();
        return new Message(
                entry.id(),
                entry.time(),
                entry.node(),
                entry.client(),
                publication.topic(),
                publication.payload(),
                publication.qos(),
                publication.retain(),
                publication.properties(),
                null);
    }

    @Override
    public void close() {
        // The broker belongs to the node.
    }
}
