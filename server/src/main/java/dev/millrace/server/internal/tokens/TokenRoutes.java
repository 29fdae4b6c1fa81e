package dev.millrace.server.internal.tokens;

import dev.millrace.core.internal.settings.Fields;
import dev.millrace.server.internal.http.Allow;
import dev.millrace.server.internal.http.PageRequest;
import dev.millrace.server.internal.http.Requests;
import dev.millrace.server.internal.http.Routes;
import dev.millrace.server.internal.tokens.TokenAdministration.IssuedToken;
import dev.millrace.server.internal.tokens.TokenAdministration.TokenView;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.util.List;
import java.util.Objects;

/** {@code /api/tokens}. */
public final class TokenRoutes implements Routes {
    static final String TOKENS = "/api/tokens";

    private final NamedTokens tokens;

    public TokenRoutes(NamedTokens tokens) {
        this.tokens = tokens;
    }

    @Override
    public void addTo(RoutesConfig routes) {
        routes.get(TOKENS, this::list, Allow.ADMIN);
        routes.post(TOKENS, this::add, Allow.ADMIN);
        routes.delete(TOKENS + "/{name}", this::remove, Allow.ADMIN);
    }

    private void list(Context request) {
        PageRequest page = PageRequest.of(request);
        String after = Objects.requireNonNullElse(page.after(), "");
        List<TokenView> rest = tokens.all().stream()
                .filter(token -> token.name().compareTo(after) > 0)
                .toList();
        request.json(page.answer(rest, TokenView::name));
    }

    private void add(Context request) {
        Fields fields = Requests.fields(request);
        String name = fields.text("name", "");
        String role = fields.text("role", "");
        fields.rejectUnknown();
        IssuedToken issued = tokens.add(name, role);
        request.status(HttpStatus.CREATED)
                .header("Location", TOKENS + "/" + name)
                .json(issued);
    }

    private void remove(Context request) {
        tokens.remove(request.pathParam("name"));
        request.status(HttpStatus.NO_CONTENT);
    }
}
