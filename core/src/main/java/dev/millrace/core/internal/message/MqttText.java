package dev.millrace.core.internal.message;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.Printable;
import org.jspecify.annotations.Nullable;

/**
 * The characters that an MQTT string should not hold, and on which its receiver may close the connection (MQTT 5,
 * sections 1.5.4 and 5.4.9). Mosquitto and every client built on its library do, so passing one on cuts them off.
 */
public final class MqttText {
    private MqttText() {}

    /** Says what is wrong with a topic, as a sentence without its full stop. Null if nothing is. */
    public static @Nullable String flawOfTopic(String topic) {
        return flaw("the topic", topic);
    }

    /** The same for the texts among a message's properties. */
    public static @Nullable String flawOf(MessageProperties properties) {
        String flaw = flaw("the content type", properties.contentType());
        flaw = flaw != null ? flaw : flaw("the response topic", properties.responseTopic());
        for (int i = 0; flaw == null && i < properties.user().size(); i++) {
            MessageProperties.UserProperty property = properties.user().get(i);
            flaw = flaw("the user property", property.name());
            flaw = flaw != null ? flaw : flaw("the user property's value", property.value());
        }
        return flaw;
    }

    private static @Nullable String flaw(String what, @Nullable String text) {
        for (int i = 0; text != null && i < text.length(); i++) {
            if (text.charAt(i) >= ' ' && text.charAt(i) <= '~') {
                continue;
            }
            int c = text.codePointAt(i);
            if (Character.isISOControl(c) || Printable.isNoCharacter(c)) {
                String kind = Character.isISOControl(c) ? "control character" : "non-character";
                return String.format(
                        "%s %s holds the %s U+%04X, on which MQTT clients may hang up", what, quote(text), kind, c);
            }
            i += Character.charCount(c) - 1;
        }
        return null;
    }
}
