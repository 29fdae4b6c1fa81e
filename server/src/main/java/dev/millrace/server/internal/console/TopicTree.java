package dev.millrace.server.internal.console;

import dev.millrace.core.internal.message.TopicFilter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Topics by level, with each branch's totals. It is brought up to date when it is read, by one reader at a time. */
final class TopicTree {
    /** So that sensor9 comes before sensor10. */
    private static final Comparator<String> NATURAL = (one, other) -> {
        int oneStem = stemLength(one);
        int otherStem = stemLength(other);
        int stems = one.substring(0, oneStem).compareTo(other.substring(0, otherStem));
        int digits = Integer.compare(one.length() - oneStem, other.length() - otherStem);
        return stems != 0 ? stems : digits != 0 ? digits : one.compareTo(other);
    };

    private final LastValues values;
    private final Branch root = new Branch(null, "");
    private final Map<LastValue, Branch> places = new HashMap<>();
    private int room;
    private boolean full;
    private Search lastSearch = new Search("", 0, List.of());

    private static final class Branch {
        final @Nullable Branch parent;
        final String name;

        @Nullable
        Map<String, Branch> children;

        @Nullable
        LastValue value;

        long ownMessages;
        long messages;
        int topics;

        Branch(@Nullable Branch parent, String name) {
            this.parent = parent;
            this.name = name;
        }

        Map<String, Branch> children() {
            return children == null ? Map.of() : children;
        }
    }

    private record Search(String text, int topics, List<Branch> found) {}

    /** One line of the tree as it is shown. The totals include the topic itself. */
    record Line(
            String topic,
            String name,
            int depth,
            int children,
            int topics,
            long messages,
            @Nullable LastValue value) {}

    /** Some of {@code total} lines. */
    record Window(int topics, int total, List<Line> lines, boolean full) {}

    TopicTree(LastValues values, int maxBranches) {
        this.values = values;
        this.room = maxBranches;
    }

    /** Lines of the tree with those branches open or, given a search, of the topics that match it. */
    synchronized Window window(List<String> open, String search, int offset, int limit) {
        values.takeChanged(this::update);
        List<Branch> shown = search.isEmpty() ? unfold(open) : find(search);
        List<Line> lines =
                shown.stream().skip(offset).limit(limit).map(TopicTree::line).toList();
        return new Window(root.topics, shown.size(), lines, full || values.full());
    }

    /** Which of the lines of {@link #window} is the topic's, or -1. */
    synchronized int placeOf(String topic, List<String> open, String search) {
        LastValue value = values.get(topic);
        Branch leaf = value == null ? null : places.get(value);
        return leaf == null ? -1 : (search.isEmpty() ? unfold(open) : find(search)).indexOf(leaf);
    }

    private void update(LastValue value) {
        long count = value.takeCount();
        Branch leaf = places.computeIfAbsent(value, this::place);
        if (leaf != null) {
            for (Branch branch = leaf; branch != null; branch = branch.parent) {
                branch.messages += count - leaf.ownMessages;
            }
            leaf.ownMessages = count;
        }
    }

    private @Nullable Branch place(LastValue value) {
        List<String> levels = TopicFilter.levelsOf(value.topic());
        if (room < levels.size()) {
            full = true;
            return null;
        }
        Branch branch = root;
        root.topics++;
        for (String level : levels) {
            branch = child(branch, level);
            branch.topics++;
        }
        branch.value = value;
        return branch;
    }

    private Branch child(Branch parent, String name) {
        if (parent.children == null) {
            parent.children = new TreeMap<>(NATURAL);
        }
        return parent.children.computeIfAbsent(name, absent -> {
            room--;
            return new Branch(parent, name);
        });
    }

    private List<Branch> unfold(List<String> open) {
        Set<Branch> opened = new HashSet<>();
        for (String path : open) {
            Branch branch = root;
            for (String level : TopicFilter.levelsOf(path)) {
                branch = branch == null ? null : branch.children().get(level);
            }
            if (branch != null) {
                opened.add(branch);
            }
        }
        List<Branch> shown = new ArrayList<>();
        walk(root, opened::contains, shown::add);
        return shown;
    }

    /** A page repeats its search every second, and the answer changes only when a topic is added. */
    private List<Branch> find(String text) {
        if (!lastSearch.text().equals(text) || lastSearch.topics() != root.topics) {
            Predicate<String> matches = matcher(text);
            List<Branch> found = new ArrayList<>();
            walk(root, branch -> true, branch -> {
                if (branch.value != null && matches.test(branch.value.topic())) {
                    found.add(branch);
                }
            });
            lastSearch = new Search(text, root.topics, found);
        }
        return lastSearch.found();
    }

    /** No topic holds a wildcard, so text with one can only be meant as a filter. */
    static Predicate<String> matcher(String text) {
        if (text.contains(TopicFilter.ONE_LEVEL) || text.contains(TopicFilter.ANY_LEVELS)) {
            return TopicFilter.parse(text)::matches;
        }
        String lower = text.toLowerCase(Locale.ROOT);
        return topic -> topic.toLowerCase(Locale.ROOT).contains(lower);
    }

    private static void walk(Branch parent, Predicate<Branch> enter, Consumer<Branch> visit) {
        for (Branch branch : parent.children().values()) {
            visit.accept(branch);
            if (branch.children != null && enter.test(branch)) {
                walk(branch, enter, visit);
            }
        }
    }

    private static Line line(Branch branch) {
        Deque<String> levels = new ArrayDeque<>();
        for (Branch level = branch; level.parent != null; level = level.parent) {
            levels.addFirst(level.name);
        }
        return new Line(
                String.join("/", levels),
                branch.name,
                levels.size() - 1,
                branch.children().size(),
                branch.topics,
                branch.messages,
                branch.value);
    }

    private static int stemLength(String name) {
        int length = name.length();
        while (length > 0 && name.charAt(length - 1) >= '0' && name.charAt(length - 1) <= '9') {
            length--;
        }
        return length;
    }
}
