package dev.millrace.cluster.internal;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.settings.Units;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The {@code cluster} section. Addresses stay text, since a member's name may have no address while that member is down.
 *
 * @param members sorted, with this one among them
 */
public record ClusterSettings(List<String> members, String address, Path keyFile) {
    private static final Pattern ADDRESS = Pattern.compile("(?:\\[([0-9a-f:.]+)]|([a-z0-9._-]+)):(\\d{1,5})");

    /** Null for a single node. */
    public static @Nullable ClusterSettings read(Fields fields) {
        List<String> members = fields.texts("members", List.of()).stream()
                .map(member -> fields.blaming("members", () -> normalize(member)))
                .sorted()
                .toList();
        Optional<String> address = fields.parsed("address", ClusterSettings::normalize);
        Optional<Path> keyFile = fields.path("key_file");
        fields.rejectUnknown();
        if (members.isEmpty() && address.isEmpty() && keyFile.isEmpty()) {
            return null;
        }
        if (members.size() != 3 && members.size() != 5) {
            throw fields.invalid(
                    "members",
                    "must list three members, or five, and not " + members.size()
                            + ". An even number survives no more losses than one fewer");
        }
        if (Set.copyOf(members).size() != members.size()) {
            throw fields.invalid("members", "lists a member twice");
        }
        if (address.isEmpty() || !members.contains(address.get())) {
            throw fields.invalid("address", "must say which of these this member is: " + String.join(", ", members));
        }
        return new ClusterSettings(
                members,
                address.get(),
                keyFile.orElseThrow(() -> fields.invalid(
                        "key_file", "must be set. Make the file with millrace cluster keygen, and copy it to all")));
    }

    /** The one spelling of an address, by which members know each other. */
    public static String normalize(String address) {
        String text = address.strip().toLowerCase(Locale.ROOT);
        Matcher parts = ADDRESS.matcher(text);
        int port = parts.matches() ? Integer.parseInt(parts.group(3)) : 0;
        if (port < 1 || port > 65_535 || text.startsWith("0.0.0.0:") || text.startsWith("[::]:")) {
            throw Units.expected("a host and port that the other members can reach, such as mq1:7883", address);
        }
        return text.substring(0, parts.start(3)) + port;
    }

    /** Looks the name up now. The result is unresolved if it has no address. */
    static InetSocketAddress resolve(String address) {
        Matcher parts = ADDRESS.matcher(address);
        if (!parts.matches()) {
            throw new IllegalArgumentException(quote(address) + " is no member's address");
        }
        return new InetSocketAddress(
                parts.group(1) != null ? parts.group(1) : parts.group(2), Integer.parseInt(parts.group(3)));
    }

    public List<String> others() {
        return members.stream().filter(member -> !member.equals(address)).toList();
    }

    public int majority() {
        return members.size() / 2 + 1;
    }
}
