package dev.millrace.integrations.internal.store;

import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.destination.Target.Pass;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One change to what the node remembers of an integration. A command is plain data that holds every id and time it
 * needs, so stores that apply the same commands in the same order stay equal. Times are milliseconds since the epoch.
 */
public sealed interface IntegrationCommand {
    /** The integration's. */
    String id();

    /** Adds the integration, or replaces its definition. */
    record Define(String id, String name, String home, String settings, IntegrationProgress progress)
            implements IntegrationCommand {
        /** The settings may hold secrets. */
        @Override
        public String toString() {
            return "Define " + name;
        }
    }

    /** With its jobs, events and dead letters. */
    record Delete(String id) implements IntegrationCommand {}

    record SaveProgress(String id, IntegrationProgress progress) implements IntegrationCommand {}

    record SaveDelivery(String id, Delivery delivery) implements IntegrationCommand {}

    record SaveReceiptsAddress(String id, String address) implements IntegrationCommand {}

    record SaveStart(String id, String partition, PartitionStart start) implements IntegrationCommand {}

    record ClearStarts(String id) implements IntegrationCommand {}

    /** Adds these texts of its series, or replaces them. */
    record SaveSeries(String id, List<SeriesText> texts) implements IntegrationCommand {}

    record SeriesText(String key, String text) {}

    record ClearSeries(String id) implements IntegrationCommand {}

    /** Only the latest {@code keep} stay. */
    record AddEvent(
            String id,
            long millis,
            String type,
            String message,
            @Nullable String code,
            int keep) implements IntegrationCommand {}

    sealed interface JobCommand extends IntegrationCommand {}

    record AddJob(String id, String cursorId, Pass pass, String position, String until) implements JobCommand {}

    /** Where no cursor has moved, nothing could tell of a loss, so the job never goes back beyond here. */
    record AdvanceJob(String id, String cursorId, Job.Mark latest, boolean cursorMoved) implements JobCommand {}

    record EndJob(String id, String cursorId, long millis) implements JobCommand {}

    /** It goes back to its base. */
    record ReopenJob(String id, String cursorId) implements JobCommand {}

    record DeleteJob(String id, String cursorId) implements JobCommand {}

    /** A database that is new has lost nothing: ended jobs are dropped, and the others go on from where they are. */
    record RebaseJobs(String id) implements JobCommand {}

    sealed interface LetterCommand extends IntegrationCommand {}

    /**
     * Replaces any letter of the same record. The entry is a {@link StoredEntry}.
     *
     * @param splitFrom the key of the whole message, if the record is one of several whose letters share its payload
     */
    @SuppressWarnings("ArrayRecordComponent") // A payload is shared, and never compared.
    record AddLetter(
            String id,
            String recordKey,
            long millis,
            String reason,
            @Nullable String code,
            String entry,
            byte[] payload,
            @Nullable String splitFrom,
            boolean needsReceipt)
            implements LetterCommand {}

    /** A letter that was deleted meanwhile stays so. */
    record RefuseAgain(
            String id,
            long sequence,
            String reason,
            @Nullable String code) implements LetterCommand {}

    /** Deletes the listed letters from one sequence number to another. */
    record RemoveLetters(String id, long first, long last, long millis) implements LetterCommand {}

    /** Deletes these letters, listed or landed. */
    record DropLetters(String id, List<Long> sequences, long millis) implements LetterCommand {}

    /** Takes the letters off the list, but keeps them. */
    record LandLetters(String id, List<Long> sequences, Pass pass, long millis) implements LetterCommand {}

    /** Lists letters again that had landed. Those that a retry landed are due. */
    record RelistLetters(String id, List<Long> sequences) implements LetterCommand {}

    /**
     * Deletes the letters that landed before that time, and the oldest of those beyond the limit.
     *
     * @param everyReceipt whether the receipts of letters that needed none are spent too
     */
    record ForgetLanded(String id, long beforeMillis, StoredLetters.Usage limit, boolean everyReceipt)
            implements LetterCommand {}

    /** The live flow has committed past every entry that has had a letter. */
    record ForgetRemoved(String id) implements LetterCommand {}

    /** The destination no longer has the receipts of these entries. */
    record ForgetSpent(String id, List<String> recordKeys) implements LetterCommand {}

    /** None of the letters that there are now needs a receipt. */
    record WaiveReceipts(String id) implements LetterCommand {}

    /** Each listed letter gets a turn after all that have been given, also one that a retry has in hand. */
    record MakeAllDue(String id) implements LetterCommand {}

    /** A retry has committed up to this turn. */
    record PassTurn(String id, long turn) implements LetterCommand {}
}
