package dev.millrace.server.internal.mosquitto;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The lines that concern one listener, one bridge, or the whole broker. */
final class ConfigBlock {
    private final List<ConfigLine> lines = new ArrayList<>();

    void add(ConfigLine line) {
        lines.add(line);
    }

    List<ConfigLine> all(String... keys) {
        return lines.stream().filter(line -> List.of(keys).contains(line.key())).toList();
    }

    /** The last line with one of the keys, which is the one that counts. */
    Optional<ConfigLine> find(String... keys) {
        return all(keys).stream().reduce((earlier, later) -> later);
    }

    /** Like {@link #find}, for a line that is carried over. */
    Optional<ConfigLine> take(String... keys) {
        all(keys).forEach(ConfigLine::carry);
        return find(keys);
    }

    boolean isOn(String key) {
        return find(key).map(ConfigLine::flag).orElse(false);
    }

    void leaveOut(String reason) {
        lines.forEach(line -> line.leaveOut(reason));
    }
}
