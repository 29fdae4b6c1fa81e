package dev.millrace.core.internal.template;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.record.Payload;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Text with a message's fields written into it, such as the topic to forward it under. */
public final class TextTemplate {
    /** One more than there are placeholders, which stand between them. */
    private final List<String> literals = new ArrayList<>();

    private final List<Placeholder> placeholders = new ArrayList<>();

    private TextTemplate() {}

    /** Throws {@link InvalidInputException} if a placeholder is unknown or never closed. */
    public static TextTemplate parse(String text, Placeholders known) {
        TextTemplate template = new TextTemplate();
        int from = 0;
        for (int start = text.indexOf("${"); start >= 0; start = text.indexOf("${", from)) {
            template.literals.add(text.substring(from, start));
            from = Placeholders.end(text, start);
            if (from < 0) {
                throw new InvalidInputException(
                        "the ${ at character " + (start + 1) + " of " + quote(text) + " is never closed");
            }
            template.placeholders.add(
                    known.forMessages(text.substring(start + 2, from - 1).strip()));
        }
        template.literals.add(text.substring(from));
        return template;
    }

    /** An absent field leaves nothing. */
    public String render(DataRecord record) {
        Payload payload = record.payload();
        StringBuilder text = new StringBuilder(literals.get(0));
        for (int i = 0; i < placeholders.size(); i++) {
            text.append(Objects.requireNonNullElse(placeholders.get(i).text(record, payload), ""))
                    .append(literals.get(i + 1));
        }
        return text.toString();
    }
}
