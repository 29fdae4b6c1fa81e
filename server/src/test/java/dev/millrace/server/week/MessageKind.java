package dev.millrace.server.week;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.server.internal.Json;
import java.util.Random;

/** What a plant sends. Each message has a number, which ends its topic and leads from a row back to it. */
enum MessageKind {
    /** Small JSON. A few have a negative level, which some tables refuse. */
    READING,
    /** JSON with one long text. */
    DOCUMENT,
    /** Binary, and kept in history. */
    IMAGE,
    /** Binary, and left out of history, so that more can pass through the log than the volume holds. */
    VIDEO,
    /** The state of a discovered sensor. Its topic is fixed, so its number is its payload. */
    STATE,
    /** A refused reading, on a topic that an integration has selected only for a while. */
    STRAY;

    /** Letters of one to four bytes, and some that JSON and COPY escape. */
    private static final int[] LETTERS =
            "abcdefghijklmnopqrstuvwxyz0123456789 ü温😀\"\\\t".codePoints().toArray();

    /** With room for the escapes, which count too. */
    private static final double BYTES_PER_LETTER = 1.22;

    String topic(long number) {
        return switch (this) {
            case READING -> "plant/reading/" + number;
            case DOCUMENT -> "plant/document/" + number;
            case IMAGE -> "camera/image/" + number;
            case VIDEO -> "camera/video/" + number;
            case STATE -> "meter/state";
            case STRAY -> "stray/" + number;
        };
    }

    PlantMessage make(long number, int size, Random random) {
        return switch (this) {
            case READING -> json(number, random.nextInt(300) - 1, size, random);
            case DOCUMENT -> json(number, random.nextInt(10) - 1, size, random);
            case STRAY -> json(number, -1, size, random);
            case STATE ->
                PlantMessage.of(this, number, 0, "", Long.toString(number).getBytes(UTF_8));
            case IMAGE, VIDEO -> {
                byte[] bytes = new byte[size];
                random.nextBytes(bytes);
                yield PlantMessage.of(this, number, 0, "", bytes);
            }
        };
    }

    private PlantMessage json(long number, int level, int size, Random random) {
        StringBuilder note = new StringBuilder("n");
        for (int i = 0; i < size / BYTES_PER_LETTER; i++) {
            note.appendCodePoint(LETTERS[random.nextInt(LETTERS.length)]);
        }
        byte[] payload = Json.MAPPER.writeValueAsBytes(
                Json.MAPPER.createObjectNode().put("level", level).put("note", note.toString()));
        return PlantMessage.of(this, number, level, note.toString(), payload);
    }
}
