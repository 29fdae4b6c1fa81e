package dev.millrace.shape.internal.series;

import dev.millrace.core.internal.record.SeriesSettings;

/** The rule of {@code on_change}, for records that come in their turn. */
record LiveChanges(SeriesState state, SeriesSettings.OnChange rules) implements ChangeFilter.Judge {
    static final long NOWHERE = -1;

    /**
     * What is kept of a series. The offsets in the log are for {@link ReplayedChanges}.
     *
     * @param first of its first record
     * @param late of the last record that was older than the one passed before it
     */
    record Memory(long first, long late, SeriesPoint passed) {
        static Memory parse(String text) {
            String[] parts = text.split(" ", 3);
            return new Memory(Long.parseLong(parts[0]), Long.parseLong(parts[1]), SeriesPoint.parse(parts[2]));
        }

        String stored() {
            return first + " " + late + " " + passed.stored();
        }
    }

    @Override
    public boolean passes(String name, SeriesPoint point, long offset) {
        String text = state.get(name);
        if (text == null) {
            state.put(name, new Memory(offset, NOWHERE, point).stored());
            return true;
        }
        Memory known = Memory.parse(text);
        if (point.isBefore(known.passed())) {
            state.put(name, new Memory(known.first(), offset, known.passed()).stored());
            return true;
        }
        boolean news = point.isNewsAfter(known.passed(), rules);
        if (news) {
            state.put(name, new Memory(known.first(), known.late(), point).stored());
        }
        return news;
    }
}
