package dev.millrace.server.internal.logins;

import dev.millrace.broker.internal.access.Profile;
import dev.millrace.core.internal.ConflictException;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.settings.InvalidFieldException;
import dev.millrace.server.internal.command.NodeClient;
import dev.millrace.server.internal.http.Allow;
import dev.millrace.server.internal.http.Page;
import dev.millrace.server.internal.http.PageRequest;
import dev.millrace.server.internal.http.Requests;
import dev.millrace.server.internal.http.Routes;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Logins, and the profiles that they start from. */
public final class LoginRoutes implements Routes {
    static final String LOGINS = "/api/broker/logins";
    static final String IMPORT = LOGINS + "/import";
    private static final String ONE_LOGIN = LOGINS + "/{name}";

    /** Both files, and room for JSON's escapes. */
    private static final int MAX_IMPORT_BYTES = 3 * FileLines.MAX_FILE_BYTES;

    private final LoginManager logins;
    private final Lock importing = new ReentrantLock();

    /** A profile, and what it would give a login of some name: the expanded rules, or why the name is refused. */
    record ProfileView(
            String name,
            String description,
            List<String> publish,
            List<String> subscribe,
            LoginView.@Nullable Expanded expanded,
            @Nullable String problem) {}

    public LoginRoutes(LoginManager logins) {
        this.logins = logins;
    }

    @Override
    public void addTo(RoutesConfig routes) {
        routes.get(LOGINS, this::list, Allow.ADMIN);
        routes.post(LOGINS, this::add, Allow.ADMIN);
        routes.post(IMPORT, this::importAlone, Allow.ADMIN);
        routes.get(ONE_LOGIN, request -> request.json(logins.get(request.pathParam("name"))), Allow.ADMIN);
        routes.put(
                ONE_LOGIN,
                request -> request.json(logins.change(request.pathParam("name"), edit(request))),
                Allow.ADMIN);
        routes.delete(
                ONE_LOGIN,
                request -> {
                    logins.remove(request.pathParam("name"));
                    request.status(HttpStatus.NO_CONTENT);
                },
                Allow.ADMIN);
        routes.get("/api/broker/profiles", this::profiles, Allow.ADMIN);
    }

    private static LoginEdit edit(Context request) {
        return LoginEdit.read(Requests.fields(request));
    }

    private void add(Context request) {
        LoginView added = logins.add(edit(request));
        request.status(HttpStatus.CREATED)
                .header("Location", LOGINS + "/" + NodeClient.encode(added.name()))
                .json(added);
    }

    private void list(Context request) {
        PageRequest page = PageRequest.of(request);
        List<LoginView> found = logins.after(Objects.requireNonNullElse(page.after(), ""), page.limit() + 1);
        request.json(page.answer(found, LoginView::name));
    }

    /** One at a time, since a small heap has no room for several bodies of this size. */
    private void importAlone(Context request) {
        if (!importing.tryLock()) {
            throw new ConflictException("Another import is under way. Try again when it is done.");
        }
        try {
            importAll(request);
        } finally {
            importing.unlock();
        }
    }

    private void importAll(Context request) {
        Fields fields = Fields.of(Requests.json(request, MAX_IMPORT_BYTES));
        MosquittoImport files = new MosquittoImport(
                Objects.requireNonNullElse(fields.verbatim("passwords"), ""),
                fields.verbatim("acl"),
                fields.verbatim("profile"),
                fields.has("site") ? site(fields.section("site")) : null);
        fields.rejectUnknown();
        request.json(logins.importAll(files)).status(HttpStatus.CREATED);
    }

    private static MosquittoImport.Site site(Fields fields) {
        MosquittoImport.Site site =
                new MosquittoImport.Site(fields.bool("anonymous", false), fields.bool("certificates", false));
        fields.rejectUnknown();
        return site;
    }

    private void profiles(Context request) {
        String name = request.queryParam("name");
        request.json(new Page<>(Profile.ALL, null).map(profile -> view(profile, name)));
    }

    private ProfileView view(Profile profile, @Nullable String name) {
        LoginView.Expanded expanded = null;
        String problem = null;
        try {
            expanded = name == null ? null : LoginView.Expanded.of(logins.expand(name, profile.rules()));
        } catch (InvalidFieldException e) {
            problem = e.getMessage();
        }
        return new ProfileView(
                profile.name(),
                profile.description(),
                profile.rules().publish(),
                profile.rules().subscribe(),
                expanded,
                problem);
    }
}
