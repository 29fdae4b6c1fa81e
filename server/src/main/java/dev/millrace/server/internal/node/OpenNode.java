package dev.millrace.server.internal.node;

import dev.millrace.server.internal.http.DeclaredRoute;
import dev.millrace.server.internal.reload.ReloadOutcome;
import dev.millrace.server.internal.store.RunningNode;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A {@link Node} from one opening of its data directory until its parts are closed. */
interface OpenNode {
    ReloadOutcome reload();

    RunningNode running();

    Map<String, InetSocketAddress> listeners();

    Optional<InetSocketAddress> postgresAddress();

    String signInLink();

    boolean admitsNobody();

    List<DeclaredRoute> routes();
}
