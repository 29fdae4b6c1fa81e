package dev.millrace.server.internal.relay;

import io.netty.util.concurrent.EventExecutor;
import java.io.ByteArrayOutputStream;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Feeds an end one piece at a time. What comes meanwhile is joined into one piece, and the caller bounds it. */
final class PieceQueue {
    /** How long an end has to take its last bytes. */
    private static final int LINGER_SECONDS = 30;

    private final RelayEnd end;
    private final EventExecutor loop;
    private final IntConsumer taken;
    private @Nullable ByteArrayOutputStream waiting;
    private @Nullable Runnable afterwards;
    private boolean writing;
    private boolean closing;

    /** @param taken is told the length of each piece that is done */
    PieceQueue(RelayEnd end, EventExecutor loop, IntConsumer taken) {
        this.end = end;
        this.loop = loop;
        this.taken = taken;
    }

    RelayEnd end() {
        return end;
    }

    boolean isIdle() {
        return !writing;
    }

    void add(byte[] piece) {
        if (closing || piece.length == 0) {
            return;
        }
        if (writing) {
            waiting = waiting == null ? new ByteArrayOutputStream(piece.length) : waiting;
            waiting.writeBytes(piece);
        } else {
            write(piece);
        }
    }

    private void write(byte[] piece) {
        int length = piece.length;
        writing = true;
        end.write(piece, () -> written(length));
    }

    private void written(int length) {
        ByteArrayOutputStream next = waiting;
        Runnable last = afterwards;
        waiting = null;
        writing = false;
        if (next != null) {
            write(next.toByteArray());
        } else if (last != null) {
            afterwards = null;
            last.run();
        }
        taken.accept(length);
    }

    /** Takes a step once everything has been written, in place of any earlier step that still waits. */
    void then(Runnable step) {
        if (writing) {
            afterwards = step;
        } else {
            step.run();
        }
    }

    /** Closes the end once it has everything, or has had its time. */
    void close() {
        if (closing) {
            return;
        }
        closing = true;
        if (writing) {
            Future<?> deadline = loop.schedule(end::close, LINGER_SECONDS, TimeUnit.SECONDS);
            afterwards = () -> {
                deadline.cancel(false);
                end.close();
            };
        } else {
            end.close();
        }
    }
}
