package dev.millrace.server.internal.http;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.server.internal.Failures;
import io.javalin.http.ContentTooLargeResponse;
import io.javalin.http.Context;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/** Reads bodies as their bytes come, with no thread waiting, and within one allowance of memory for them all. */
public final class Uploads {
    /** This much of each body is outside the allowance, so that large ones never keep a reading out. */
    private static final int FREE_BYTES = 16 << 10;

    private final AtomicLong room;

    public Uploads(long allowance) {
        this.room = new AtomicLong(allowance);
    }

    /** The request must be asynchronous already. Its body counts against the allowance until the work is done. */
    public <T> CompletableFuture<T> read(Context request, int maxBytes, Function<byte[], CompletableFuture<T>> work) {
        if (request.req().getContentLengthLong() > maxBytes) {
            throw tooLarge(maxBytes);
        }
        try {
            Upload upload = new Upload(request.req().getInputStream(), maxBytes);
            CompletableFuture<T> done =
                    upload.whole.thenCompose(work).whenComplete((result, failure) -> room.addAndGet(upload.charged));
            upload.in.setReadListener(upload);
            return done;
        } catch (IOException e) {
            throw cutShort(e);
        }
    }

    private static ContentTooLargeResponse tooLarge(int maxBytes) {
        return new ContentTooLargeResponse("The body is larger than " + maxBytes + " bytes.");
    }

    private static InvalidInputException cutShort(Throwable cause) {
        return new InvalidInputException("The body did not arrive whole: " + Failures.reason(cause), cause);
    }

    private final class Upload implements ReadListener {
        final ServletInputStream in;
        final CompletableFuture<byte[]> whole = new CompletableFuture<>();
        private final int maxBytes;
        private final List<byte[]> full = new ArrayList<>();
        private ByteBuffer filling = ByteBuffer.allocate(FREE_BYTES);
        private int size;
        long charged;

        Upload(ServletInputStream in, int maxBytes) {
            this.in = in;
            this.maxBytes = maxBytes;
        }

        @Override
        public void onDataAvailable() throws IOException {
            while (!whole.isDone() && in.isReady()) {
                int count = in.read(filling.array(), filling.position(), filling.remaining());
                if (count < 0) {
                    return;
                }
                size += count;
                filling.position(filling.position() + count);
                if (size > maxBytes) {
                    whole.completeExceptionally(tooLarge(maxBytes));
                } else if (!filling.hasRemaining()) {
                    grow();
                }
            }
        }

        private void grow() {
            charged += FREE_BYTES;
            if (room.addAndGet(-FREE_BYTES) < 0) {
                whole.completeExceptionally(
                        new MillraceException("Too many large bodies are on their way. Try again."));
                return;
            }
            full.add(filling.array());
            filling = ByteBuffer.allocate(FREE_BYTES);
        }

        @Override
        public void onAllDataRead() {
            if (!whole.isDone()) {
                ByteBuffer body = ByteBuffer.allocate(size);
                full.forEach(body::put);
                full.clear();
                whole.complete(body.put(filling.flip()).array());
            }
        }

        @Override
        public void onError(Throwable cause) {
            whole.completeExceptionally(cutShort(cause));
        }
    }
}
