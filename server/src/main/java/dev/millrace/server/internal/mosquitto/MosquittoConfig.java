package dev.millrace.server.internal.mosquitto;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.Nearest;
import dev.millrace.server.internal.Failures;
import dev.millrace.server.internal.logins.FileLines;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** {@code mosquitto.conf} and its includes, with each line given to the block that Mosquitto 2.0 gives it to. */
final class MosquittoConfig {
    private static final int MAX_LINES = 20_000;

    private static final Pattern OF_LISTENER = Pattern.compile("listener|listener_.*|protocol|socket_domain|mount_point"
            + "|bind_interface|max_connections|max_qos|maximum_qos|cafile|capath|certfile|keyfile|crlfile|dhparamfile"
            + "|ciphers.*|tls_.*|psk_hint|require_certificate|use_.*|http_dir|websockets_origin|enable_proxy_protocol");
    private static final Pattern OF_ACCESS = Pattern.compile(
            "password_file|acl_file|psk_file|allow_anonymous|(auth_)?plugin|plugin_use|(auth|plugin)_opt_.*");
    private static final Pattern OF_BRIDGE = Pattern.compile("connection|address(es)?|topic|bridge_.*|round_robin"
            + "|(remote_|local_)?(clientid|username|password|cleansession)|keepalive_interval|idle_timeout|threshold"
            + "|notification.*|restart_timeout|start_type|try_private");
    private static final Pattern NEEDLESS = Pattern.compile(
            "persistence(_file|_location)?|retained_persistence|autosave_.*|log_.*|pid_file|user|set_tcp_nodelay");

    /** Passing over a misspelling of one of these would let clients do more than was meant. */
    private static final List<String> GUARDS = List.of(
            "acl_file",
            "password_file",
            "allow_anonymous",
            "require_certificate",
            "certfile",
            "keyfile",
            "crlfile",
            "listener",
            "mount_point",
            "include_dir",
            "per_listener_settings",
            "plugin");

    private final Path home;
    private final List<ConfigLine> lines = new ArrayList<>();
    private final ConfigBlock general = new ConfigBlock();
    private final ConfigBlock defaultListener = new ConfigBlock();
    private final List<ConfigBlock> listeners = new ArrayList<>();
    private final List<ConfigBlock> bridges = new ArrayList<>();

    /** Throws {@link InvalidInputException}, naming the line, if Mosquitto could not have started from the file. */
    MosquittoConfig(Path file) {
        home = Objects.requireNonNullElse(file.toAbsolutePath().getParent(), file);
        read(file, true);
        if (listeners.isEmpty() || defaultListener.find("port", "bind_address").isPresent()) {
            listeners.add(0, defaultListener);
        } else {
            defaultListener.leaveOut("no listener line comes before it in its file");
        }
    }

    ConfigBlock general() {
        return general;
    }

    /** If the file names none, the one that Mosquitto then opens on the loopback address. */
    List<ConfigBlock> listeners() {
        return listeners;
    }

    List<ConfigBlock> bridges() {
        return bridges;
    }

    /** Where the listener's password file, ACL file and plugins are named. */
    ConfigBlock accessOf(ConfigBlock listener) {
        return general.isOn("per_listener_settings") ? listener : general;
    }

    /** One for each line that was not carried over as it is. */
    List<String> notes() {
        return lines.stream().flatMap(ConfigLine::note).toList();
    }

    /** A listener or a bridge ends with its file. */
    private void read(Path file, boolean isMain) {
        ConfigBlock listener = defaultListener;
        ConfigBlock bridge = null;
        for (ConfigLine line : linesOf(file)) {
            lines.add(line);
            if (lines.size() > MAX_LINES) {
                throw line.invalid("is past the limit of " + MAX_LINES + " options");
            }
            String key = line.key();
            if (key.equals("listener")) {
                listener = new ConfigBlock();
                listeners.add(listener);
            } else if (key.equals("connection")) {
                bridge = new ConfigBlock();
                bridges.add(bridge);
            }
            if (key.equals("include_dir")) {
                include(line, isMain);
            } else if (key.equals("port") || key.equals("bind_address")) {
                defaultListener.add(line);
            } else if (OF_LISTENER.matcher(key).matches()) {
                add(line, listener);
            } else if (OF_ACCESS.matcher(key).matches()) {
                add(line, accessOf(listener));
            } else if (!OF_BRIDGE.matcher(key).matches()) {
                addGeneral(line);
            } else if (bridge != null) {
                bridge.add(line);
            } else {
                throw line.invalid("belongs to a bridge, but no connection line comes before it in its file");
            }
        }
    }

    private List<ConfigLine> linesOf(Path file) {
        List<ConfigLine> found = new ArrayList<>();
        FileLines.read("file", file.toString(), FileLines.textOf(file), (line, number) -> {
            String[] words = line.split("\\s+", 2);
            if (!words[0].matches("[a-z][a-z0-9_.]{0,63}|(auth|plugin)_opt_[\\w.-]{1,64}")) {
                throw new InvalidInputException("expected an option's name in lower case, a space and its value");
            }
            if (found.size() <= MAX_LINES) {
                found.add(new ConfigLine(file, number, words[0], words.length > 1 ? words[1] : "", home));
            }
        });
        return found;
    }

    private static void add(ConfigLine line, ConfigBlock block) {
        if (line.key().endsWith("file") && block.find(line.key()).isPresent()) {
            throw line.invalid("is given a second time");
        }
        block.add(line);
    }

    private void addGeneral(ConfigLine line) {
        if (NEEDLESS.matcher(line.key()).matches()) {
            line.remark("is not needed: Millrace always stores its state in data_dir, and logs to standard error");
        } else if (line.key().equals("per_listener_settings")) {
            if (line.carry().flag()
                    && lines.stream()
                            .anyMatch(other -> OF_ACCESS.matcher(other.key()).matches())) {
                throw line.invalid("must come before the options that say who gets in");
            }
        } else {
            for (String guard : GUARDS) {
                if (Nearest.distance(line.key(), guard) <= 2) {
                    throw line.invalid("is no option of Mosquitto's; " + guard + " is");
                }
            }
        }
        general.add(line);
    }

    private void include(ConfigLine line, boolean isMain) {
        if (!isMain) {
            line.leaveOut("Mosquitto too follows it only in the main file");
            return;
        }
        try (Stream<Path> files = Files.list(line.carry().path())) {
            files.filter(file -> String.valueOf(file.getFileName()).matches(".+\\.conf"))
                    .sorted(Comparator.comparing(MosquittoConfig::sortKey))
                    .forEachOrdered(file -> read(file, false));
        } catch (IOException e) {
            throw line.invalid("names a directory that cannot be read: " + Failures.reason(e));
        }
    }

    /** Mosquitto compares letter by letter, and puts a capital just before its small letter. */
    private static String sortKey(Path file) {
        StringBuilder key = new StringBuilder();
        String.valueOf(file.getFileName())
                .chars()
                .forEach(letter ->
                        key.append((char) Character.toUpperCase(letter)).append((char) letter));
        return key.toString();
    }
}
