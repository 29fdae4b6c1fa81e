package dev.millrace.cluster.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.millrace.core.internal.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The latest term in which this member has voted, led or followed. Ratis's own file is not enough: a write that fails on a
 * full disk leaves it empty or stale, and its renaming is never synced. The mark is the name of an empty file beside it,
 * so it takes no room. It is raised before anything of a term is said to another member.
 */
final class TermMark {
    private static final String PREFIX = "term-";
    private static final Pattern NAME = Pattern.compile("^" + PREFIX + "(\\d{1,18})$");
    private static final Pattern TERM = Pattern.compile("(?m)^term=(\\d{1,18})$");
    private static final long NONE = -1;

    private final Path directory;
    private volatile long durable = NONE;

    private TermMark(Path directory) {
        this.directory = directory;
    }

    /**
     * Call it before Ratis opens its file. If that has fallen behind the mark, the member may have voted in the marked
     * term and cannot know for whom. So it counts as having voted for itself, and gives no other vote in that term.
     */
    static TermMark restore(ClusterFiles files, MemberIdentity identity) throws IOException {
        Path vote = files.vote(identity.clusterId());
        TermMark mark = new TermMark(files.raftState(identity.clusterId()));
        long written = termIn(vote);
        long term = Math.max(0, Math.max(written, marked(mark.directory)));
        if (written < term) {
            ClusterFiles.replace(vote, ("term=" + term + "\nvotedFor=" + identity.id() + "\n").getBytes(ISO_8859_1));
        }
        mark.reach(term);
        return mark;
    }

    /** Whether the member knows in which terms it may have voted. */
    static boolean isKnown(ClusterFiles files, MemberIdentity identity) throws IOException {
        return marked(files.raftState(identity.clusterId())) != NONE
                || termIn(files.vote(identity.clusterId())) != NONE;
    }

    private static long termIn(Path vote) throws IOException {
        String text = Files.exists(vote) ? Files.readString(vote, ISO_8859_1) : "";
        return text.contains("votedFor=") ? number(TERM.matcher(text)) : NONE;
    }

    private static long marked(Path directory) throws IOException {
        return CopyReceiver.list(directory).stream()
                .mapToLong(file -> number(NAME.matcher(file.getFileName().toString())))
                .max()
                .orElse(NONE);
    }

    private static long number(Matcher matcher) {
        return matcher.find() ? Long.parseLong(matcher.group(1)) : NONE;
    }

    /** It costs nothing within a term. */
    void reach(long term) throws IOException {
        if (term > durable) {
            settle(term);
        }
    }

    /** Raises the mark if need be, and has it and Ratis's last vote survive a power cut. */
    synchronized void settle(long term) throws IOException {
        long before = marked(directory);
        if (before == NONE) {
            Files.createFile(directory.resolve(PREFIX + term));
        } else if (before < term) {
            Files.move(directory.resolve(PREFIX + before), directory.resolve(PREFIX + term), ATOMIC_MOVE);
        }
        FileTrees.sync(directory);
        durable = Math.max(before, term);
    }
}
