package dev.millrace.server.internal.mosquitto;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Carries listeners over. Millrace has one of each kind, and one set of logins and of TLS files for them all, so a
 * listener that would have to let in more than it did is left out.
 */
final class ListenerImport {
    private static final String PLAIN = "listen_addr";
    private static final String SECURE = "tls_listen_addr";
    private static final int DEFAULT_PORT = 1883;

    private final MosquittoConfig config;
    private final ObjectNode broker;
    private final Map<String, ConfigBlock> carried = new LinkedHashMap<>();

    ListenerImport(MosquittoConfig config, ObjectNode broker) {
        this.config = config;
        this.broker = broker;
    }

    /** Writes the settings, and returns the listeners that they stand for. All have the same logins. */
    List<ConfigBlock> run() {
        broker.put(PLAIN, "");
        // Where they disagree, the one that devices log in to matters more than an open one for local programs.
        for (ConfigBlock listener : config.listeners().stream()
                .sorted(Comparator.comparing(listener -> !hasLogins(listener)))
                .toList()) {
            String obstacle = obstacle(listener);
            if (obstacle == null) {
                carry(listener);
            } else {
                listener.leaveOut("the listener " + obstacle);
            }
        }
        List<ConfigLine> limits = carried.values().stream()
                .flatMap(listener -> listener.take("max_connections").stream())
                .filter(line -> line.number() > 0)
                .toList();
        if (!limits.isEmpty() && limits.size() == carried.size()) {
            broker.put(
                    "max_connections",
                    Math.min(
                            100_000_000,
                            limits.stream().mapToLong(ConfigLine::number).sum()));
        } else {
            limits.forEach(line -> line.leaveOut("Millrace has one limit for all listeners, and another had none"));
        }
        return new ArrayList<>(carried.values());
    }

    private boolean hasLogins(ConfigBlock listener) {
        return config.accessOf(listener).find("password_file").isPresent() || takesCertificatesAsLogins(listener);
    }

    static boolean takesCertificatesAsLogins(ConfigBlock listener) {
        return asksForCertificates(listener) && listener.isOn("use_identity_as_username");
    }

    private static boolean asksForCertificates(ConfigBlock listener) {
        return isSecure(listener) && listener.isOn("require_certificate");
    }

    private static boolean isSecure(ConfigBlock listener) {
        return listener.find("certfile", "keyfile").isPresent();
    }

    private static String protocol(ConfigBlock listener) {
        return listener.find("protocol").map(line -> line.words().get(0)).orElse("mqtt");
    }

    private static String setting(ConfigBlock listener) {
        return (protocol(listener).equals("websockets") ? "websocket_" : "") + (isSecure(listener) ? SECURE : PLAIN);
    }

    private @Nullable String obstacle(ConfigBlock listener) {
        Optional<ConfigLine> unknown = listener.find(
                        "mount_point", "bind_interface", "psk_hint", "websockets_origin", "enable_proxy_protocol")
                .or(() -> listener.find("use_subject_as_username").filter(ConfigLine::flag));
        if (unknown.isPresent()) {
            return "depends on " + unknown.get().key() + ", which Millrace does not have";
        }
        if (port(listener) == 0 || !List.of("mqtt", "websockets").contains(protocol(listener))) {
            return "is for neither MQTT nor WebSocket over TCP";
        }
        if (isSecure(listener) && listener.all("certfile", "keyfile").size() < 2) {
            return "lacks certfile or keyfile";
        }
        if (listener.isOn("require_certificate")
                && !(isSecure(listener) && listener.find("cafile").isPresent())) {
            return "requires certificates, for which Millrace needs certfile, keyfile and cafile";
        }
        if (isSecure(listener) && listener.isOn("use_identity_as_username") && !asksForCertificates(listener)) {
            return "takes names from certificates that it does not require";
        }
        if (carried.containsKey(setting(listener))) {
            return "is of the same kind as another, and Millrace has one " + setting(listener);
        }
        for (ConfigBlock other : carried.values()) {
            if (!access(other).equals(access(listener))) {
                return "has other passwords, rules or plugins than another, and Millrace has one set for all";
            }
            if (isSecure(other) && isSecure(listener) && !tls(other).equals(tls(listener))) {
                return "has other TLS settings than another, and Millrace has one set for all";
            }
        }
        return null;
    }

    private List<Optional<Path>> access(ConfigBlock listener) {
        return Stream.of("password_file", "acl_file", "plugin", "auth_plugin", "plugin_use")
                .map(key -> config.accessOf(listener).find(key).map(ConfigLine::path))
                .toList();
    }

    private static Map<String, String> tls(ConfigBlock listener) {
        Map<String, String> settings = new LinkedHashMap<>();
        listener.find("certfile")
                .ifPresent(line -> settings.put("tls_cert_file", line.path().toString()));
        listener.find("keyfile")
                .ifPresent(line -> settings.put("tls_key_file", line.path().toString()));
        if (asksForCertificates(listener)) {
            listener.find("cafile")
                    .ifPresent(line ->
                            settings.put("tls_client_ca_file", line.path().toString()));
            listener.find("crlfile")
                    .ifPresent(line -> settings.put("tls_crl_file", line.path().toString()));
        }
        if (takesCertificatesAsLogins(listener)) {
            settings.put("tls_login_from", "cn");
        }
        return settings;
    }

    private void carry(ConfigBlock listener) {
        carried.put(setting(listener), listener);
        broker.put(setting(listener), host(listener) + ":" + port(listener));
        listener.take("listener", "port", "bind_address", "protocol", "require_certificate");
        listener.take("certfile", "keyfile", "use_identity_as_username", "use_subject_as_username");
        if (setting(listener).equals(SECURE)) {
            broker.put("tls_enabled", true);
        }
        tls(listener).forEach(broker::put);
        if (asksForCertificates(listener)) {
            listener.take("cafile", "crlfile");
        } else {
            listener.all("cafile", "capath", "crlfile")
                    .forEach(line -> line.leaveOut("no client is asked for a certificate. Put any intermediate"
                            + " certificates of the server's into its certificate file"));
        }
        listener.find("use_identity_as_username")
                .filter(line -> takesCertificatesAsLogins(listener))
                .ifPresent(line -> line.remark("was carried over, but each common name needs a login, and a client that"
                        + " sends another username is refused"));
    }

    private static long port(ConfigBlock listener) {
        Optional<ConfigLine> line = listener.find("listener", "port");
        long port = line.map(ConfigLine::number).orElse((long) DEFAULT_PORT);
        if (port < 0 || port > 0xFFFF) {
            throw line.orElseThrow().invalid("must have a port of at most 65535");
        }
        return port;
    }

    /** Whether Mosquitto opened it only because the file names no listener. */
    static boolean isImplied(ConfigBlock listener) {
        return listener.find("listener", "port", "bind_address").isEmpty();
    }

    private static String host(ConfigBlock listener) {
        String host = listener.find("listener")
                .flatMap(line -> line.words().stream().skip(1).findFirst())
                .or(() -> listener.find("bind_address").map(line -> line.words().get(0)))
                .orElse(isImplied(listener) ? "127.0.0.1" : "");
        return host.contains(":") ? "[" + host + "]" : host;
    }
}
