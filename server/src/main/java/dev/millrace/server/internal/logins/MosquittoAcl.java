package dev.millrace.server.internal.logins;

import static dev.millrace.core.internal.Printable.quote;
import static java.util.stream.Collectors.partitioningBy;

import dev.millrace.broker.internal.access.RuleLists;
import dev.millrace.broker.internal.access.Rules;
import dev.millrace.broker.internal.access.TopicRules;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.TopicFilter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Turns Mosquitto's ACL file into rules. Whatever the order of the lines, Mosquitto asks a user's denials, then the
 * user's grants, then the patterns that deny, and then those that grant.
 */
final class MosquittoAcl {
    private static final String TITLE = "ACL file";

    /** Each pattern is copied to each user, so small files can ask for very many. */
    private static final int MAX_RULES_IN_ALL = 500_000;

    private final Map<String, Section> sections = new LinkedHashMap<>();
    private final List<AclLine> anonymous = new ArrayList<>();
    private final List<AclLine> patterns = new ArrayList<>();
    private final SortedMap<Integer, String> notes = new TreeMap<>();
    private @Nullable Section current;
    private int rulesInAll;

    private record Section(int number, List<AclLine> lines) {}

    private MosquittoAcl() {}

    static MosquittoAcl parse(String text) {
        MosquittoAcl acl = new MosquittoAcl();
        FileLines.read("acl", TITLE, text, acl::read);
        return acl;
    }

    private void read(String line, int number) {
        String[] words = line.split("\\s+", 2);
        // The line is not repeated: with the two files mixed up, it would hold a hash.
        if (words.length < 2 || !List.of("user", "topic", "pattern").contains(words[0])) {
            throw new InvalidInputException("expected user and a name, or topic or pattern and a topic");
        }
        if (words[0].equals("user")) {
            current = sections.computeIfAbsent(words[1], name -> new Section(number, new ArrayList<>()));
            return;
        }
        AclLine parsed = AclLine.parse(words[0].equals("pattern"), words[1]);
        if (parsed.filter().toString().startsWith("$share/")) {
            notes.put(number, "left out, because no message has a topic that starts with $share/");
            return;
        }
        RuleLists.checkRule(Rules.literal(parsed.filter().toString()));
        List<AclLine> lines = parsed.isPattern() ? patterns : current == null ? anonymous : current.lines();
        if (lines.size() == RuleLists.MAX_RULES) {
            throw new InvalidInputException("a login can have at most " + RuleLists.MAX_RULES + " rules");
        }
        lines.add(parsed);
    }

    /** Those that have a {@code user} line. */
    Set<String> users() {
        return sections.keySet();
    }

    boolean hasLinesForAnonymousClients() {
        return !anonymous.isEmpty();
    }

    /** The user's own lines, the patterns, and what a profile adds to the patterns. */
    Rules rulesFor(String user, TopicRules profile) {
        Section section = sections.get(user);
        List<AclLine> shared = new ArrayList<>(patterns);
        profile.publish().forEach(rule -> shared.add(new AclLine(false, false, true, TopicFilter.parse(rule))));
        profile.subscribe().forEach(rule -> shared.add(new AclLine(false, true, false, TopicFilter.parse(rule))));
        return rules(user, section == null ? List.of() : section.lines(), shared);
    }

    Rules rulesForAnonymousClients() {
        return rules(
                "",
                anonymous,
                patterns.stream().filter(line -> !line.needsName()).toList());
    }

    /**
     * What patterns grant goes into the fallback, which a client id with a wildcard does not get. Their denials join the
     * login's own, where they outlast an edit of its grants, unless one of them denies what the user is granted.
     */
    private Rules rules(String user, List<AclLine> own, List<AclLine> shared) {
        rulesInAll += own.size() + shared.size();
        if (rulesInAll > MAX_RULES_IN_ALL) {
            throw new InvalidInputException("one import can make at most " + MAX_RULES_IN_ALL + " rules");
        }
        boolean ranked = own.size() + shared.size() > RuleLists.MAX_RULES
                || shared.stream()
                        .filter(AclLine::denies)
                        .anyMatch(
                                denial -> own.stream().anyMatch(line -> !line.denies() && denial.overlaps(line, user)));
        Map<Boolean, List<AclLine>> inFallback =
                shared.stream().collect(partitioningBy(line -> ranked || (!patterns.isEmpty() && !line.denies())));
        List<AclLine> first = new ArrayList<>(own);
        first.addAll(inFallback.getOrDefault(false, List.of()));
        return new Rules(lists(user, first), lists(user, inFallback.getOrDefault(true, List.of())), true);
    }

    private static RuleLists lists(String user, List<AclLine> lines) {
        List<String> denied = lines.stream()
                .filter(AclLine::denies)
                .map(line -> line.ruleFor(user))
                .toList();
        return new RuleLists(
                lines.stream()
                        .filter(AclLine::writes)
                        .map(line -> line.publishRuleFor(user))
                        .filter(Objects::nonNull)
                        .toList(),
                lines.stream()
                        .filter(AclLine::reads)
                        .map(line -> line.ruleFor(user))
                        .toList(),
                denied,
                denied);
    }

    void leaveOut(String user, String reason) {
        notes.putIfAbsent(
                Objects.requireNonNull(sections.get(user)).number(), "left out with its topics, because " + reason);
    }

    /** In the order of the lines. */
    List<String> notes(Set<String> imported) {
        users().stream()
                .filter(user -> !imported.contains(user))
                .forEach(user -> leaveOut(user, "the password file gives no login " + quote(user)));
        return notes.entrySet().stream()
                .map(note -> FileLines.about(TITLE, note.getKey(), note.getValue()))
                .toList();
    }
}
