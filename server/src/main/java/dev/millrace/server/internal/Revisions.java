package dev.millrace.server.internal;

import dev.millrace.core.internal.ConflictException;
import dev.millrace.core.internal.Sha256;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Keeps a stale form from undoing another's edit. A revision is a digest of the content. */
public final class Revisions {
    private static final int DIGITS = 16;

    private Revisions() {}

    /** The parts are anything that can be written as JSON, but no secret: a digest would let it be guessed. */
    public static String of(@Nullable Object... parts) {
        return Sha256.hex(Json.MAPPER.writeValueAsString(Arrays.asList(parts))).substring(0, DIGITS);
    }

    /** An edit that names no revision is taken. */
    public static void require(@Nullable String sent, String current, String what) {
        if (sent != null && !sent.equals(current)) {
            throw new ConflictException(what + " has changed since you read it, so nothing was saved. "
                    + "Load it again, and make your change to that.");
        }
    }
}
