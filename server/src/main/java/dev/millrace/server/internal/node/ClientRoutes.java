package dev.millrace.server.internal.node;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.broker.internal.BrokerNode;
import dev.millrace.broker.internal.protocol.SessionView;
import dev.millrace.server.internal.NotFoundException;
import dev.millrace.server.internal.http.Allow;
import dev.millrace.server.internal.http.PageRequest;
import dev.millrace.server.internal.http.Routes;
import io.javalin.config.RoutesConfig;

/** The broker's sessions. */
final class ClientRoutes implements Routes {
    private final BrokerNode broker;

    ClientRoutes(BrokerNode broker) {
        this.broker = broker;
    }

    @Override
    public void addTo(RoutesConfig routes) {
        routes.get(
                "/api/broker/clients",
                request -> {
                    PageRequest page = PageRequest.of(request);
                    request.json(page.answer(broker.sessions(page.after(), page.limit() + 1), SessionView::clientId));
                },
                Allow.VIEWER);
        routes.delete(
                "/api/broker/clients/{session_id}",
                request -> {
                    String session = request.pathParam("session_id");
                    if (!broker.disconnect(session)) {
                        throw new NotFoundException("There is no session with the id " + quote(session) + ".");
                    }
                    request.status(204);
                },
                Allow.ADMIN);
    }
}
