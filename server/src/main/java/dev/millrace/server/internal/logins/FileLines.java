package dev.millrace.server.internal.logins;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.settings.InvalidFieldException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ObjIntConsumer;

/** Reads one of Mosquitto's files, and reports all of its faulty lines together. */
final class FileLines {
    private static final int MAX_SHOWN = 20;

    private FileLines() {}

    /** Gives the reader each line that is neither blank nor a comment, without the space around it, and its number. */
    static void read(String field, String title, String text, ObjIntConsumer<String> reader) {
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

    static String about(String title, int number, String remark) {
        return title + ", line " + number + ": " + remark + ".";
    }
}
