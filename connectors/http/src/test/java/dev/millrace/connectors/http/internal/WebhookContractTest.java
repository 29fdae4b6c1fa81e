package dev.millrace.connectors.http.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.connectors.contract.internal.DestinationContract;
import dev.millrace.connectors.contract.internal.Receiver;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.WebhookServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

class WebhookContractTest extends DestinationContract {
    @Override
    protected String uriAt(int port) {
        return "http://" + Ports.HOST + ":" + port + "/hooks/" + PASSWORD + "?key=" + PASSWORD;
    }

    @Override
    protected Receiver newReceiver() {
        WebhookServer server = WebhookServer.start();
        server.script((request, exchange) -> {
            if (request.body().startsWith("{\"n\":")) {
                server.take(request, exchange);
            } else {
                WebhookServer.answer(exchange, 422, "n is missing");
            }
        });
        return new Hook(server);
    }

    private record Hook(WebhookServer server) implements Receiver {
        @Override
        public String uri() {
            return server.url("/hook");
        }

        @Override
        public Map<String, String> settings() {
            return Map.of("body", "payload");
        }

        @Override
        public List<Integer> landed() {
            List<Integer> landed = new ArrayList<>();
            for (WebhookServer.Received request : server.taken()) {
                int number = Receiver.numberIn(request.body());
                assertThat(request.headers())
                        .containsEntry(
                                "idempotency-key", Receiver.message(number).id());
                landed.add(number);
            }
            return landed;
        }

        @Override
        public Entry bad(int number) {
            return Receiver.message(number, TOPIC, "{\"m\":1}");
        }

        @Override
        public void breakDown() {
            server.stop();
        }

        @Override
        public void recover() {
            server.restart();
        }

        @Override
        public void close() {
            server.close();
        }
    }
}
