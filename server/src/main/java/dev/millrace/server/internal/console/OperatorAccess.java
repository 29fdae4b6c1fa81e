package dev.millrace.server.internal.console;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.broker.internal.access.Access;
import dev.millrace.broker.internal.access.Access.Grant;
import dev.millrace.broker.internal.access.Access.Verdict;
import dev.millrace.broker.internal.access.AccessSettings;
import dev.millrace.broker.internal.access.ClientCertificate;
import dev.millrace.broker.internal.access.ConnectRequest;
import dev.millrace.broker.internal.access.Logins;
import dev.millrace.broker.internal.access.Permissions;
import dev.millrace.core.internal.settings.InvalidFieldException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Knows the operator besides the logins. Only a test client's own socket can let it in. */
public final class OperatorAccess implements Access {
    /** No login's name starts with a dollar sign. */
    static final String NAME = "$operator";

    private static final Grant OPERATOR = new Grant("operator", NAME, 0, Permissions.UNRESTRICTED);

    private final Logins logins;

    public OperatorAccess(Logins logins) {
        this.logins = logins;
    }

    Grant grantOf(String name) {
        Grant grant = name.equals(NAME) ? OPERATOR : logins.grantOf(name);
        if (grant == null) {
            throw new InvalidFieldException("login", "There is no login " + quote(name) + ".");
        }
        return grant;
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
        return logins.authenticate(request);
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
