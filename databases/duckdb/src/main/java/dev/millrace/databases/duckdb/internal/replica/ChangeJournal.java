package dev.millrace.databases.duckdb.internal.replica;

import java.util.Optional;

/**
 * The changes that a cluster has agreed on, numbered from 1. A change is one transaction, and comes in parts so that a
 * large one needs little memory. Any thread may call.
 *
 * <p>The leader commits a change only once it is whole here, and others make it only once it is settled. So one that cannot
 * be committed is withdrawn before it can stop them all. A change that its leader never settles is kept.
 */
public interface ChangeJournal {
    /** Changes each time that this member comes to lead. A transaction must end in the term in which it began. */
    long term();

    /** The number of the last change that is whole, or 0. */
    long head();

    /**
     * Returns once the cluster has the part. It throws {@code MillraceException} if that is in doubt, or if the change
     * does not follow the head.
     *
     * @param attempt tells apart the transactions that have tried for the same number
     */
    void append(long change, String attempt, int part, byte[] bytes, boolean last);

    /** The number of the last change that can no longer be withdrawn: the head, or the one before. */
    long settled();

    /** Keeps the attempt's change, or withdraws it unless it is settled already. It throws if that is in doubt. */
    void settle(long change, String attempt, boolean kept);

    /** Empty past the last part, and for a change that was forgotten. */
    Optional<byte[]> part(long change, int part);
}
