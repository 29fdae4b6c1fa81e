package dev.millrace.server.internal;

import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Objects;

/** Puts the JDK's exceptions into words. */
public final class Failures {
    private Failures() {}

    /** Why it failed at bottom. The message of a file system's exception is often no more than the path. */
    public static String reason(Throwable failure) {
        Throwable cause = failure;
        while (cause.getCause() != null) {
            cause = cause.getCause();
        }
        if (cause instanceof AccessDeniedException) {
            return "permission denied";
        }
        if (cause instanceof NoSuchFileException) {
            return "no such file or directory";
        }
        if (cause instanceof FileAlreadyExistsException) {
            return "a file is in the way";
        }
        String message = cause instanceof FileSystemException file ? file.getReason() : cause.getMessage();
        return Objects.requireNonNullElse(message, cause.getClass().getSimpleName());
    }

    /** For a file that could not be decoded. The decoder's exception does not say where. */
    public static String notUtf8(Path file, byte[] bytes) {
        String text = new String(bytes, StandardCharsets.UTF_8);
        long line = text.substring(0, text.indexOf('\uFFFD') + 1).lines().count();
        return file + ", line " + line + ": This is not UTF-8. Save the file in that encoding.";
    }
}
