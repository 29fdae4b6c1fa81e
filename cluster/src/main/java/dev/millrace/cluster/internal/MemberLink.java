package dev.millrace.cluster.internal;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.function.Consumer;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;

/** One connection between two members, under mutual TLS. One thread may read while another writes. */
public final class MemberLink implements AutoCloseable {
    private static final int TLS_RECORD = 16 << 10;

    private final Socket plain;
    private final DataInputStream in;
    private final DataOutputStream out;
    private final Consumer<MemberLink> onClose;
    private volatile @Nullable Long deadlineNanos;

    MemberLink(Socket plain, SSLSocket secured, Consumer<MemberLink> onClose) throws IOException {
        this.plain = plain;
        this.in = new DataInputStream(new BufferedInputStream(secured.getInputStream(), TLS_RECORD));
        this.out = new DataOutputStream(new BufferedOutputStream(secured.getOutputStream(), TLS_RECORD));
        this.onClose = onClose;
    }

    public DataInputStream in() {
        return in;
    }

    /** Buffered, so flush it. */
    public DataOutputStream out() {
        return out;
    }

    /** How long a read may wait before it fails. Zero is for ever. */
    public void readTimeout(Duration timeout) throws IOException {
        plain.setSoTimeout((int) timeout.toMillis());
    }

    /** Has the link closed after this time, unless it is called again first. A write has no timeout of its own. */
    public void closeAfter(Duration time) {
        deadlineNanos = System.nanoTime() + time.toNanos();
    }

    void cancelDeadline() {
        deadlineNanos = null;
    }

    /** Whether {@link #closeAfter} has run out. */
    boolean isOverdue() {
        Long deadline = deadlineNanos;
        return deadline != null && System.nanoTime() - deadline > 0;
    }

    /** From any thread. It never blocks, as TLS's own farewell could, and it fails the reads and writes that wait. */
    @Override
    public void close() {
        onClose.accept(this);
        try {
            plain.close();
        } catch (IOException e) {
            // It is closed all the same.
        }
    }
}
