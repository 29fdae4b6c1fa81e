package dev.millrace.server.internal.command;

import dev.millrace.core.internal.Printable;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;

/** Aligned columns for a terminal. No cell can break a line or move the cursor. */
public final class TextTable {
    /** A longer cell is shown whole, but does not push every other row's columns out with it. */
    private static final int MAX_PADDED_WIDTH = 100;

    private final List<List<String>> rows = new ArrayList<>();
    private final int[] widths;

    public TextTable(List<String> headings) {
        widths = new int[headings.size()];
        add(headings);
    }

    public void add(List<String> cells) {
        List<String> row = cells.stream().map(Printable::escape).toList();
        for (int i = 0; i < widths.length; i++) {
            widths[i] = Math.max(widths[i], Math.min(width(row.get(i)), MAX_PADDED_WIDTH));
        }
        rows.add(row);
    }

    public void print(PrintWriter out) {
        print(out, rows.get(0));
        List<String> rule = new ArrayList<>();
        for (int width : widths) {
            rule.add("-".repeat(width));
        }
        print(out, rule);
        rows.subList(1, rows.size()).forEach(row -> print(out, row));
    }

    private void print(PrintWriter out, List<String> row) {
        for (int i = 0; i < widths.length; i++) {
            out.print(row.get(i));
            if (i < widths.length - 1) {
                out.print(" ".repeat(Math.max(0, widths[i] - width(row.get(i))) + 2));
            }
        }
        out.println();
    }

    private static int width(String cell) {
        return cell.codePointCount(0, cell.length());
    }
}
