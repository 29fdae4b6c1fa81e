package dev.millrace.server.internal.logins;

import static dev.millrace.core.internal.Printable.quote;
import static dev.millrace.core.internal.message.TopicFilter.ANY_LEVELS;
import static dev.millrace.core.internal.message.TopicFilter.ONE_LEVEL;

import dev.millrace.broker.internal.access.Rules;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.TopicFilter;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A {@code topic} or {@code pattern} line of Mosquitto's ACL file. One that neither reads nor writes denies. */
record AclLine(boolean isPattern, boolean reads, boolean writes, TopicFilter filter) {
    private static final Pattern PERCENT = Pattern.compile("%[uc]?");
    private static final TopicFilter BRIDGE_STATES = TopicFilter.parse("$SYS/broker/connection/+/state");
    private static final int BRIDGE_LEVEL = 3;

    /** Reads what follows the keyword. A topic may hold spaces only if an access word comes before it. */
    static AclLine parse(boolean isPattern, String rest) {
        String[] words = rest.split("\\s+", 2);
        String access = words.length == 1 ? "readwrite" : words[0];
        if (!List.of("read", "write", "readwrite", "deny").contains(access)) {
            throw new InvalidInputException("expected read, write, readwrite or deny, but found " + quote(access));
        }
        TopicFilter filter = TopicFilter.parse(words[words.length - 1]);
        return new AclLine(isPattern, access.startsWith("read"), access.endsWith("write"), filter);
    }

    boolean denies() {
        return !reads && !writes;
    }

    /** Mosquitto skips such a pattern for an anonymous client. */
    boolean needsName() {
        return isPattern && filter.toString().contains(Rules.NAME);
    }

    /** The line's topics as a rule. The name is written out, so that no name is refused for the topics it would reach. */
    String ruleFor(String user) {
        return PERCENT.matcher(filter.toString()).replaceAll(found -> {
            if (isPattern && found.group().equals(Rules.CLIENT_ID)) {
                return Rules.CLIENT_ID;
            }
            return Matcher.quoteReplacement(
                    Rules.literal(isPattern && found.group().equals(Rules.NAME) ? user : found.group()));
        });
    }

    /** Whatever its ACL says, Mosquitto lets a client write nothing under $SYS and $share but a bridge's state. */
    @Nullable
    String publishRuleFor(String user) {
        TopicFilter rule = TopicFilter.parse(ruleFor(user));
        if (!rule.toString().startsWith("$SYS") && !rule.toString().startsWith("$share")) {
            return rule.toString();
        }
        List<String> levels = rule.levels();
        String bridge = levels.size() > BRIDGE_LEVEL + 1 ? levels.get(BRIDGE_LEVEL) : ONE_LEVEL;
        return rule.overlaps(BRIDGE_STATES) ? BRIDGE_STATES.toString().replace(ONE_LEVEL, bridge) : null;
    }

    /** Whether some topic may match both lines, for this user and whatever client id. */
    boolean overlaps(AclLine other, String user) {
        return reach(user).overlaps(other.reach(user));
    }

    private TopicFilter reach(String user) {
        String rule = ruleFor(user);
        int id = isPattern ? rule.indexOf(Rules.CLIENT_ID) : -1;
        return TopicFilter.parse(id < 0 ? rule : rule.substring(0, rule.lastIndexOf('/', id) + 1) + ANY_LEVELS);
    }
}
