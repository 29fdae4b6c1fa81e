package dev.millrace.core.internal.pipeline;

import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The positions that a destination has committed for one pipeline. */
public interface Cursors {
    /**
     * Makes the caller the partition's only writer, fencing off any earlier one.
     *
     * @return the position last committed, or null if there is none
     */
    @Nullable
    String claim(String partition);

    /**
     * Claims one cursor of a partition that has branched, and leaves the writers of the others alone. The partition's
     * positions then go to that cursor. Such claims take turns, so each sees what the one before it chose.
     *
     * @param choice picks a cursor or names a new one, and says where it is to stand. It is asked again if the cursor
     *     has moved meanwhile
     * @return where that cursor stands, or null if the destination keeps no cursors
     */
    default @Nullable String claimBranch(String partition, Function<List<Stored>, Branch> choice) {
        return claim(partition);
    }

    /**
     * Where the pipeline began to fill this destination from the partition, which is where to go back to if the
     * destination loses even its cursor. The first position that is offered is the one that is kept.
     */
    default String start(String partition, String offered) {
        return offered;
    }

    /** Null for a destination that is no database. */
    default @Nullable Place place() {
        return null;
    }

    /** The name is the partition's, or begins with that and a slash. */
    record Branch(String name, String position) {}

    /**
     * A cursor as the destination has it.
     *
     * @param position null if nothing is committed
     * @param token rises with each claim
     */
    record Stored(String name, @Nullable String position, long token) {}

    /**
     * Tells one destination from another, without its secrets.
     *
     * @param access the address with its options and login, any of which may lead to another table of cursors
     */
    record Place(String database, String access, boolean keepsCursors) {}
}
