package dev.millrace.shape.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.connector.RunOptions.Format;
import dev.millrace.core.internal.payload.PayloadJson;
import dev.millrace.core.internal.payload.PayloadText;
import dev.millrace.core.internal.payload.RowHeap;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.record.LeafVisitor;
import dev.millrace.core.internal.value.JsonValue;
import dev.millrace.core.internal.value.Values;
import dev.millrace.shape.internal.tree.FieldSelection;
import dev.millrace.shape.internal.tree.TreeBudget;
import dev.millrace.shape.internal.tree.TreePayload;
import dev.millrace.shape.internal.tree.TreeReader;
import dev.millrace.shape.internal.tree.TreeSource;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** A payload's bytes, and each form of them that has been asked for so far. One thread uses it. */
public final class DecodedPayload implements TreeSource {
    private final byte[] sent;
    private final Format format;
    private byte @Nullable [] content;
    private @Nullable PayloadText contentText;
    private @Nullable PayloadText sentText;
    private @Nullable JsonNode tree;
    private @Nullable BadEntryException broken;
    private @Nullable LargeDocument large;
    private boolean scanned;

    public DecodedPayload(byte[] sent) {
        this(sent, Format.JSON);
    }

    DecodedPayload(byte[] sent, Format format) {
        this.sent = sent;
        this.format = format;
    }

    @Override
    public String text() {
        return sentText().text();
    }

    /** As it was sent, but for the NUL after JSON or a number. After anything else, that may be data. */
    private PayloadText sentText() {
        if (sentText == null) {
            sentText = isUnframed() || (Framing.endsInNul(sent) && isJsonOrNumber()) ? contentText() : decode(sent);
        }
        return sentText;
    }

    private boolean isUnframed() {
        return content().length == sent.length;
    }

    /** It keeps nothing, so that a large payload is not held in two forms. */
    private boolean isJsonOrNumber() {
        try {
            return number() != null || LargeDocument.of(content(), decode(content())) != null;
        } catch (BadEntryException notJson) {
            return false;
        }
    }

    /** The text without its {@link Framing}, or null if it is binary. */
    public @Nullable String plainText() {
        return contentText().base64() ? null : contentText().text();
    }

    @Override
    public @Nullable Double number() {
        // Most payloads are objects or words, and this runs for every message.
        if (sent.length == 0 || sent.length > Values.MAX_READING_CHARACTERS || sent[0] > '9') {
            return null;
        }
        return Values.reading(new String(content(), UTF_8));
    }

    @Override
    public @Nullable Object at(List<Object> path) {
        if (sent.length > RowHeap.SHORT) {
            LargeDocument document = large();
            return document == null ? null : document.at(path);
        }
        JsonNode node = tree();
        for (Object step : path) {
            node = step instanceof Integer index ? node.path(index) : node.path((String) step);
        }
        return switch (node.getNodeType()) {
            case MISSING, NULL -> null;
            case STRING -> node.stringValue();
            case BOOLEAN -> node.booleanValue();
            case NUMBER -> node.isInt() || node.isLong() ? (Object) node.longValue() : node.decimalValue();
            default -> new JsonValue(node.toString());
        };
    }

    /**
     * The whole document, or the missing node if the payload is plain text or binary. It can take thirty times the size
     * of the payload, which the caller bounds.
     */
    public JsonNode tree() {
        if (broken != null) {
            throw broken;
        }
        if (tree == null) {
            try {
                tree = Objects.requireNonNullElse(
                        PayloadJson.parse(content(), contentText()), MissingNode.getInstance());
            } catch (BadEntryException e) {
                broken = e;
                throw e;
            }
        }
        return tree;
    }

    @Override
    public @Nullable Object tree(FieldSelection selection, TreeBudget budget) {
        if (sent.length == 0) {
            return null;
        }
        TreePayload document = format == Format.TEXT
                ? null
                : PayloadJson.parse(content(), contentText(), text -> read(text, selection, budget));
        return document == null ? contentText().text() : document.tree();
    }

    private static @Nullable TreePayload read(String text, FieldSelection selection, TreeBudget budget) {
        try (JsonParser parser = PayloadJson.parser(text)) {
            return parser.nextToken() == null ? null : TreePayload.of(TreeReader.read(parser, selection, budget));
        }
    }

    private @Nullable LargeDocument large() {
        if (!scanned) {
            large = LargeDocument.of(content(), contentText());
            scanned = true;
        }
        return large;
    }

    @Override
    public void walk(LeafVisitor visitor) {
        if (sent.length == 0 || (format == Format.JSON && JsonLeaves.walk(content(), visitor))) {
            return;
        }
        visitor.start();
        PayloadText whole = format == Format.JSON && number() != null ? sentText() : decode(sent);
        visitor.row(LeafVisitor.NOT_IN_AN_ARRAY);
        visitor.leaf(JsonLeaves.VALUE, whole.base64() ? sent : whole.text(), whole.text());
    }

    private byte[] content() {
        if (content == null) {
            content = Framing.strip(sent);
        }
        return content;
    }

    private PayloadText contentText() {
        if (contentText == null) {
            contentText = decode(content());
        }
        return contentText;
    }

    static PayloadText decode(byte[] bytes) {
        RowHeap.requireFor(bytes);
        return PayloadText.of(bytes);
    }
}
