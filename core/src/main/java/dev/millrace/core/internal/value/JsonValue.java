package dev.millrace.core.internal.value;

/** An object or an array, as JSON text without spaces. */
public record JsonValue(String text) {
    @Override
    public String toString() {
        return text;
    }
}
