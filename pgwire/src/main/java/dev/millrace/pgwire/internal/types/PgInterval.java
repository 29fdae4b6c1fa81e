package dev.millrace.pgwire.internal.types;

import dev.millrace.core.internal.query.TimeText;
import java.math.BigDecimal;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An interval in the three parts that both databases keep apart. */
record PgInterval(int months, int days, long micros) {
    private static final Pattern PART = Pattern.compile("(-?\\d+) (year|month|day)|(-?)(\\d+):(\\d+):([\\d.]+)");

    /** From DuckDB's text. */
    static PgInterval parse(String text) {
        int months = 0;
        int days = 0;
        long micros = 0;
        for (Matcher part = PART.matcher(text); part.find(); ) {
            if (part.group(1) == null) {
                long minutes = Long.parseLong(part.group(4)) * 60 + Long.parseLong(part.group(5));
                micros = minutes * 60_000_000
                        + new BigDecimal(part.group(6)).movePointRight(6).longValue();
                micros = part.group(3).isEmpty() ? micros : -micros;
            } else if (part.group(2).equals("day")) {
                days = Integer.parseInt(part.group(1));
            } else {
                months += Integer.parseInt(part.group(1)) * (part.group(2).equals("year") ? 12 : 1);
            }
        }
        return new PgInterval(months, days, micros);
    }

    /** In the style that PostgreSQL names after itself, where a part after a negative one shows its plus sign. */
    String text() {
        StringBuilder out = new StringBuilder();
        int[] amounts = {months / 12, months % 12, days};
        List<String> units = List.of(" year", " mon", " day");
        String plus = "";
        for (int i = 0; i < amounts.length; i++) {
            if (amounts[i] != 0) {
                out.append(amounts[i] > 0 ? plus : "")
                        .append(amounts[i])
                        .append(units.get(i))
                        .append(amounts[i] == 1 ? " " : "s ");
                plus = amounts[i] < 0 ? "+" : "";
            }
        }
        if (micros != 0 || out.isEmpty()) {
            TimeText.clock(
                    out.append(micros < 0 ? "-" : plus),
                    Math.abs(micros / 1_000_000),
                    (int) Math.abs(micros % 1_000_000) * 1000);
        }
        return out.toString().strip();
    }
}
