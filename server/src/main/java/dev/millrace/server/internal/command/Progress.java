package dev.millrace.server.internal.command;

import java.io.PrintWriter;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Help.Ansi;

/** One task's bar, which is redrawn in place on a terminal. It appears with the first figure that it is given. */
public final class Progress implements AutoCloseable {
    public static final long UNKNOWN = -1;

    private static final int COLUMNS = 79;
    private static final int REDRAW_MILLIS = 200;
    private static final int NEW_LINE_MILLIS = 5000;

    private final String task;
    private final Kind kind;
    private final PrintWriter err;
    private final boolean terminal = Ansi.AUTO.enabled();
    private @Nullable ProgressBar bar;
    private String drawn = "";

    public enum Kind {
        /** The last bar stays. In a pipe or a log it is a line every few seconds. */
        BYTES,
        /** The bar is erased at the end, to make way for a summary. A pipe or a log gets nothing. */
        MESSAGES
    }

    public Progress(String task, Kind kind, PrintWriter err) {
        this.task = task;
        this.kind = kind;
        this.err = err;
    }

    /** The total may change from call to call, or be {@link #UNKNOWN}. */
    public void show(long done, long total) {
        if (!terminal && kind == Kind.MESSAGES) {
            return;
        }
        if (bar == null) {
            bar = build(total);
        }
        bar.stepTo(done).maxHint(total);
    }

    private ProgressBar build(long total) {
        ProgressBarBuilder builder = new ProgressBarBuilder()
                .setTaskName(task)
                .setInitialMax(total)
                .setStyle(ProgressBarStyle.ASCII)
                .setUpdateIntervalMillis(terminal ? REDRAW_MILLIS : NEW_LINE_MILLIS)
                .setConsumer(new DelegatingProgressBarConsumer(this::draw, COLUMNS));
        if (kind == Kind.MESSAGES) {
            return builder.hideEta().build();
        }
        boolean large = total > 100 << 20;
        return builder.setUnit(large ? " MiB" : " KiB", large ? 1 << 20 : 1 << 10)
                .build();
    }

    private synchronized void draw(String line) {
        if (!line.equals(drawn)) {
            drawn = line;
            err.print(terminal ? "\r" + line : line + "\n");
            err.flush();
        }
    }

    @Override
    public void close() {
        if (bar == null) {
            return;
        }
        bar.close();
        if (kind == Kind.MESSAGES) {
            draw(" ".repeat(COLUMNS) + "\r");
        } else if (terminal) {
            err.println();
        }
    }
}
