package dev.millrace.cluster.internal;

import java.io.IOException;
import java.nio.file.Path;

/** All that members keep alike, apart from the log. */
public interface ReplicatedState {
    /**
     * Carries out a committed command, and has it on disk when it returns. One thread calls it, in order, on every
     * member. After a start or a copy it is offered commands again, so it keeps the index with each command's effect and
     * passes over those that it has. If it throws, the same command is offered again until it does not.
     */
    void apply(long index, byte[] command);

    /** About how many bytes {@link #copyTo} writes. */
    long copySize();

    /**
     * Writes files into an empty directory that hold at least every command applied so far. On another member they are
     * put into the data directory while nothing is open there.
     */
    void copyTo(Path directory) throws IOException;
}
