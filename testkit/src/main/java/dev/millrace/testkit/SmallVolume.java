package dev.millrace.testkit;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** A tmpfs as a node's data directory. It is mounted in a namespace that only that node and its commands are in. */
public final class SmallVolume implements AutoCloseable {
    private static final String MOUNT = "mount -t tmpfs -o size=\"$1\" tmpfs \"$0\"";

    private final ChildProcess holder;
    private final Path directory;

    private SmallVolume(ChildProcess holder, Path directory) {
        this.holder = holder;
        this.directory = directory;
    }

    /** For a node that is not started yet. Empty if this user may not mount a file system. */
    public static Optional<SmallVolume> under(MillraceProcess node, int mebibytes) {
        Path directory = Unchecked.get(() -> Files.createDirectories(node.dataDirectory()));
        if (inNewNamespace(MOUNT, directory, mebibytes).run().status() != 0) {
            return Optional.empty();
        }
        ChildProcess holder = inNewNamespace(MOUNT + " && echo mounted && exec sleep infinity", directory, mebibytes)
                .start();
        holder.awaitLine("mounted");
        node.under("nsenter", "--target=" + holder.pid(), "--user", "--mount", "--preserve-credentials", "--wd=.");
        return Optional.of(new SmallVolume(holder, directory));
    }

    private static Command inNewNamespace(String script, Path directory, int mebibytes) {
        // Through a shell, so that a system without unshare gives a status and not an exception.
        return Command.of("sh", "-c", "exec unshare --map-root-user --mount sh -c \"$@\"", "sh")
                .arguments(script, directory.toString(), mebibytes + "m");
    }

    /** The volume, as seen from outside its namespace. */
    public Path path() {
        return Path.of("/proc/" + holder.pid() + "/root" + directory);
    }

    @Override
    public void close() {
        holder.close();
    }
}
