package dev.millrace.integrations.internal.store;

import java.util.Arrays;

/**
 * What a replay or a retry has done.
 *
 * @param read entries
 * @param rows added to a table that can tell what it lacks
 * @param written entries given to a statement or to a broker, which makes of them what it will
 * @param refused entries
 */
public record JobTally(long read, long rows, long written, long refused) {
    public static final JobTally NONE = new JobTally(0, 0, 0, 0);

    public static JobTally parse(String stored) {
        long[] counts =
                Arrays.stream(stored.split(" ", -1)).mapToLong(Long::parseLong).toArray();
        return new JobTally(counts[0], counts[1], counts[2], counts[3]);
    }

    public String stored() {
        return read + " " + rows + " " + written + " " + refused;
    }

    public JobTally plus(JobTally more) {
        return new JobTally(read + more.read, rows + more.rows, written + more.written, refused + more.refused);
    }

    public String describe() {
        String added = written > 0 && rows == 0 ? "" : rows + (rows == 1 ? " row" : " rows") + " added, ";
        return read + " read, " + added + (written == 0 ? "" : written + " written, ") + refused + " refused";
    }
}
