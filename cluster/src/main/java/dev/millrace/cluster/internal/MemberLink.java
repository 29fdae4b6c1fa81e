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

/** One connection between two members, under mutual TLS. One thread may read while another writes. */
public final class MemberLink implements AutoCloseable {
    private static final int TLS_RECORD = 16 << 10;

    private final Socket plain;
    private final DataInputStream in;
    private final DataOutputStream out;
    private final Consumer<MemberLink> onClose;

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
