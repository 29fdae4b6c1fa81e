package dev.millrace.databases.postgres.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.sql.internal.database.ServerUriForm;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A {@code postgres://} URI, taken apart as libpq does it. Its errors never quote the URI, which may hold a password.
 *
 * @param hosts tried in order until one takes writes
 * @param options as {@link PostgresParameters} leaves them
 */
public record PostgresAddress(
        List<Host> hosts,
        String database,
        String user,
        @Nullable String password,
        Map<String, String> options) {
    static final ServerUriForm FORM = new ServerUriForm("PostgreSQL", "postgres");
    private static final int DEFAULT_PORT = 5432;
    private static final int MAX_PORT = 65_535;

    /** Where each system's packages put the socket. On Linux, any user could put one in /tmp and collect passwords. */
    private static final String SOCKET_DIRECTORY =
            System.getProperty("os.name", "").startsWith("Mac") ? "/tmp" : "/var/run/postgresql";

    private static final Pattern URI = Pattern.compile(
            "(?is)[a-z]+://(?:(?<user>[^:/?]*)(?::(?<password>[^/?]*))?@)?(?<hosts>[^/?@]*)(?:/(?<database>[^?@]*))?(?:\\?(?<query>.*))?");
    private static final Pattern HOST_AND_PORT = Pattern.compile("(\\[[^]]+]|[^:]*)(?::(\\d*))?");
    private static final Pattern NAME = Pattern.compile("[\\w.-]+|/.*");
    private static final Pattern IPV6 = Pattern.compile("\\[?(\\p{XDigit}*:[\\p{XDigit}:.]+(?:%[\\w.-]+)?)]?");

    /**
     * One place to look for the server.
     *
     * @param name a host, or the directory of a Unix socket
     * @param address where to connect, if that is not to be looked up by the name
     */
    public record Host(String name, int port, @Nullable String address) {
        boolean isSocket() {
            return address == null && name.startsWith("/");
        }

        @Override
        public String toString() {
            return requireNonNullElse(address, name).replace("/", "%2F") + ":" + port;
        }
    }

    /** A username or password given beside the URI beats one in it. */
    public static PostgresAddress parse(String uri, @Nullable String username, @Nullable String password) {
        Matcher parts = URI.matcher(uri);
        if (!parts.matches()) {
            throw FORM.malformed();
        }
        Map<String, String> query = query(requireNonNullElse(parts.group("query"), ""));
        List<Host> hosts = hosts(parts.group("hosts"), query);
        String user = requireNonNull(firstOf(username, login("user", parts, query), System.getProperty("user.name")));
        return new PostgresAddress(
                hosts,
                requireNonNull(firstOf(query.remove("dbname"), decode(parts.group("database")), user)),
                user,
                firstOf(password, login("password", parts, query)),
                PostgresParameters.settle(query));
    }

    private static @Nullable String login(String part, Matcher parts, Map<String, String> query) {
        String before = firstOf(decode(parts.group(part)));
        String after = firstOf(query.remove(part));
        if (before != null && after != null && !before.equals(after)) {
            throw FORM.repeated(part);
        }
        return firstOf(before, after);
    }

    /** The parameters take the place of what stands before the path. */
    private static List<Host> hosts(String authority, Map<String, String> query) {
        List<String> names = new ArrayList<>();
        List<String> ports = new ArrayList<>();
        for (String host : authority.split(",", -1)) {
            Matcher parts = HOST_AND_PORT.matcher(host);
            if (!parts.matches()) {
                throw FORM.malformed();
            }
            names.add(requireNonNull(decode(parts.group(1))));
            ports.add(requireNonNullElse(parts.group(2), ""));
        }
        List<String> addresses = list(query.remove("hostaddr"), List.of());
        names = list(query.remove("host"), authority.matches("(?::\\d*)?") && !addresses.isEmpty() ? addresses : names);
        ports = list(query.remove("port"), ports);
        if ((ports.size() > 1 && ports.size() != names.size())
                || (!addresses.isEmpty() && addresses.size() != names.size())) {
            throw new InvalidInputException("a PostgreSQL URI needs one port, or a port for each host,"
                    + " and with hostaddr an address for each host");
        }
        List<Host> hosts = new ArrayList<>();
        for (int i = 0; i < names.size(); i++) {
            hosts.add(new Host(
                    names.get(i).isEmpty() ? SOCKET_DIRECTORY : name(names.get(i)),
                    port(ports.get(ports.size() == 1 ? 0 : i)),
                    addresses.isEmpty() || addresses.get(i).isEmpty() ? null : name(addresses.get(i))));
        }
        return List.copyOf(hosts);
    }

    private static List<String> list(@Nullable String text, List<String> otherwise) {
        return text == null ? otherwise : List.of(text.split(",", -1));
    }

    private static String name(String text) {
        Matcher ipv6 = IPV6.matcher(text);
        if (ipv6.matches()) {
            return "[" + ipv6.group(1) + "]";
        }
        if (!NAME.matcher(text).matches()) {
            throw FORM.malformed();
        }
        return text;
    }

    private static int port(String text) {
        if (text.isEmpty()) {
            return DEFAULT_PORT;
        }
        int port = text.matches("\\d{1,5}") ? Integer.parseInt(text) : 0;
        if (port < 1 || port > MAX_PORT) {
            throw FORM.malformed();
        }
        return port;
    }

    private static Map<String, String> query(String text) {
        Map<String, String> query = new HashMap<>();
        for (String parameter : text.split("&", -1)) {
            if (parameter.isEmpty()) {
                continue;
            }
            String[] pair = parameter.split("=", 2);
            // What has no such shape may be the tail of a password that was not encoded.
            if (pair.length < 2 || !pair[0].matches("\\w+")) {
                throw FORM.malformed();
            }
            if (query.put(pair[0], FORM.decode(pair[1])) != null) {
                throw FORM.repeated(pair[0]);
            }
        }
        return query;
    }

    private static @Nullable String decode(@Nullable String text) {
        return text == null ? null : FORM.decode(text);
    }

    private static @Nullable String firstOf(@Nullable String... choices) {
        for (String choice : choices) {
            if (choice != null && !choice.isEmpty()) {
                return choice;
            }
        }
        return null;
    }

    /** Without credentials or options. */
    @Override
    public String toString() {
        return "postgres://" + hosts.stream().map(Host::toString).collect(Collectors.joining(",")) + "/" + database;
    }
}
