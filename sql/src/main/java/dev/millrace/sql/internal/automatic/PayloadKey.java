package dev.millrace.sql.internal.automatic;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.util.RawValue;

/** A place in a payload. The keys of one batch form a tree, so that each is spelled out once however many rows have it. */
final class PayloadKey {
    private static final int MAX_PATH_CHARACTERS = 1000;

    /** Else a quarter of a million keys under one long one would each keep a copy of it. */
    private static final int MAX_KEPT_PATH_CHARACTERS = 100;

    private final @Nullable PayloadKey parent;
    private final String name;
    private final String word;
    private final int pathLength;
    private @Nullable Map<String, PayloadKey> children;
    private @Nullable String path;

    /** By its number, since the row of an attempt that failed must not stay in memory. */
    private long lastRow = -1;

    private int occurrences;
    private boolean wantsDouble;
    private boolean hasUnsafeInteger;

    private PayloadKey(@Nullable PayloadKey parent, String name, String word) {
        this.parent = parent;
        this.name = name;
        this.word = word;
        this.pathLength = parent == null ? 0 : parent.pathLength + 1 + name.length();
    }

    static PayloadKey root() {
        return new PayloadKey(null, "", "");
    }

    /** The member of that name. One that a row repeats becomes {@code name#2}, so that neither value is lost. */
    PayloadKey member(String name, Row row) {
        PayloadKey key = child(name, name);
        while (key.lastRow == row.number()) {
            String numbered = key.name + "#" + ++key.occurrences;
            key = child(numbered, numbered);
        }
        key.lastRow = row.number();
        key.occurrences = 1;
        return key;
    }

    /** A named level of the topic, which is not the member of the same name. */
    PayloadKey level(String name, Row row) {
        PayloadKey key = child("{" + name + "}", name);
        key.lastRow = row.number();
        key.occurrences = 1;
        return key;
    }

    private PayloadKey child(String name, String word) {
        if (children == null) {
            children = new HashMap<>();
        }
        PayloadKey child = children.get(name);
        if (child == null) {
            child = new PayloadKey(this, name, word);
            children.put(name, child);
        }
        return child;
    }

    PayloadKey parent() {
        return requireNonNull(parent);
    }

    /** How many members all the rows so far have given it. */
    int width() {
        return children == null ? 0 : children.size();
    }

    void saw(Leaf value) {
        wantsDouble |= value.kind() == ColumnKind.DOUBLE && !hasUnsafeInteger;
        hasUnsafeInteger |= value.isUnsafeInteger();
    }

    /** Whether a new column of integers would be widened by this very batch, were its values to come one by one. */
    boolean wantsDouble() {
        return wantsDouble;
    }

    boolean isTooLongForAColumn() {
        return pathLength > MAX_PATH_CHARACTERS;
    }

    /** A JSON Pointer, which is how {@code millrace_columns} knows the key. */
    String path() {
        if (path != null) {
            return path;
        }
        String spelled = parent == null ? "" : parent.path() + pathOfTop(name);
        path = pathLength <= MAX_KEPT_PATH_CHARACTERS ? spelled : null;
        return spelled;
    }

    /** The path of a payload's own member. A named level of the topic has its name in braces. */
    static String pathOfTop(String name) {
        return "/" + name.replace("~", "~0").replace("/", "~1");
    }

    /** What its column is called unless that name is taken or too long. */
    String columnName(UnaryOperator<String> naming) {
        boolean top = parent == null || parent.parent == null;
        return (top ? "" : requireNonNull(parent).columnName(naming) + SnakeCaseNames.SEPARATOR) + naming.apply(word);
    }

    /** Puts the value at this key's place in a document. */
    void put(ObjectNode document, Leaf value) {
        ObjectNode object = requireNonNull(parent).objectIn(document);
        switch (value.kind()) {
            case TEXT, TIMESTAMP, BASE64 -> object.put(name, value.text());
            default -> object.putRawValue(name, new RawValue(value.text()));
        }
    }

    private ObjectNode objectIn(ObjectNode document) {
        return parent == null ? document : parent.objectIn(document).withObjectProperty(name);
    }
}
