package dev.millrace.core.internal.connector;

import static java.util.Objects.requireNonNull;

import dev.millrace.core.internal.InvalidInputException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A server's address.
 *
 * @param name without brackets, if it is an IPv6 address
 */
public record Host(String name, int port) {
    /** The port follows a colon, or stands in parentheses as IBM MQ writes it. */
    private static final Pattern FORM =
            Pattern.compile("(?:\\[([\\w:.%]+)]|([\\w.*-]+))(?::(\\d{1,5})|\\((\\d{1,5})\\))?");

    static Host parse(String text, int defaultPort) {
        Matcher form = FORM.matcher(text.strip());
        if (form.matches()) {
            String digits = form.group(3) != null ? form.group(3) : form.group(4);
            int port = digits == null ? defaultPort : Integer.parseInt(digits);
            if (port >= 1 && port <= 65_535) {
                return new Host(form.group(1) != null ? form.group(1) : form.group(2), port);
            }
        }
        // The text is not repeated, since a mistyped URI can put a password here.
        throw new InvalidInputException("the URI must name its server as host:port, with a port from 1 to 65535");
    }

    /** Fails unless one of the hosts takes a TCP connection, for clients that would retry without saying why. */
    public static void requireReachable(String system, List<Host> hosts) {
        int timeout = (int) Connector.CONNECT_TIMEOUT.dividedBy(hosts.size()).toMillis();
        IOException failure = null;
        for (Host host : hosts) {
            try (Socket socket = new Socket()) {
                socket.connect(new InetSocketAddress(host.name, host.port), timeout);
                return;
            } catch (IOException e) {
                failure = e;
            }
        }
        throw ConnectionFailures.of("cannot reach " + system + " at " + join(hosts), requireNonNull(failure));
    }

    /** As a comma-separated list. */
    public static String join(List<Host> hosts) {
        return hosts.stream().map(Host::toString).collect(Collectors.joining(","));
    }

    @Override
    public String toString() {
        return (name.contains(":") ? "[" + name + "]" : name) + ":" + port;
    }
}
