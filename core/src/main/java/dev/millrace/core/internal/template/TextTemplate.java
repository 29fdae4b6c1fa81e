package dev.millrace.core.internal.template;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.record.Payload;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;

/** Text with a message's fields written into it, such as the topic to forward it under. */
public final class TextTemplate {
    /** One more than there are placeholders, which stand between them. */
    private final List<String> literals = new ArrayList<>();

    private final List<Placeholder> placeholders = new ArrayList<>();

    private TextTemplate() {}

    /** Throws {@link InvalidInputException} if a placeholder is unknown or never closed. */
    public static TextTemplate parse(String text, Placeholders known) {
        return parse(text, known::forMessages);
    }

    /** Likewise, with the placeholders that a function finds by their names. */
    public static TextTemplate parse(String text, Function<String, Placeholder> known) {
        TextTemplate template = new TextTemplate();
        int from = 0;
        for (int start = text.indexOf("${"); start >= 0; start = text.indexOf("${", from)) {
            template.literals.add(text.substring(from, start));
            from = Placeholders.end(text, start);
            if (from < 0) {
                throw new InvalidInputException("the ${ at character " + (start + 1) + " is never closed");
            }
            template.placeholders.add(
                    known.apply(text.substring(start + 2, from - 1).strip()));
        }
        template.literals.add(text.substring(from));
        return template;
    }

    /** An absent field leaves nothing. */
    public String render(DataRecord record) {
        return render(record, (before, name, value) -> value);
    }

    /** Makes a placeholder's value fit for where it stands. */
    public interface Escape {
        String apply(StringBuilder before, String name, String value);
    }

    public String render(DataRecord record, Escape escape) {
        Payload payload = record.payload();
        StringBuilder text = new StringBuilder(literals.get(0));
        for (int i = 0; i < placeholders.size(); i++) {
            Placeholder placeholder = placeholders.get(i);
            String value = Objects.requireNonNullElse(placeholder.text(record, payload), "");
            text.append(escape.apply(text, placeholder.name(), value)).append(literals.get(i + 1));
        }
        return text.toString();
    }
}
