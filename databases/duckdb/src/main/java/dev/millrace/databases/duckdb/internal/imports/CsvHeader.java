package dev.millrace.databases.duckdb.internal.imports;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where a CSV file's table begins, and how it is delimited. DuckDB's own sniffer would do, but that it passes over rows
 * which do not fit its guess, and takes some for comments.
 *
 * @param offset in characters
 * @param line the number of lines above it
 */
record CsvHeader(char delimiter, int offset, int line, List<String> names) {
    /** Where they fit equally well, the earlier is the less likely to be part of a value. */
    private static final String DELIMITERS = "\t;|,";

    private static final int LINES_COMPARED = 50;
    private static final Pattern VALUE = Pattern.compile("-?\\d+[.,]\\d+|\\d+[-./]\\d+[-./]\\d+.*");
    private static final Pattern EXCEL_HINT = Pattern.compile("\"?sep=([\t;|,])\"?\\R");

    /** The text must not be blank. */
    static CsvHeader find(String head) {
        Matcher hint = EXCEL_HINT.matcher(head);
        boolean hinted = hint.lookingAt();
        List<CsvHeader> best = List.of();
        long bestFit = -1;
        for (char delimiter : (hinted ? hint.group(1) : DELIMITERS).toCharArray()) {
            List<CsvHeader> lines = lines(head, hinted ? hint.end() : 0, delimiter);
            int width = usualWidth(lines);
            long fit = width < 2 || first(lines, width).names.size() < 2
                    ? 0
                    : lines.stream().filter(line -> line.names.size() == width).count();
            if (fit > bestFit) {
                best = lines;
                bestFit = fit;
            }
        }
        return bestFit == 0 ? oneColumn(head, best) : first(best, usualWidth(best));
    }

    /** Commas in its values can then only be decimal marks, or a part of text. */
    private static CsvHeader oneColumn(String head, List<CsvHeader> lines) {
        return lines.isEmpty() ? new CsvHeader(',', head.length(), 0, List.of()) : lines.get(0);
    }

    /** A title or a remark above the table fills few of its line's cells, and a header that is too short is no title. */
    private static CsvHeader first(List<CsvHeader> lines, int width) {
        long most = lines.stream()
                .filter(line -> line.names.size() == width)
                .mapToLong(CsvHeader::filled)
                .max()
                .orElse(0);
        for (int i = 0; i + 1 < lines.size(); i++) {
            CsvHeader line = lines.get(i);
            if (line.filled() > most / 2
                    || (lines.get(i + 1).names.size() == width
                            && lines.get(i + 1).holdsValues())) {
                return line;
            }
        }
        return lines.get(lines.size() - 1);
    }

    private static int usualWidth(List<CsvHeader> lines) {
        Map<Integer, Integer> counts = new TreeMap<>(Comparator.reverseOrder());
        lines.forEach(line -> counts.merge(line.names.size(), 1, Integer::sum));
        return counts.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElse(0);
    }

    /** DuckDB takes the whole file for the header, without a word, if a quote in that is out of place. */
    boolean isWellQuoted(String head) {
        String cell = "(?: *+\"(?:[^\"]++|\"\")*+\" *+|(?! *\")[^" + delimiter + "\\r\\n]*+)";
        return Pattern.compile("(?:" + cell + "[" + delimiter + "])*+" + cell + "(?:\\R|$)")
                .matcher(head)
                .region(offset, head.length())
                .lookingAt();
    }

    /** Whether it was typed with a space after each delimiter, which is then no part of a value. */
    boolean isSpaced() {
        return names.size() > 1 && names.stream().skip(1).allMatch(name -> name.startsWith(" "));
    }

    private long filled() {
        return names.stream().filter(name -> !name.isBlank()).count();
    }

    /** Whether most of its cells are filled, and one is what no column is called: a fraction or a time. */
    boolean holdsValues() {
        return filled() > Math.max(1, names.size() / 2)
                && names.stream().anyMatch(name -> VALUE.matcher(name.strip()).matches());
    }

    /** The first lines that are not empty, each as if it were the header. */
    private static List<CsvHeader> lines(String head, int from, char delimiter) {
        List<CsvHeader> lines = new ArrayList<>();
        int number = from == 0 ? 0 : 1;
        for (int at = from; at < head.length() && lines.size() < LINES_COMPARED; number++) {
            List<String> cells = new ArrayList<>();
            CsvHeader line = new CsvHeader(delimiter, at, number, cells);
            at = readLine(head, at, delimiter, cells);
            if (line.filled() > 0) {
                lines.add(line);
            }
        }
        return lines;
    }

    /** Returns where the next line starts. */
    private static int readLine(String text, int from, char delimiter, List<String> cells) {
        StringBuilder cell = new StringBuilder();
        boolean quoted = false;
        int at = from;
        while (at < text.length()) {
            char next = text.charAt(at++);
            if (next == '"' && quoted && text.startsWith("\"", at)) {
                cell.append(text.charAt(at++));
            } else if (next == '"' && (quoted || cell.toString().isBlank())) {
                quoted = !quoted;
            } else if (quoted || (next != delimiter && next != '\r' && next != '\n')) {
                cell.append(next);
            } else if (next == delimiter) {
                cells.add(cell.toString());
                cell.setLength(0);
            } else {
                at += next == '\r' && text.startsWith("\n", at) ? 1 : 0;
                break;
            }
        }
        cells.add(cell.toString());
        return at;
    }
}
