package dev.millrace.devices.internal.format;

import static dev.millrace.core.internal.Printable.quote;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.Storable;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Bounds the names that strangers choose, and makes them safe to store. */
public final class DeviceNames {
    public static final int MAX_CHARACTERS = 256;

    private DeviceNames() {}

    /** An id that needs no escaping in a URL. Different names never get the same one. */
    public static String deviceId(String format, String name) {
        StringBuilder id = new StringBuilder(format).append(':');
        for (byte b : checked(name).getBytes(UTF_8)) {
            if (b > 0 && (Character.isLetterOrDigit(b) || b == '-' || b == '_' || b == '.')) {
                id.append((char) b);
            } else if (b == '/') {
                id.append(':');
            } else {
                id.append('~').append(HexFormat.of().toHexDigits(b));
            }
        }
        return id.toString();
    }

    /** A config's field as a name; null if it is absent, null or blank. */
    public static @Nullable String of(JsonNode field) {
        if (field.isContainer()) {
            throw new InvalidInputException("text was expected in place of " + quote(field.toString()));
        }
        String text =
                field.isMissingNode() || field.isNull() ? "" : field.asString().strip();
        return text.isEmpty() ? null : checked(text);
    }

    public static String checked(String name) {
        if (name.length() > MAX_CHARACTERS) {
            throw new InvalidInputException(quote(name) + " is longer than " + MAX_CHARACTERS + " characters");
        }
        return Storable.text(name);
    }
}
