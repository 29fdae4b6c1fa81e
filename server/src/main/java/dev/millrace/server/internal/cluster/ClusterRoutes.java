package dev.millrace.server.internal.cluster;

import dev.millrace.cluster.internal.ClusterSettings;
import dev.millrace.core.internal.ConflictException;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.server.internal.http.Allow;
import dev.millrace.server.internal.http.Requests;
import dev.millrace.server.internal.http.Routes;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A cluster's members, and the changes that an operator makes among them. */
public final class ClusterRoutes implements Routes {
    static final String PATH = "/api/cluster";
    static final String STEP_DOWN = PATH + "/step-down";
    static final String REPLACE = PATH + "/replace";
    static final String NO_CLUSTER = "This is a single node: cluster.members is not set.";

    private static final int MAX_ADDRESS_LENGTH = 300;

    private final @Nullable ClusterControl control;

    /** @param control null on a single node */
    public ClusterRoutes(@Nullable ClusterControl control) {
        this.control = control;
    }

    @Override
    public void addTo(RoutesConfig routes) {
        routes.get(
                PATH,
                request -> request.json(control == null ? ClusterView.SINGLE_NODE : control.view()),
                Allow.VIEWER);
        routes.post(
                STEP_DOWN, request -> request.json(Map.of("leader", control().stepDown())), Allow.ADMIN);
        routes.post(REPLACE, this::replace, Allow.ADMIN);
    }

    private void replace(Context request) {
        ClusterControl cluster = control();
        Fields fields = Requests.fields(request);
        Optional<String> member = fields.parsed("member", ClusterSettings::normalize);
        fields.rejectUnknown();
        cluster.replace(member.filter(address -> address.length() <= MAX_ADDRESS_LENGTH)
                .orElseThrow(() -> fields.invalid("member", "must be the address of a member")));
        request.status(204);
    }

    private ClusterControl control() {
        if (control == null) {
            throw new ConflictException(NO_CLUSTER);
        }
        return control;
    }
}
