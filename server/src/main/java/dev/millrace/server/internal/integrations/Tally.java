package dev.millrace.server.internal.integrations;

import java.util.Arrays;

/**
 * What a replay or a retry has done.
 *
 * @param read entries
 * @param rows added to a table that can tell what it lacks
 * @param written entries given to a statement or to a broker, which makes of them what it will
 * @param refused entries
 */
record Tally(long read, long rows, long written, long refused) {
    static final Tally NONE = new Tally(0, 0, 0, 0);

    static Tally parse(String stored) {
        long[] counts =
                Arrays.stream(stored.split(" ", -1)).mapToLong(Long::parseLong).toArray();
        return new Tally(counts[0], counts[1], counts[2], counts[3]);
    }

    String stored() {
        return read + " " + rows + " " + written + " " + refused;
    }

    Tally plus(Tally more) {
        return new Tally(read + more.read, rows + more.rows, written + more.written, refused + more.refused);
    }

    String describe() {
        String added = written > 0 && rows == 0 ? "" : rows + (rows == 1 ? " row" : " rows") + " added, ";
        return read + " read, " + added + (written == 0 ? "" : written + " written, ") + refused + " refused";
    }
}
