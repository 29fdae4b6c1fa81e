package dev.millrace.log.internal;

import java.util.ArrayList;
import java.util.List;

/** An offset, and the latest epochs that wrote the records below it. Its text is what a cursor holds. */
public final class LogPosition {
    private static final String VERSION = "1";
    private static final int RADIX = 36;

    private final long offset;
    private final List<Epoch> ancestry;

    private LogPosition(long offset, List<Epoch> ancestry) {
        this.offset = offset;
        this.ancestry = ancestry;
    }

    /** Throws {@link LogException} if the text is not a position that this version knows. */
    public static LogPosition parse(String text) {
        String[] fields = text.split("\\.", -1);
        String problem = "The stored position is damaged, or was written by a newer Millrace. Run a newer Millrace, or "
                + "delete and create the integration again.";
        if (!fields[0].equals(VERSION) || fields.length % 2 != 0) {
            throw new LogException(problem);
        }
        try {
            List<Epoch> ancestry = new ArrayList<>();
            for (int i = 2; i < fields.length; i += 2) {
                ancestry.add(new Epoch(number(fields[i]), number(fields[i + 1])));
            }
            return new LogPosition(number(fields[1]), ancestry);
        } catch (NumberFormatException e) {
            throw new LogException(problem, e);
        }
    }

    private static long number(String field) {
        return Long.parseUnsignedLong(field, RADIX);
    }

    /** The version, the offset, then each epoch's id and start, joined by dots. */
    static String text(long offset, String ancestryText) {
        return VERSION + "." + Long.toUnsignedString(offset, RADIX) + ancestryText;
    }

    static String ancestryText(List<Epoch> ancestry) {
        StringBuilder text = new StringBuilder();
        for (Epoch epoch : ancestry) {
            text.append('.').append(Long.toUnsignedString(epoch.id(), RADIX));
            text.append('.').append(Long.toUnsignedString(epoch.start(), RADIX));
        }
        return text.toString();
    }

    public long offset() {
        return offset;
    }

    /** It does not say who wrote the records below this offset, which is 0 unless it has forgotten epochs. */
    public long knownFrom() {
        return ancestry.isEmpty() ? offset : ancestry.get(ancestry.size() - 1).start();
    }

    /** Newest first. */
    List<Epoch> ancestry() {
        return ancestry;
    }
}
