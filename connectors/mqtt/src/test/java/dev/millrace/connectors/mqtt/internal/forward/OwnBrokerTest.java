package dev.millrace.connectors.mqtt.internal.forward;

import static dev.millrace.connectors.mqtt.internal.forward.Forwarder.message;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.connectors.mqtt.internal.forward.Outlet.Unfit;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.message.Provenance;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OwnBrokerTest {
    private final List<String> published = new ArrayList<>();
    private final Map<String, RuntimeException> refusals = new HashMap<>();

    private CompletableFuture<?> publish(Message message) {
        if (refusals.containsKey(message.topic())) {
            return failedFuture(refusals.get(message.topic()));
        }
        published.add(message.topic());
        return completedFuture(null);
    }

    @Test
    void aMessageAtFaultIsADeadLetter() {
        refusals.put("in/b", new InvalidInputException("too large"));
        Forwarder forwarder = new Forwarder("broker?topic=in/${topicName}", this::publish);

        forwarder.commit(List.of(message("a", ""), message("b", ""), message("c", "")));

        assertThat(published).containsExactly("in/a", "in/c");
        assertThat(forwarder.rejected).extracting(Unfit::reason).containsExactly("too large");
    }

    @Test
    void aFullLogIsAnOutageThatRepeatsNothingBeforeIt() {
        refusals.put("b", new MillraceException("the log is full"));
        Forwarder forwarder = new Forwarder("broker", this::publish);
        List<Message> batch = List.of(message("a", ""), message("b", ""));

        assertThatThrownBy(() -> forwarder.commit(batch)).hasMessageContaining("the log is full");
        refusals.clear();
        forwarder.commit(batch);

        assertThat(published).containsExactly("a", "b");
        assertThat(forwarder.rejected).isEmpty();
    }

    @Test
    void aMessageIsNotTakenForAnotherThatItsProducerGaveTheSameId() {
        refusals.put("b", new MillraceException("the log is full"));
        Forwarder forwarder = new Forwarder("broker", this::publish);
        List<Message> batch = Stream.of("a", "b")
                .map(topic -> new Message(
                        "same",
                        0,
                        Forwarder.NODE,
                        Client.UNKNOWN,
                        topic,
                        new byte[0],
                        1,
                        false,
                        MessageProperties.NONE,
                        new Provenance("queue", "same", Map.of())))
                .toList();

        assertThatThrownBy(() -> forwarder.commit(batch)).hasMessageContaining("the log is full");
        refusals.clear();
        forwarder.commit(batch);

        assertThat(published).containsExactly("a", "b");
    }

    @ParameterizedTest
    @CsvSource({"broker://hub,no address", "broker?topic=a/#,topic", "broker?protocol=v3,protocol"})
    void aWrongDestinationIsExplained(String to, String named) {
        assertThatThrownBy(() -> new Forwarder(to, this::publish))
                .isInstanceOf(InvalidInputException.class)
                .hasMessageContaining(named);
    }
}
