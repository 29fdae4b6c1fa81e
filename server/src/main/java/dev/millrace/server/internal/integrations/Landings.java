package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.destination.Receipts;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.destination.Target.Pass;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.server.internal.integrations.DeadLetterStore.Kept;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What an integration's replays and retries have landed. The destination's receipts are the truth, and {@link #check}
 * brings the control store in line with them, both ways. So a lost answer, a crash, a restored node and a database that
 * went back in time all end alike.
 *
 * <p>A receipt is never deleted. Were it, a node that is restored from an older backup could not tell that from a loss.
 */
final class Landings {
    /** How long a letter that has landed and a replay that has ended are kept, to be written again if they are lost. */
    static final Duration KEEP = Duration.ofDays(7);

    /** The key of a text that changes with every commit of a job, so that one look shows whether any was lost. */
    private static final String REVISION = "revision";

    private static final Logger LOG = LoggerFactory.getLogger(Landings.class);
    private static final int LETTERS_AT_A_TIME = 1000;

    private final String id;
    private final String owner;
    private final String destination;
    private final JobStore jobs;
    private final DeadLetterStore letters;
    private final Target target;
    private final InstantSource clock;
    private @Nullable String checkedRevision;

    /** What the destination had and has no longer. */
    record Loss(long letters, int replays) {
        static final Loss NONE = new Loss(0, 0);
    }

    /** The destination is its address, without secrets. */
    Landings(
            String id, String destination, JobStore jobs, DeadLetterStore letters, Target target, InstantSource clock) {
        this.id = id;
        this.owner = id + "/receipts";
        this.destination = destination;
        this.jobs = jobs;
        this.letters = letters;
        this.target = target;
        this.clock = clock;
    }

    /** Those of the letters that have landed, and by what. */
    Map<LetterKey, Pass> find(List<LetterKey> keys, Receipts receipts) {
        Map<String, String> found =
                receipts.find(owner, keys.stream().map(LetterKey::receipt).toList());
        Map<LetterKey, Pass> landed = new HashMap<>();
        for (LetterKey key : keys) {
            String pass = found.get(key.receipt());
            if (pass != null) {
                landed.put(key, pass.equals(Units.show(Pass.REPLAY)) ? Pass.REPLAY : Pass.RETRY);
            }
        }
        return landed;
    }

    /** Inside a job's transaction, with the letters that it lands, if any. */
    void committing(List<LetterKey> keys, Pass pass, Receipts receipts) {
        Map<String, String> texts = new HashMap<>();
        keys.forEach(key -> texts.put(key.receipt(), Units.show(pass)));
        texts.put(REVISION, UUID.randomUUID().toString());
        receipts.put(owner, texts);
    }

    /** There is more to check than there was, even if the destination returns to just the revision that was checked. */
    synchronized void changed() {
        checkedRevision = null;
    }

    void committed(List<LetterKey> keys, Pass pass, boolean haveReceipts) {
        changed();
        if (!keys.isEmpty()) {
            letters.landed(keys, pass, clock.instant());
            letters.forgetLanded(haveReceipts ? clock.millis() - KEEP.toMillis() : Long.MAX_VALUE);
        }
    }

    /** Whether a check could find anything. */
    boolean areWorthChecking() {
        return !letters.keptAfter(0, 1).isEmpty()
                || !jobs.ended().isEmpty()
                || !jobs.open().isEmpty();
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
        settleDestination(revision);
        Loss loss = new Loss(checkLetters(), checkReplays());
        checkedRevision = revision;
        return loss;
    }

    /** The live flow waits for a check, and must go on when the disk is too full for the control store to change. */
    private void expire() {
        Instant oldest = clock.instant().minus(KEEP);
        try {
            letters.forgetLanded(oldest.toEpochMilli());
            jobs.expire(oldest);
        } catch (MillraceException e) {
            LOG.debug("Cannot forget old letters and replays", e);
        }
    }

    /**
     * Another address may be a new database, or the replica that took over. Only the second knows the integration, as
     * long as this is asked before the live flow has claimed its cursor.
     */
    private void settleDestination(String revision) {
        if (!destination.equals(jobs.destination())) {
            boolean isNew = revision.isEmpty()
                    && target.receipts(receipts -> receipts.positionsOf(id).isEmpty());
            if (isNew) {
                letters.forgetLanded(Long.MAX_VALUE);
            }
            jobs.moveTo(destination, isNew);
        }
    }

    /** Reads the control store first, so that a letter that lands meanwhile cannot seem to be lost. */
    private long checkLetters() {
        long lost = 0;
        List<Kept> some = letters.keptAfter(0, LETTERS_AT_A_TIME);
        while (!some.isEmpty()) {
            List<LetterKey> keys = some.stream().map(Kept::key).toList();
            Map<LetterKey, Pass> landed = target.receipts(receipts -> find(keys, receipts));
            for (Pass pass : List.of(Pass.REPLAY, Pass.RETRY)) {
                List<LetterKey> unheardOf = some.stream()
                        .filter(kept -> !kept.landed() && landed.get(kept.key()) == pass)
                        .map(Kept::key)
                        .toList();
                letters.landed(unheardOf, pass, clock.instant());
            }
            List<LetterKey> gone = some.stream()
                    .filter(kept -> kept.landed() && !landed.containsKey(kept.key()))
                    .map(Kept::key)
                    .toList();
            letters.lost(gone);
            lost += gone.size();
            some = letters.keptAfter(keys.get(keys.size() - 1).sequence(), LETTERS_AT_A_TIME);
        }
        return lost;
    }

    private int checkReplays() {
        int lost = 0;
        for (Job replay : jobs.ended()) {
            if (target.receipts(replay::tallyIn).read()
                    < replay.latest().tally().read()) {
                jobs.reopen(replay.cursorId());
                lost++;
            }
        }
        return lost;
    }
}
