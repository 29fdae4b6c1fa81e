package dev.millrace.core.internal.message;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An MQTT topic filter: {@code +} stands for one level, and a final {@code #} for any number, none included. */
public final class TopicFilter {
    public static final String ONE_LEVEL = "+";
    public static final String ANY_LEVELS = "#";

    private final String text;
    private final List<String> levels;

    private TopicFilter(String text) {
        this.text = text;
        this.levels = levelsOf(text);
    }

    /** Throws {@link InvalidInputException} if the text is no filter. */
    public static TopicFilter parse(String text) {
        TopicFilter filter = new TopicFilter(text);
        String problem = filter.problem();
        if (problem != null) {
            throw new InvalidInputException("the topic filter " + quote(text) + " " + problem);
        }
        return filter;
    }

    /** The levels of a topic or a filter, empty ones included. */
    public static List<String> levelsOf(String topic) {
        return List.of(topic.split("/", -1));
    }

    /** Whether a message may be published under this name. */
    public static boolean isTopic(String name) {
        // [MQTT-4.7.3-1] [MQTT-4.7.3-2] [MQTT-3.3.2-2]
        return !name.isEmpty() && name.indexOf('\0') < 0 && name.indexOf('+') < 0 && name.indexOf('#') < 0;
    }

    private @Nullable String problem() {
        if (text.isEmpty()) {
            return "is empty"; // [MQTT-4.7.3-1]
        }
        if (text.indexOf('\0') >= 0) {
            return "holds a NUL character"; // [MQTT-4.7.3-2]
        }
        for (int i = 0; i < levels.size(); i++) {
            String level = levels.get(i);
            if (level.contains(ANY_LEVELS) && (level.length() > 1 || i < levels.size() - 1)) {
                return "may have # only as its whole last level"; // [MQTT-4.7.1-1]
            }
            if (level.contains(ONE_LEVEL) && level.length() > 1) {
                return "may have + only as a whole level"; // [MQTT-4.7.1-2]
            }
        }
        return null;
    }

    public List<String> levels() {
        return levels;
    }

    public boolean matches(String topic) {
        if (topic.startsWith("$") && (text.startsWith(ONE_LEVEL) || text.startsWith(ANY_LEVELS))) {
            return false; // [MQTT-4.7.2-1]
        }
        int from = 0;
        for (int i = 0; i < levels.size(); i++) {
            String level = levels.get(i);
            if (level.equals(ANY_LEVELS)) {
                return true;
            }
            if (from > topic.length()) {
                return false;
            }
            int slash = topic.indexOf('/', from);
            int to = slash < 0 ? topic.length() : slash;
            if (!level.equals(ONE_LEVEL) && (level.length() != to - from || !topic.startsWith(level, from))) {
                return false;
            }
            from = to + 1;
        }
        return from > topic.length();
    }

    /** Whether some topic matches both. */
    public boolean overlaps(TopicFilter other) {
        if (hidesFrom(other) || other.hidesFrom(this)) {
            return false;
        }
        for (int i = 0; i < Math.max(levels.size(), other.levels.size()); i++) {
            String mine = i < levels.size() ? levels.get(i) : null;
            String theirs = i < other.levels.size() ? other.levels.get(i) : null;
            if (ANY_LEVELS.equals(mine) || ANY_LEVELS.equals(theirs)) {
                // "+" and "/#" would meet only in the empty text, which is no topic.
                return i != 1
                        || (mine != null && theirs != null)
                        || !(text.startsWith("/") || other.text.startsWith("/"));
            }
            if (mine == null
                    || theirs == null
                    || !(mine.equals(theirs) || mine.equals(ONE_LEVEL) || theirs.equals(ONE_LEVEL))) {
                return false;
            }
        }
        return true;
    }

    /** A first level that starts with $ is matched by no wildcard [MQTT-4.7.2-1]. */
    private boolean hidesFrom(TopicFilter other) {
        return text.startsWith("$") && (other.text.startsWith(ONE_LEVEL) || other.text.startsWith(ANY_LEVELS));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TopicFilter filter && text.equals(filter.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    @Override
    public String toString() {
        return text;
    }
}
