package dev.millrace.server.internal.console;

import static dev.millrace.core.internal.Printable.quote;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.access.Access;
import dev.millrace.broker.internal.access.Access.Grant;
import dev.millrace.broker.internal.access.Access.Verdict;
import dev.millrace.broker.internal.access.AccessSettings;
import dev.millrace.broker.internal.access.ClientCertificate;
import dev.millrace.broker.internal.access.ConnectRequest;
import dev.millrace.broker.internal.access.Logins;
import dev.millrace.broker.internal.access.Permissions;
import dev.millrace.core.internal.settings.InvalidFieldException;
import dev.millrace.core.internal.token.Lifetime;
import java.time.Duration;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Also lets in an admin of the API, as the operator or as any login, with a password that works once. */
public final class OperatorAccess implements Access {
    /** No login's name starts with a dollar sign. */
    static final String NAME = "$operator";

    static final Duration TICKET_LIFE = Duration.ofSeconds(30);

    private static final Grant OPERATOR = new Grant("operator", NAME, 0, Permissions.UNRESTRICTED);

    private final Logins logins;
    private final Tickets<Grant> passwords;

    public OperatorAccess(Logins logins, InstantSource clock) {
        this.logins = logins;
        this.passwords = new Tickets<>(TICKET_LIFE, clock);
    }

    String passwordFor(String name, Lifetime issuer) {
        Grant grant = name.equals(NAME) ? OPERATOR : logins.grantOf(name);
        if (grant == null) {
            throw new InvalidFieldException("login", "There is no login " + quote(name) + ".");
        }
        return passwords.issue(grant, issuer);
    }

    @Nullable
    Permissions permissionsOf(String login) {
        Grant grant = logins.grantOf(login);
        return grant == null ? null : grant.permissions();
    }

    AccessSettings settings() {
        return logins.settings();
    }

    boolean admitsNobody() {
        return logins.admitsNobody();
    }

    @Override
    public CompletableFuture<Verdict> authenticate(ConnectRequest request) {
        return passwords
                .redeem(new String(request.password(), UTF_8))
                .map(CompletableFuture::<Verdict>completedFuture)
                .orElseGet(() -> logins.authenticate(request));
    }

    @Override
    public boolean upholds(Grant admitted, @Nullable ClientCertificate certificate) {
        return logins.upholds(admitted, certificate);
    }

    @Override
    public @Nullable Grant current(String principal) {
        return principal.equals(OPERATOR.principal()) ? OPERATOR : logins.current(principal);
    }
}
