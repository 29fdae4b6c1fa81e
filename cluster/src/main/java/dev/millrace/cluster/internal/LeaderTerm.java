package dev.millrace.cluster.internal;

import dev.millrace.cluster.internal.EntryPart.PartKind;
import dev.millrace.core.internal.DaemonThreads;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.log.internal.Checkpoint;
import dev.millrace.log.internal.LeaderLog;
import dev.millrace.log.internal.Log;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns what a leader writes into Raft entries. Whatever gathers while one group write is being committed is the next.
 * No entry is sent twice: the first that fails ends the term, so what is committed is always a prefix of what was written.
 */
final class LeaderTerm implements Leadership, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(LeaderTerm.class);

    /** The longest that a record waits when nobody asks for a sync, and how often a waiter looks for the term's end. */
    private static final int SLICE_MILLIS = 50;

    /** Without records, the others hear this often that the holds have moved. */
    private static final long HOLDS_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final long term;
    private final LeaderLog log;
    private final Wakeup wakeup;
    private final RaftNode raft;
    private final RaftTransport transport;
    private final CommandQueue commands;
    private final BooleanSupplier hasRoom;
    private final Lock proposing = new ReentrantLock(true);
    private final Thread sender;
    private volatile boolean finishing;

    // The sender's.
    private @Nullable Checkpoint checkpoint;
    private ByteString checkpointRest = ByteString.EMPTY;
    private long heldAsSent = -1;
    private long sentNanos = System.nanoTime();

    LeaderTerm(
            long term,
            LeaderLog log,
            Wakeup wakeup,
            RaftNode raft,
            RaftTransport transport,
            CommandQueue commands,
            BooleanSupplier hasRoom) {
        this.term = term;
        this.log = log;
        this.wakeup = wakeup;
        this.raft = raft;
        this.transport = transport;
        this.commands = commands;
        this.hasRoom = hasRoom;
        this.sender = DaemonThreads.start("millrace-replicator", this::send);
    }

    long term() {
        return term;
    }

    @Override
    public Log log() {
        return log;
    }

    boolean hasEnded() {
        return log.failure() != null;
    }

    /** See {@link LeaderLog#retire}. */
    void retire() {
        log.retire();
    }

    void end() {
        log.endTerm(MemberStateMachine.DEPOSED);
    }

    private void send() {
        try {
            while (!hasEnded()) {
                boolean last = finishing;
                boolean records = sendRecords();
                if (!sendCheckpointPart() && !records) {
                    if (last) {
                        return;
                    }
                    wakeup.await(SLICE_MILLIS);
                }
            }
        } catch (NotLeadingException e) {
            LOG.debug("Term {} has ended", term, e);
        } catch (RuntimeException | Error e) {
            LOG.error("This member cannot replicate its log, so it lets another lead", e);
            end();
        }
    }

    private boolean sendRecords() {
        long from = log.taken();
        long to = log.nextBoundary(EntryPart.MAX_BYTES / 2);
        long held = log.held();
        if (from == to && (held == heldAsSent || System.nanoTime() - sentNanos < HOLDS_NANOS)) {
            return false;
        }
        do {
            long start = log.taken();
            long end = Math.min(to, start + EntryPart.MAX_BYTES);
            ByteString bytes = UnsafeByteOperations.unsafeWrap(log.take(end));
            commit(new EntryPart(PartKind.RECORDS, term, start == from, end == to, from, held, bytes));
        } while (log.taken() < to);
        heldAsSent = held;
        sentNanos = System.nanoTime();
        return true;
    }

    /** One part between two group writes, so that a large state does not hold up acknowledgements. */
    private boolean sendCheckpointPart() {
        boolean first = checkpoint == null;
        Checkpoint current = first ? log.takeCheckpoint() : checkpoint;
        if (current == null) {
            return false;
        }
        while (checkpointRest.size() < EntryPart.MAX_BYTES && current.state().hasNext()) {
            checkpointRest = checkpointRest.concat(
                    UnsafeByteOperations.unsafeWrap(current.state().next()));
        }
        ByteString bytes = checkpointRest.substring(0, Math.min(checkpointRest.size(), EntryPart.MAX_BYTES));
        checkpointRest = checkpointRest.substring(bytes.size());
        boolean last = checkpointRest.isEmpty() && !current.state().hasNext();
        checkpoint = last ? null : current;
        commit(new EntryPart(PartKind.CHECKPOINT, term, first, last, current.offset(), current.oldestNeeded(), bytes));
        return true;
    }

    @Override
    public void propose(byte[] command) {
        if (command.length > MAX_COMMAND_BYTES) {
            throw new InvalidInputException(
                    "A change of " + command.length + " bytes is over the limit of 512 MiB for a cluster.");
        }
        long end = log.end();
        log.requestSync();
        uninterruptibly(() -> log.awaitSynced(end, Duration.ofMillis(SLICE_MILLIS)));
        long index = commitInParts(UnsafeByteOperations.unsafeWrap(command));
        transport.announceCommit();
        uninterruptibly(() -> commands.awaitApplied(index, SLICE_MILLIS));
    }

    private long commitInParts(ByteString command) {
        proposing.lock();
        try {
            for (int start = 0; ; start += EntryPart.MAX_BYTES) {
                int end = Math.min(command.size(), start + EntryPart.MAX_BYTES);
                boolean last = end == command.size();
                long index = commit(
                        new EntryPart(PartKind.COMMAND, term, start == 0, last, 0, 0, command.substring(start, end)));
                if (last) {
                    return index;
                }
            }
        } finally {
            proposing.unlock();
        }
    }

    private long commit(EntryPart part) {
        while (!hasRoom.getAsBoolean()) {
            requireLeading();
            uninterruptibly(() -> {
                Thread.sleep(SLICE_MILLIS);
                return true;
            });
        }
        requireLeading();
        CompletableFuture<Long> index = raft.append(part);
        uninterruptibly(() -> {
            try {
                index.get(SLICE_MILLIS, TimeUnit.MILLISECONDS);
            } catch (ExecutionException e) {
                LOG.debug("An entry of term {} failed", term, e);
                end();
            } catch (TimeoutException e) {
                return false;
            }
            return true;
        });
        // Also after a success: in a later term, the entry was committed but had no effect.
        requireLeading();
        return index.join();
    }

    private interface ShortWait {
        boolean isOver() throws InterruptedException;
    }

    /** Once an entry is on its way, only the term's end may leave its fate unknown to the caller. */
    private void uninterruptibly(ShortWait wait) {
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    if (wait.isOver()) {
                        return;
                    }
                } catch (InterruptedException e) {
                    interrupted = true;
                }
                requireLeading();
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void requireLeading() {
        if (hasEnded()) {
            throw new NotLeadingException(MemberStateMachine.DEPOSED + " Try again.");
        }
    }

    /** Gives the last records and the last checkpoint a moment to be committed, which shortens the next one's start. */
    @Override
    public void close() {
        finishing = true;
        wakeup.signal();
        try {
            sender.join(1000);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        log.close();
        Waits.join(sender);
    }
}
