package dev.millrace.pgwire.internal.session;

import dev.millrace.core.internal.Printable;
import dev.millrace.pgwire.internal.wire.SqlState;
import java.time.ZoneId;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a time zone as PostgreSQL's clients name it, and finds the one of that meaning that DuckDB knows too. */
final class SessionZone {
    /** A bare number is hours east. With letters or minutes it is POSIX's offset, which counts west. */
    private static final Pattern OFFSET =
            Pattern.compile("(?i)(GMT|UTC|<[^>]*>)?([+-]?)(\\d{1,2})(?::(\\d\\d)|(\\.\\d{1,2}))?");

    /** The words of {@code INTERVAL '+05:30' HOUR TO MINUTE} as they are joined. It counts east. */
    private static final Pattern INTERVAL = Pattern.compile("(?i)interval([+-]?)(\\d{1,2}:\\d\\d)(?:hourtominute)?");

    /** The zone database has these, but Java does not list them. */
    private static final Map<String, String> UNLISTED =
            Map.of("EST", "Etc/GMT+5", "MST", "Etc/GMT+7", "HST", "Etc/GMT+10");

    private SessionZone() {}

    static String named(String text) {
        Matcher interval = INTERVAL.matcher(text);
        String name = interval.matches()
                ? (interval.group(1).equals("-") ? "+" : "-") + interval.group(2)
                : UNLISTED.getOrDefault(text.toUpperCase(Locale.ROOT), text);
        Matcher offset = OFFSET.matcher(name);
        Optional<String> zone = offset.matches()
                ? fixed(offset)
                : ZoneId.getAvailableZoneIds().stream()
                        .filter(name::equalsIgnoreCase)
                        .findFirst();
        return zone.orElseThrow(() -> SqlState.INVALID_PARAMETER_VALUE.error(
                Printable.quote(text) + " is not a time zone; name one such as UTC or Europe/Berlin"));
    }

    private static Optional<String> fixed(Matcher offset) {
        int minutes = Integer.parseInt(offset.group(3)) * 60;
        minutes += offset.group(4) == null ? 0 : Integer.parseInt(offset.group(4));
        minutes += offset.group(5) == null ? 0 : (int) Math.round(Double.parseDouble(offset.group(5)) * 60);
        boolean posix = offset.group(1) != null || offset.group(4) != null;
        int east = offset.group(2).equals("-") == posix ? minutes : -minutes;
        String zone = switch (east) {
            case 0 -> "UTC";
            // DuckDB has fixed zones only for whole hours. These places keep their offsets all year.
            case -570 -> "Pacific/Marquesas";
            case 270 -> "Asia/Kabul";
            case 330 -> "Asia/Kolkata";
            case 345 -> "Asia/Kathmandu";
            case 390 -> "Asia/Yangon";
            case 570 -> "Australia/Darwin";
            default -> east % 60 != 0 ? "" : "Etc/GMT" + (east > 0 ? "-" : "+") + minutes / 60;
        };
        return Optional.of(zone).filter(ZoneId.getAvailableZoneIds()::contains);
    }
}
