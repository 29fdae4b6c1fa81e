package dev.millrace.devices.internal.homeassistant;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.devices.internal.format.Incoming;
import dev.millrace.devices.internal.format.ReadingValue;
import dev.millrace.devices.internal.jinja.Python;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.StringNode;

/** What a template printed, or the payload where there is none: the text from which a component takes its state. */
record Printed(JsonNode node, Supplier<JsonNode> parsed) {
    static Printed of(Incoming incoming) {
        return new Printed(StringNode.valueOf(incoming.text()), incoming::json);
    }

    static Printed of(JsonNode node) {
        return new Printed(node, () -> Python.parseJson(Python.text(node)));
    }

    String text() {
        return (node.isString() ? node.stringValue() : Python.text(node)).strip();
    }

    /** The missing node if it is no JSON object. */
    JsonNode object() {
        return text().startsWith("{") ? parsed.get() : MissingNode.getInstance();
    }

    Printed field(String name) {
        return of(object().path(name));
    }

    /** Null if it is no number. */
    @Nullable
    ReadingValue number() {
        ReadingValue value = node.isContainer() || node.isPojo() ? null : ReadingValue.of(node);
        // On and off have a number too, but start with a letter.
        boolean isNumber = value != null
                && value.number() != null
                && (value.text() == null || !Character.isLetter(value.text().charAt(0)));
        return isNumber ? value : null;
    }

    /** Gives no reading, quietly if the text is how a device says that it has no value. */
    @Nullable
    ReadingValue isNot(String wanted) {
        if (ReadingValue.isAbsent(text())) {
            return null;
        }
        throw new NoSuchState(quote(text()) + " is not " + wanted);
    }

    /** Home Assistant would not take the text as a state either. */
    static final class NoSuchState extends RuntimeException {
        private static final long serialVersionUID = 1L;

        NoSuchState(String message) {
            super(message, null, false, false);
        }
    }
}
