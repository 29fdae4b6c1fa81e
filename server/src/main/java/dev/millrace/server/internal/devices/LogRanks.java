package dev.millrace.server.internal.devices;

import dev.millrace.broker.internal.feed.LogFeed;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.EntryPosition;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.Source;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.devices.internal.Readings;
import dev.millrace.devices.internal.format.Incoming;
import dev.millrace.sql.internal.history.MissingReadings;
import dev.millrace.sql.internal.history.ReadingRanks;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Ranks readings by counting them from the start of the log, so a rank is the same after an interruption and wherever a
 * replay begins. Equal readings can lie any distance apart, so the counts are kept in a temporary table of SQLite, whose
 * file has no name and ends with its connection.
 */
final class LogRanks implements ReadingRanks {
    private static final int ENTRIES_AT_A_TIME = 500;

    private final Supplier<LogFeed> wholeLog;
    private final Function<Message, List<@Nullable Object[]>> rowsOf;
    private @Nullable Pass pass;

    LogRanks(Supplier<LogFeed> wholeLog, Function<Message, List<@Nullable Object[]>> rowsOf) {
        this.wholeLog = wholeLog;
        this.rowsOf = rowsOf;
    }

    @Override
    public List<Ranked> of(DataRecord record) {
        if (!(record.entry() instanceof Message message)) {
            return List.of();
        }
        boolean counted = false;
        try {
            if (pass == null || pass.reached >= EntryPosition.offsetOf(message)) {
                close();
                pass = new Pass();
            }
            List<Ranked> ranked = pass.goOnTo(message);
            counted = true;
            return ranked;
        } catch (SQLException e) {
            throw new MillraceException("cannot count readings in a temporary file: " + e.getMessage(), e);
        } finally {
            if (!counted) {
                close();
            }
        }
    }

    @Override
    public void close() {
        Pass last = pass;
        pass = null;
        if (last != null) {
            last.close();
        }
    }

    /** Once through the log. */
    private final class Pass {
        private final Connection counts = DriverManager.getConnection("jdbc:sqlite::memory:");
        private final Deque<Entry> ahead = new ArrayDeque<>();
        private final PreparedStatement count;
        private final LogFeed feed;
        private final Source source;
        private long reached = -1;

        Pass() throws SQLException {
            try (Statement statement = counts.createStatement()) {
                statement.execute("PRAGMA temp_store = FILE");
                // The time comes first, so that the pages in use are few.
                statement.execute(
                        "CREATE TEMP TABLE met (time, high, low, n, PRIMARY KEY (time, high, low)) WITHOUT ROWID");
            }
            counts.setAutoCommit(false);
            count = counts.prepareStatement(
                    "INSERT INTO met VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET n = n + 1 RETURNING n");
            feed = wholeLog.get();
            source = feed.openCuttingPayloadsAt(Incoming.MAX_PAYLOAD_BYTES + 1);
            source.resume(partition -> null);
        }

        List<Ranked> goOnTo(Message wanted) throws SQLException {
            reached = EntryPosition.offsetOf(wanted);
            while (hasNext() && EntryPosition.offsetOf(ahead.getFirst()) <= reached) {
                if (ahead.removeFirst() instanceof Message earlier
                        && EntryPosition.offsetOf(earlier) < reached
                        && (earlier.time() >= wanted.time() || Readings.haveTheirOwnTime(earlier))) {
                    rank(earlier);
                }
            }
            return rank(wanted);
        }

        private boolean hasNext() {
            while (ahead.isEmpty()) {
                Batch batch = source.poll(ENTRIES_AT_A_TIME, Duration.ZERO);
                if (batch.isEmpty()) {
                    return false;
                }
                ahead.addAll(batch.entries());
                source.acknowledge(batch);
            }
            return true;
        }

        private List<Ranked> rank(Message message) throws SQLException {
            List<Ranked> ranked = new ArrayList<>();
            for (@Nullable Object[] row : rowsOf.apply(message)) {
                UUID key = MissingReadings.key(row);
                count.setLong(1, ((Instant) Objects.requireNonNull(row[0])).toEpochMilli());
                count.setLong(2, key.getMostSignificantBits());
                count.setLong(3, key.getLeastSignificantBits());
                try (ResultSet result = count.executeQuery()) {
                    result.next();
                    ranked.add(new Ranked(row, result.getInt(1)));
                }
            }
            return ranked;
        }

        void close() {
            try (feed;
                    source) {
                counts.close();
            } catch (SQLException e) {
                throw new MillraceException("cannot close a temporary file: " + e.getMessage(), e);
            }
        }
    }
}
