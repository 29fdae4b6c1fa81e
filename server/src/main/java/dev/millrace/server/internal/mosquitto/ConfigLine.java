package dev.millrace.server.internal.mosquitto;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.server.internal.logins.FileLines;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One line of {@code mosquitto.conf}, and what became of it. No remark repeats its value, which may be a password. */
final class ConfigLine {
    private final Path file;
    private final int number;
    private final String key;
    private final String value;
    private final Path home;
    private @Nullable String remark = "was left out, because Millrace has no such setting";

    /** @param home the main file's directory */
    ConfigLine(Path file, int number, String key, String value, Path home) {
        this.file = file;
        this.number = number;
        this.key = key;
        this.value = value;
        this.home = home;
    }

    String key() {
        return key;
    }

    /** The rest of the line. Mosquitto sees no comment at the end of a name, a password or a path. */
    String text() {
        if (value.isEmpty()) {
            throw invalid("needs a value");
        }
        return value;
    }

    /** The words up to a comment. The first is never one, since it may be the topic #. */
    List<String> words() {
        String[] words = text().split("\\s+", -1);
        return Stream.concat(Stream.of(words[0]), Stream.of(words).skip(1).takeWhile(word -> !word.startsWith("#")))
                .toList();
    }

    boolean flag() {
        return switch (words().get(0)) {
            case "true", "1" -> true;
            case "false", "0" -> false;
            default -> throw invalid("must be true or false");
        };
    }

    long number() {
        String word = words().get(0);
        if (!word.matches("-?\\d{1,18}")) {
            throw invalid("must start with a whole number");
        }
        return Long.parseLong(word);
    }

    /** Mosquitto starts from its working directory, which is unknown here, but is often that of its main file. */
    Path path() {
        try {
            Path path = Path.of(text());
            return (Files.exists(path) ? path : home.resolve(path))
                    .toAbsolutePath()
                    .normalize();
        } catch (InvalidPathException e) {
            throw invalid("is not a path");
        }
    }

    /** The text of the file that it names. */
    String contents() {
        Path path = path();
        try {
            return FileLines.textOf(path);
        } catch (InvalidInputException e) {
            throw new InvalidInputException(file + ", line " + number + ": " + e.getMessage(), e);
        }
    }

    ConfigLine carry() {
        remark = null;
        return this;
    }

    /** The remark reads on from the option's name. */
    void remark(String what) {
        remark = what;
    }

    void leaveOut(String reason) {
        remark("was left out, because " + reason);
    }

    Stream<String> note() {
        return Stream.ofNullable(remark).map(this::about);
    }

    InvalidInputException invalid(String problem) {
        return new InvalidInputException(about(problem) + "\nNothing was imported.");
    }

    private String about(String what) {
        return FileLines.about(file.toString(), number, key + " " + what);
    }
}
