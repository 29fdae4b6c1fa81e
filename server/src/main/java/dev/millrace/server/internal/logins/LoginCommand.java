package dev.millrace.server.internal.logins;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.broker.internal.access.RuleLists;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.Printable;
import dev.millrace.server.internal.command.NodeClient;
import dev.millrace.server.internal.command.NodeOptions;
import dev.millrace.server.internal.command.TextTable;
import dev.millrace.server.internal.store.ControlStore;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "login", description = "Manage the logins that devices connect with, whether or not the node runs.")
public final class LoginCommand {
    @Spec
    @SuppressWarnings("NullAway.Init") // Picocli sets it.
    private CommandSpec spec;

    @Command(name = "add", description = "Add a login, and print its generated password once.")
    void add(@Parameters(paramLabel = "NAME") String name, @Mixin LoginOptions options, @Mixin NodeOptions node) {
        LoginEdit edit = options.edit(name, true);
        node.dataDirectory().create();
        report("Added", manage(node, logins -> logins.add(edit)));
    }

    @Command(name = "set", description = "Change a login's rules or password. What is left out stays as it is.")
    void set(
            @Parameters(paramLabel = "NAME") String name,
            @Option(names = "--new-password", description = "Generate a password, and print it once.") boolean generate,
            @Mixin LoginOptions options,
            @Mixin NodeOptions node) {
        LoginEdit edit = options.edit(name, generate);
        if (edit.changesNothing()) {
            throw new InvalidInputException(
                    "Say what to change: --profile, --publish, --subscribe, --deny-publish, --deny-subscribe,"
                            + " --filter-subscriptions, --new-password or --password-stdin.");
        }
        report("Changed", manage(node, logins -> logins.change(name, edit)));
    }

    @Command(name = "list", description = "Show each login and the topics that it may use.")
    void list(@Mixin NodeOptions node) {
        TextTable table = new TextTable(List.of("name", "profile", "publish", "subscribe"));
        for (LoginView login : manage(node, LoginAdministration::all)) {
            table.add(List.of(
                    login.name(),
                    Objects.requireNonNullElse(login.profile(), "-"),
                    publishing(login),
                    subscribing(login)));
        }
        table.print(spec.commandLine().getOut());
    }

    @Command(name = "remove", description = "Remove a login, disconnect its clients and end its sessions.")
    void remove(@Parameters(paramLabel = "NAME") String name, @Mixin NodeOptions node) {
        say(manage(node, logins -> {
            logins.remove(name);
            return "Removed " + quote(name) + ".";
        }));
    }

    @Command(name = "import", description = "Add all of the users in Mosquitto's password file, or none.")
    void importAll(
            @Parameters(paramLabel = "FILE", description = "Mosquitto's password_file.") Path passwords,
            @Option(names = "--acl", paramLabel = "FILE", description = "Mosquitto's acl_file.") @Nullable Path acl,
            @Option(
                            names = "--profile",
                            paramLabel = "PROFILE",
                            description =
                                    "For the users whom no ACL file names. Without this or --acl, they get all topics.")
                    @Nullable
                    String profile,
            @Mixin NodeOptions node) {
        MosquittoImport files = new MosquittoImport(
                FileLines.textOf(passwords), acl == null ? null : FileLines.textOf(acl), profile, null);
        MosquittoImport.Result result = importInto(node, files);
        result.notes().forEach(this::say);
        spec.commandLine()
                .getOut()
                .println("Imported " + result.imported() + (result.imported() == 1 ? " login." : " logins."));
    }

    public static MosquittoImport.Result importInto(NodeOptions node, MosquittoImport files) {
        node.dataDirectory().create();
        return manage(node, logins -> logins.importAll(files));
    }

    private static <T> T manage(NodeOptions node, Function<LoginAdministration, T> work) {
        return node.dataDirectory().use(running -> work.apply(new RemoteLogins(new NodeClient(running))), held -> {
            try (ControlStore store = ControlStore.open(held);
                    LoginManager logins = new LoginManager(store, node.broker(), InstantSource.system())) {
                return work.apply(logins);
            }
        });
    }

    /** The password alone goes to standard output, for a script to take. */
    private void report(String done, LoginView login) {
        say(done + " " + quote(login.name()) + ".");
        say("  publish:   " + publishing(login));
        say("  subscribe: " + subscribing(login));
        if (login.password() != null) {
            say("Its password, which cannot be shown again:");
            spec.commandLine().getOut().println(login.password());
        }
    }

    private void say(String line) {
        spec.commandLine().getErr().println(Printable.escape(line));
    }

    private static String publishing(LoginView login) {
        RuleLists more = Objects.requireNonNullElse(login.fallback(), RuleLists.NONE);
        return show(login.expanded().publish(), login.expanded().denyPublish(), more.publish(), more.denyPublish());
    }

    private static String subscribing(LoginView login) {
        RuleLists more = Objects.requireNonNullElse(login.fallback(), RuleLists.NONE);
        return show(
                login.expanded().subscribe(), login.expanded().denySubscribe(), more.subscribe(), more.denySubscribe());
    }

    /** A fallback that denies nothing only adds to the grants, and reads better among them. */
    private static String show(List<String> grants, List<String> denials, List<String> more, List<String> moreDenials) {
        return more.isEmpty() || moreDenials.isEmpty()
                ? show(Stream.concat(grants.stream(), more.stream()).toList(), denials)
                : show(grants, denials) + "; otherwise " + show(more, moreDenials);
    }

    private static String show(List<String> grants, List<String> denials) {
        String granted = grants.isEmpty() ? "-" : String.join(", ", grants);
        return denials.isEmpty() ? granted : granted + " but not " + String.join(", ", denials);
    }
}
