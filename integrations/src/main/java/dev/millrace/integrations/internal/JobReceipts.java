package dev.millrace.integrations.internal;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.destination.Target.Pass;
import dev.millrace.core.internal.message.EntryPosition;
import dev.millrace.core.internal.pipeline.DeadLetter;
import dev.millrace.core.internal.pipeline.Receipts;
import dev.millrace.core.internal.record.RecordKeys;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.integrations.internal.store.IntegrationCommand;
import dev.millrace.integrations.internal.store.IntegrationCommand.DeleteJob;
import dev.millrace.integrations.internal.store.IntegrationCommand.ForgetLanded;
import dev.millrace.integrations.internal.store.IntegrationCommand.ForgetSpent;
import dev.millrace.integrations.internal.store.IntegrationCommand.RebaseJobs;
import dev.millrace.integrations.internal.store.IntegrationCommand.ReopenJob;
import dev.millrace.integrations.internal.store.IntegrationCommand.SaveReceiptsAddress;
import dev.millrace.integrations.internal.store.IntegrationCommand.WaiveReceipts;
import dev.millrace.integrations.internal.store.Job;
import dev.millrace.integrations.internal.store.JobTally;
import dev.millrace.integrations.internal.store.LetterKey;
import dev.millrace.integrations.internal.store.StoredLetters.Kept;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What has become of an integration's dead letters and replays. The destination's receipts are the truth, and {@link
 * #check} brings the store in line with them, both ways. So a lost answer, a crash, a restored node and a database that
 * went back in time all end alike.
 *
 * <p>A letter has one receipt, under the key of its entry. It says "refused" from the commit that passes the entry, and
 * names the letter from the commit that lands it. It is deleted {@link #KEEP} after the letter has left the list. A node
 * that is restored from an older backup then finds none, and so does not write the letter.
 */
final class JobReceipts {
    /** How long a letter that has landed and a replay that has ended are kept, to be written again if they are lost. */
    static final Duration KEEP = Duration.ofDays(7);

    private static final Logger LOG = LoggerFactory.getLogger(JobReceipts.class);
    private static final int MAX_ENDED_REPLAYS = 100;
    private static final int SPENT_AT_A_TIME = 1000;
    private static final String REFUSED = "refused";

    /** The key of a text that changes with every commit of a job, so that one look shows whether any was lost. */
    private static final String REVISION = "revision";

    /** The key of a time, up to which the operator vouches for letters that have no receipt. */
    private static final String VOUCHED = "vouched";

    /** The key of the time at which the latest replay was asked for whose cursor has been deleted. */
    private static final String FORGOTTEN = "forgotten";

    private static final String TALLY = "tally";

    private final RunContext run;
    private final String owner;
    private final DeadLetterList letters;
    private final Target target;
    private @Nullable String checkedRevision;

    /** What the destination had and has no longer. */
    record Loss(long letters, int replays) {
        static final Loss NONE = new Loss(0, 0);
    }

    /** What the destination says of a letter. */
    enum Standing {
        WRITABLE,
        LANDED_BY_RETRY,
        LANDED_BY_REPLAY,
        /** Its entry is another's to write, or has been written. */
        WITHOUT_RECEIPT
    }

    JobReceipts(RunContext run) {
        this.run = run;
        this.owner = run.id() + "/receipts";
        this.letters = run.letters();
        this.target = run.target();
    }

    Function<LetterKey, Standing> find(List<LetterKey> keys, Receipts receipts) {
        Map<String, String> found = receipts.find(
                owner,
                Stream.concat(keys.stream().map(JobReceipts::receipt), Stream.of(VOUCHED))
                        .toList());
        String vouched = found.getOrDefault(VOUCHED, "");
        long vouchedUntil = vouched.matches("\\d{1,18}") ? Long.parseLong(vouched) : Long.MIN_VALUE;
        return key -> {
            String text = found.get(receipt(key));
            if (landing(key, Pass.RETRY).equals(text)) {
                return Standing.LANDED_BY_RETRY;
            }
            if (landing(key, Pass.REPLAY).equals(text)) {
                return Standing.LANDED_BY_REPLAY;
            }
            boolean counts = !key.needsReceipt()
                    || !receipts.areKept()
                    || (text == null ? key.millis() <= vouchedUntil : text.equals(REFUSED));
            return counts ? Standing.WRITABLE : Standing.WITHOUT_RECEIPT;
        };
    }

    private static String receipt(LetterKey key) {
        return RecordKeys.shortened(key.recordKey());
    }

    private static String landing(LetterKey key, Pass pass) {
        return Units.show(pass) + " " + key.sequence() + "@" + key.millis();
    }

    /** Why a letter {@link Standing#WITHOUT_RECEIPT} stays. */
    String explainMissing() {
        return "the destination has no receipt for this letter, so its message is read again or has been written, here or"
                + " by another node. If the table has the row, delete the letter. If the source no longer has such"
                + " messages, run this in the destination and retry: INSERT INTO millrace_cursors VALUES ('" + owner
                + "', '" + VOUCHED + "', '" + run.clock().millis() + "', 0, 1) ON CONFLICT (pipeline, source_partition)"
                + " DO UPDATE SET source_position = excluded.source_position";
    }

    /** Inside the transaction that passes the entries of these letters. */
    void refusing(List<DeadLetter> refused, Receipts receipts) {
        if (run.isExactlyOnce()) {
            Map<String, String> texts = new HashMap<>();
            refused.forEach(letter -> texts.put(RecordKeys.shortened(letter.recordKey()), REFUSED));
            receipts.put(owner, texts);
        }
    }

    /**
     * As {@link #refusing}, but a receipt stays if it says that another node has since landed a letter that is listed here.
     * Else that node would take its row for lost, and either node's retry would write it again.
     */
    void refusingInReplay(List<DeadLetter> refused, Receipts receipts) {
        List<LetterKey> listed = letters.stored()
                .listedAmong(refused.stream().map(DeadLetter::recordKey).toList());
        Map<String, String> found =
                receipts.find(owner, listed.stream().map(JobReceipts::receipt).toList());
        Set<String> landedSince = listed.stream()
                .filter(key -> landsALaterLetter(key, found.getOrDefault(receipt(key), REFUSED)))
                .map(LetterKey::recordKey)
                .collect(Collectors.toSet());
        refusing(
                refused.stream()
                        .filter(letter -> !landedSince.contains(letter.recordKey()))
                        .toList(),
                receipts);
    }

    /** A letter that a replay has just made is newer than any that has landed, and so it gets its receipt. */
    private static boolean landsALaterLetter(LetterKey key, String text) {
        return !text.equals(REFUSED) && Long.parseLong(text.substring(text.indexOf('@') + 1)) > key.millis();
    }

    /** A destination that had no cursor begins at this offset of the log, so nobody will write what lies below it. */
    void vouchForLettersBelow(long offset) {
        letters.forEachPart(some -> {
            Map<String, String> texts = new HashMap<>();
            for (Kept kept : some) {
                EntryPosition position = EntryPosition.ofId(kept.key().recordKey());
                if (kept.key().needsReceipt() && position != null && position.offset() < offset) {
                    texts.put(receipt(kept.key()), REFUSED);
                }
            }
            change(receipts -> {
                texts.keySet().removeAll(receipts.find(owner, texts.keySet()).keySet());
                receipts.put(owner, texts);
            });
        });
    }

    /** What the job has done as far as the destination knows. What it did without a cursor is not undone. */
    static JobTally tallyOf(Job job, Receipts receipts) {
        String stored = receipts.find(job.cursorId(), List.of(TALLY)).get(TALLY);
        JobTally least = job.start(receipts.areKept()).tally();
        JobTally found = stored == null ? least : JobTally.parse(stored);
        return found.read() < least.read() ? least : found;
    }

    /** Inside a job's transaction, with its tally and the letters that it lands. */
    void committing(Job job, JobTally tally, List<LetterKey> keys, Receipts receipts) {
        receipts.put(job.cursorId(), Map.of(TALLY, tally.stored()));
        Map<String, String> texts = new HashMap<>(newRevision());
        keys.forEach(key -> texts.put(receipt(key), landing(key, job.pass())));
        receipts.put(owner, texts);
    }

    private Map<String, String> newRevision() {
        return Map.of(REVISION, run.node().ids().get().toString());
    }

    /** There is more to check than there was, even if the destination returns to just the revision that was checked. */
    synchronized void changed() {
        checkedRevision = null;
    }

    void committed(List<LetterKey> keys, Pass pass) {
        changed();
        if (!keys.isEmpty()) {
            letters.landed(keys, pass);
            forgetLanded();
        }
    }

    /**
     * Only its receipt keeps a restored node from writing again a letter that needs none. So where that would break the
     * promise, such a receipt stays.
     */
    private void forgetLanded() {
        boolean kept = target.keepsReceipts();
        letters.forgetLanded(kept ? oldestMillis() : Long.MAX_VALUE, kept && !run.isExactlyOnce());
    }

    private long oldestMillis() {
        return run.clock().millis() - KEEP.toMillis();
    }

    /** Whether a check could find anything. */
    boolean areWorthChecking() {
        return !letters.stored().keptAfter(0, 1).isEmpty()
                || !run.store().jobs(run.id()).isEmpty()
                || (target.keepsReceipts() && (hasMoved() || !spent().isEmpty()));
    }

    private boolean hasMoved() {
        return !run.plan().address().equals(run.store().receiptsAddress(run.id()));
    }

    private List<String> spent() {
        return letters.stored().spentRecordKeys(oldestMillis(), DeadLetterList.LIMIT.letters(), SPENT_AT_A_TIME);
    }

    /** A lost letter is listed again, and is due if it was a retry that landed it. A replay that lost rows is reopened. */
    synchronized Loss check() {
        expire();
        if (!target.keepsReceipts()) {
            return Loss.NONE;
        }
        String revision = target.receipts(
                receipts -> receipts.find(owner, List.of(REVISION)).getOrDefault(REVISION, ""));
        if (revision.equals(checkedRevision)) {
            return Loss.NONE;
        }
        if (hasMoved()) {
            settleDestination(revision);
        }
        Loss loss = new Loss(checkLetters(), checkReplays());
        checkedRevision = revision;
        return loss;
    }

    /** The live flow waits for a check, and must go on when the disk is too full for the store to change. */
    private void expire() {
        try {
            forgetLanded();
            expireReplays();
            while (target.keepsReceipts() && deleteSomeSpent()) {
                LOG.debug("Deleted old receipts of {}", run.plan().name());
            }
        } catch (MillraceException e) {
            LOG.debug("Cannot forget old letters and replays", e);
        }
    }

    private void expireReplays() {
        List<Job> ended = endedReplays();
        for (int i = 0; i < ended.size(); i++) {
            Job replay = ended.get(i);
            if (i < ended.size() - MAX_ENDED_REPLAYS || Objects.requireNonNull(replay.endedMillis()) < oldestMillis()) {
                if (target.keepsReceipts() && !hasForgotten(replay)) {
                    replay.askedMillis()
                            .ifPresent(millis ->
                                    change(receipts -> receipts.put(owner, Map.of(FORGOTTEN, Long.toString(millis)))));
                }
                // In this order, or the missing cursor could be taken for a loss.
                run.store().apply(new DeleteJob(run.id(), replay.cursorId()));
                target.forget(replay.cursorId());
            }
        }
    }

    /** Replays run in turn, so one that is no later than a forgotten one has ended, whatever a restored store says. */
    boolean hasForgotten(Job replay) {
        if (!target.keepsReceipts() || replay.askedMillis().isEmpty()) {
            return false;
        }
        String latest = target.receipts(
                receipts -> receipts.find(owner, List.of(FORGOTTEN)).getOrDefault(FORGOTTEN, ""));
        return latest.matches("\\d{1,18}") && replay.askedMillis().getAsLong() <= Long.parseLong(latest);
    }

    private boolean deleteSomeSpent() {
        List<String> keys = spent();
        if (!keys.isEmpty()) {
            change(receipts -> receipts.remove(
                    owner, keys.stream().map(RecordKeys::shortened).toList()));
            run.store().apply(new ForgetSpent(run.id(), keys));
        }
        return !keys.isEmpty();
    }

    /**
     * Another address may be a new database, or the replica that took over. Only the second knows the integration, as
     * long as this is asked before the live flow has claimed its cursor.
     */
    private void settleDestination(String revision) {
        String id = run.id();
        List<IntegrationCommand> commands = new ArrayList<>();
        if (isNew(revision)) {
            commands.add(new ForgetLanded(id, Long.MAX_VALUE, DeadLetterList.LIMIT, false));
            commands.add(new WaiveReceipts(id));
            commands.add(new RebaseJobs(id));
        }
        commands.add(new SaveReceiptsAddress(id, run.plan().address()));
        run.store().apply(commands);
        if (revision.isEmpty() && !run.cursorId().equals(id)) {
            // Cursors that are shared do not say that this integration was here.
            change(receipts -> receipts.put(owner, newRevision()));
        }
    }

    /** The answer is left in the destination for a copy of this node, which may ask only after this one has written. */
    private boolean isNew(String revision) {
        String former = run.store().receiptsAddress(run.id());
        String key = "after " + RecordKeys.shortened(former);
        return target.receipts(receipts -> {
            boolean unknown =
                    revision.isEmpty() && receipts.positionsOf(run.id()).isEmpty();
            if (unknown && !former.isEmpty()) {
                receipts.put(owner, Map.of(key, "new"));
            }
            return unknown || !receipts.find(owner, List.of(key)).isEmpty();
        });
    }

    /** Reads the store first, so that a letter that lands meanwhile cannot seem to be lost. */
    private long checkLetters() {
        AtomicLong lost = new AtomicLong();
        letters.forEachPart(some -> {
            Function<LetterKey, Standing> standing = target.receipts(
                    receipts -> find(some.stream().map(Kept::key).toList(), receipts));
            letters.landed(select(some, false, standing, Set.of(Standing.LANDED_BY_REPLAY)), Pass.REPLAY);
            letters.landed(select(some, false, standing, Set.of(Standing.LANDED_BY_RETRY)), Pass.RETRY);
            List<LetterKey> gone = select(some, true, standing, Set.of(Standing.WRITABLE, Standing.WITHOUT_RECEIPT));
            letters.lost(gone);
            lost.addAndGet(gone.size());
        });
        return lost.get();
    }

    private static List<LetterKey> select(
            List<Kept> some, boolean landed, Function<LetterKey, Standing> standing, Set<Standing> wanted) {
        return some.stream()
                .filter(kept -> kept.landed() == landed && wanted.contains(standing.apply(kept.key())))
                .map(Kept::key)
                .toList();
    }

    private int checkReplays() {
        int lost = 0;
        for (Job replay : endedReplays()) {
            if (target.receipts(receipts -> tallyOf(replay, receipts)).read()
                    < replay.latest().tally().read()) {
                run.store().apply(new ReopenJob(run.id(), replay.cursorId()));
                lost++;
            }
        }
        return lost;
    }

    private List<Job> endedReplays() {
        return run.store().jobs(run.id()).stream().filter(job -> !job.isOpen()).toList();
    }

    private void change(Consumer<Receipts> work) {
        target.receipts(receipts -> {
            work.accept(receipts);
            return receipts;
        });
    }
}
