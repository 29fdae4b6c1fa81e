package dev.millrace.server.internal.logins;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.settings.InvalidFieldException;
import dev.millrace.server.internal.Failures;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ObjIntConsumer;

/** Reads one of Mosquitto's files, and reports all of its faulty lines together. */
public final class FileLines {
    static final int MAX_FILE_BYTES = 16 << 20;

    private static final int MAX_SHOWN = 20;

    private FileLines() {}

    /** Gives the reader each line that is neither blank nor a comment, without the space around it, and its number. */
    public static void read(String field, String title, String text, ObjIntConsumer<String> reader) {
        List<String> problems = new ArrayList<>();
        int number = 0;
        for (String raw : (Iterable<String>) text.replaceFirst("^\uFEFF", "").lines()::iterator) {
            number++;
            String line = raw.strip();
            if (line.isEmpty() || line.startsWith("#")) {
                continue;
            }
            if (problems.size() == MAX_SHOWN) {
                problems.add("The rest was not read.");
                break;
            }
            try {
                reader.accept(line, number);
            } catch (InvalidInputException e) {
                problems.add(about(title, number, String.valueOf(e.getMessage())));
            }
        }
        if (!problems.isEmpty()) {
            throw new InvalidFieldException(field, String.join("\n", problems) + "\nNothing was imported.");
        }
    }

    public static String about(String title, int number, String remark) {
        return title + ", line " + number + ": " + remark + ".";
    }

    /** Counts the bytes as they come, since a pipe states no size. */
    public static String textOf(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_FILE_BYTES + 1);
            if (bytes.length > MAX_FILE_BYTES) {
                throw new InvalidInputException(file + " is larger than " + (MAX_FILE_BYTES >> 20) + " MiB.");
            }
            try {
                return StandardCharsets.UTF_8
                        .newDecoder()
                        .decode(ByteBuffer.wrap(bytes))
                        .toString();
            } catch (CharacterCodingException e) {
                throw new InvalidInputException(Failures.notUtf8(file, bytes), e);
            }
        } catch (IOException e) {
            throw new InvalidInputException("Cannot read " + file + ": " + Failures.reason(e) + ".", e);
        }
    }
}
