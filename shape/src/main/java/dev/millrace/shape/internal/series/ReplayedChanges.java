package dev.millrace.shape.internal.series;

import dev.millrace.core.internal.record.SeriesSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The rule of {@code on_change} for a replay, which must pass nothing that the live flow left out, but begins without knowing
 * what that had last passed. So it leaves out a series until it meets a record that is sure to have passed: the first of
 * all, or one that is more than twice the deadband, or a heartbeat, from the one before it. From there it follows the live rule.
 */
final class ReplayedChanges implements ChangeFilter.Judge {
    private final SeriesState state;
    private final SeriesHome live;
    private final SeriesSettings.OnChange rules;
    private final SeriesSettings.OnChange beyondDoubt;

    /** Spares asking again, since that offset only rises. */
    private final Map<String, Long> lastLate = new HashMap<>();

    /**
     * Where a series stands.
     *
     * @param offset if it is sure, that at which the live flow began the series, unless that is past; otherwise the point's
     * @param point the last that passed if it is sure; otherwise the last of all
     */
    private record Track(boolean sure, long offset, SeriesPoint point) {
        static Track parse(String text) {
            String[] parts = text.split(" ", 3);
            return new Track(Boolean.parseBoolean(parts[0]), Long.parseLong(parts[1]), SeriesPoint.parse(parts[2]));
        }
    }

    ReplayedChanges(SeriesState state, SeriesHome live, SeriesSettings.OnChange rules) {
        this.state = state;
        this.live = live;
        this.rules = rules;
        this.beyondDoubt = new SeriesSettings.OnChange(rules.deadband().add(rules.deadband()), rules.heartbeat());
    }

    @Override
    public boolean passes(String name, SeriesPoint point, long offset) {
        String text = state.get(name);
        if (text == null) {
            LiveChanges.Memory known = ofLiveFlow(name);
            return (known == null || offset == known.first())
                    ? follow(name, true, LiveChanges.NOWHERE, point)
                    : follow(name, offset < known.first(), Math.max(offset, known.first()), point);
        }
        Track track = Track.parse(text);
        if (!track.sure()) {
            boolean sure = point.isNewsAfter(track.point(), beyondDoubt) && isInOrderFrom(name, track.offset());
            return follow(name, sure, sure ? LiveChanges.NOWHERE : offset, point);
        }
        if (track.offset() != LiveChanges.NOWHERE && offset >= track.offset()) {
            return follow(name, true, LiveChanges.NOWHERE, point);
        }
        return point.isBefore(track.point())
                || (point.isNewsAfter(track.point(), rules) && follow(name, true, track.offset(), point));
    }

    private boolean follow(String name, boolean sure, long offset, SeriesPoint point) {
        state.put(name, sure + " " + offset + " " + point.stored());
        return sure;
    }

    /** A record that came late says nothing of the last that passed. */
    private boolean isInOrderFrom(String name, long offset) {
        if (lastLate.getOrDefault(name, LiveChanges.NOWHERE) < offset) {
            LiveChanges.Memory known = ofLiveFlow(name);
            lastLate.put(name, known == null ? LiveChanges.NOWHERE : known.late());
        }
        return lastLate.getOrDefault(name, LiveChanges.NOWHERE) < offset;
    }

    private LiveChanges.@Nullable Memory ofLiveFlow(String name) {
        String text = live.find(List.of(name)).get(name);
        return text == null ? null : LiveChanges.Memory.parse(text);
    }
}
