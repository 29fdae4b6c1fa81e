package dev.millrace.connectors.mqtt.internal.forward;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.connector.ConnectorUri;
import dev.millrace.core.internal.destination.OwnBroker;
import dev.millrace.core.internal.destination.SinkEndpoint;
import dev.millrace.core.internal.destination.SinkRequest;
import dev.millrace.core.internal.pipeline.Sink;
import java.time.InstantSource;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** {@code to: broker}. */
public final class LocalEndpoint implements SinkEndpoint {
    private final SinkRequest request;
    private final Route route;
    private final Set<String> deliveredEarly = ConcurrentHashMap.newKeySet();

    public LocalEndpoint(ConnectorUri uri, SinkRequest request) {
        this.request = request;
        route = new Route(uri, request, InstantSource.system());
    }

    @Override
    public void probe() {
        // There is nothing to reach, and no login.
    }

    @Override
    public Sink open() {
        OwnBroker broker = request.node().part(OwnBroker.class);
        if (broker == null) {
            throw new MillraceException("this node runs no broker to publish to; set broker.enabled to true");
        }
        return new ForwardingSink(route, new LocalOutlet(broker, request.node().brokerId()), deliveredEarly);
    }
}
