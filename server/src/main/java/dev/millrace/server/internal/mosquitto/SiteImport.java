package dev.millrace.server.internal.mosquitto;

import static java.util.stream.Collectors.joining;

import dev.millrace.broker.internal.access.Rules;
import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.logins.MosquittoImport;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** All that one Mosquitto broker becomes. Where its intent cannot be known, clients get less, and a note says so. */
final class SiteImport {
    private final MosquittoConfig config;
    private final ObjectNode settings = Json.MAPPER.createObjectNode();
    private final ObjectNode broker;
    private final @Nullable MosquittoImport logins;

    SiteImport(Path file, Path dataDirectory) {
        config = new MosquittoConfig(file);
        broker = settings.put("data_dir", dataDirectory.toString()).putObject("broker");
        List<ConfigBlock> listeners = new ListenerImport(config, broker).run();
        if (listeners.isEmpty()) {
            config.general()
                    .all("password_file", "acl_file", "allow_anonymous")
                    .forEach(line -> line.leaveOut("no listener was carried over"));
        }
        logins = listeners.isEmpty() ? null : access(listeners);
        limits();
        Set<String> names = new HashSet<>();
        config.bridges().stream()
                .flatMap(bridge -> new BridgeImport(bridge).run(names).stream())
                .forEach(integration ->
                        settings.withArrayProperty("integrations").add(integration));
    }

    /** Null if there are none. */
    @Nullable
    MosquittoImport logins() {
        return logins;
    }

    /** @param anonymousLogin the one that importing {@link #logins} made */
    ObjectNode settings(@Nullable String anonymousLogin) {
        if (anonymousLogin != null) {
            broker.put("anonymous_login", anonymousLogin);
        }
        return settings;
    }

    List<String> notes() {
        return config.notes();
    }

    private @Nullable MosquittoImport access(List<ConfigBlock> listeners) {
        List<ConfigBlock> blocks = listeners.stream().map(config::accessOf).toList();
        blocks.forEach(block -> block.take("password_file", "acl_file"));
        Optional<ConfigLine> passwords = blocks.get(0).find("password_file");
        String acl = blocks.get(0).find("acl_file").map(ConfigLine::contents).orElse(null);

        List<ConfigLine> plugins = Stream.concat(blocks.stream(), Stream.of(config.general()))
                .flatMap(block -> block.all("plugin", "auth_plugin", "global_plugin", "plugin_use").stream())
                .toList();
        plugins.forEach(line -> line.leaveOut(
                "Millrace has no plugins. As this one may have denied anything, no login was given any topic"));
        if (!plugins.isEmpty()) {
            blocks.forEach(
                    block -> block.all("acl_file").forEach(line -> line.leaveOut("a plugin may have overruled it")));
            acl = "";
        }
        Optional<ConfigLine> prefixes = config.general().find("clientid_prefixes");
        prefixes.ifPresent(line -> line.leaveOut("a login may use any client id"));
        List<ConfigLine> renamings = listeners.stream()
                .flatMap(listener -> listener.take("use_username_as_clientid").stream())
                .filter(ConfigLine::flag)
                .toList();
        renamings.forEach(
                line -> line.remark("holds for the rules, where %c became the name, but clients keep their ids"));
        if (acl != null && !renamings.isEmpty()) {
            acl = acl.lines()
                    .map(line -> line.matches("\\W*pattern\\s.*") ? line.replace(Rules.CLIENT_ID, Rules.NAME) : line)
                    .collect(joining("\n"));
        }

        boolean anonymous = anonymous(listeners, plugins.isEmpty() && prefixes.isEmpty() && renamings.isEmpty());
        broker.put("allow_anonymous", anonymous);
        boolean certificates = listeners.stream().anyMatch(ListenerImport::takesCertificatesAsLogins);
        return passwords.isEmpty() && acl == null
                ? null
                : new MosquittoImport(
                        passwords.map(ConfigLine::contents).orElse(""),
                        acl,
                        null,
                        new MosquittoImport.Site(anonymous, certificates));
    }

    /** @param unconditional whether nothing but allow_anonymous decided it */
    private boolean anonymous(List<ConfigBlock> listeners, boolean unconditional) {
        // Whoever has a certificate on such a listener is never anonymous.
        List<ConfigBlock> asked = listeners.stream()
                .filter(listener -> !ListenerImport.takesCertificatesAsLogins(listener))
                .toList();
        boolean allowed = unconditional && !asked.isEmpty() && asked.stream().allMatch(this::letsAnonymousIn);
        for (ConfigBlock listener : listeners) {
            config.accessOf(listener).take("allow_anonymous");
            switchOf(listener).map(ConfigLine::carry).filter(ConfigLine::flag).ifPresent(line -> {
                if (!allowed && !asked.isEmpty()) {
                    line.leaveOut("it would let in anonymous clients that another listener or option kept out");
                } else if (allowed
                        && config.accessOf(listener).find("password_file").isEmpty()) {
                    line.remark("was carried over, but a client that sends a username now needs a login of that name");
                }
            });
        }
        return allowed;
    }

    private boolean letsAnonymousIn(ConfigBlock listener) {
        return switchOf(listener)
                .map(ConfigLine::flag)
                .orElse(ListenerImport.isImplied(listener)
                        && config.accessOf(listener).find("password_file").isEmpty());
    }

    private Optional<ConfigLine> switchOf(ConfigBlock listener) {
        return listener.find("listener_allow_anonymous")
                .or(() -> config.accessOf(listener).find("allow_anonymous"));
    }

    /** Mosquitto takes 0 for no limit. */
    private void limits() {
        ConfigBlock general = config.general();
        general.take("max_queued_messages")
                .ifPresent(line -> broker.put("max_queued_messages", within(line, 1, Integer.MAX_VALUE)));
        general.take("max_inflight_messages").ifPresent(line -> broker.put("max_inflight", within(line, 1, 65_535)));
        general.take("max_packet_size").ifPresent(line -> broker.put("max_packet_size", within(line, 64, 256 << 20)));
        general.take("max_keepalive")
                .filter(line -> line.number() > 0)
                .ifPresent(line -> broker.put("max_keep_alive", within(line, 1, 65_535) + "s"));
        general.find("message_size_limit")
                .ifPresent(line -> line.leaveOut("Millrace limits the whole packet; set broker.max_packet_size"));
    }

    private static long within(ConfigLine line, long least, long most) {
        return line.number() <= 0 ? most : Math.max(least, Math.min(line.number(), most));
    }
}
