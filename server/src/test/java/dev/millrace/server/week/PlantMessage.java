package dev.millrace.server.week;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.testkit.Unchecked;
import java.security.MessageDigest;
import java.util.HexFormat;

/** A payload, and the little that the model keeps of it. */
record PlantMessage(Facts facts, byte[] payload) {
    /**
     * @param fields the level and the note's digest, as a table with a column for each gives them
     * @param digest of the whole payload
     */
    record Facts(MessageKind kind, long number, int level, String fields, String digest) {}

    static PlantMessage of(MessageKind kind, long number, int level, String note, byte[] payload) {
        return new PlantMessage(
                new Facts(kind, number, level, level + ":" + md5(note.getBytes(UTF_8)), md5(payload)), payload);
    }

    /** MD5, because both databases have it built in. */
    private static String md5(byte[] bytes) {
        return HexFormat.of()
                .formatHex(Unchecked.get(() -> MessageDigest.getInstance("MD5")).digest(bytes));
    }
}
