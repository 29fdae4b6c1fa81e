package dev.millrace.core.internal.destination;

import dev.millrace.core.internal.FileTrees;
import dev.millrace.core.internal.MillraceException;
import java.io.IOException;
import java.nio.file.Path;

/** A part of the node: where destinations may keep files while they work on them. It is emptied at each start. */
public record WorkDirectory(Path path) {
    public static WorkDirectory emptied(Path path) {
        try {
            FileTrees.delete(path);
        } catch (IOException e) {
            throw new MillraceException("cannot empty " + path + ": " + e.getMessage(), e);
        }
        return new WorkDirectory(path);
    }
}
