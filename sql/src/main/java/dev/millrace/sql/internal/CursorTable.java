package dev.millrace.sql.internal;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.pipeline.Cursors;
import dev.millrace.core.internal.pipeline.Cursors.Branch;
import dev.millrace.core.internal.pipeline.Cursors.Stored;
import dev.millrace.core.internal.pipeline.OutageException;
import dev.millrace.core.internal.pipeline.PausedException;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.schema.SqlType;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One writer's view of {@code millrace_cursors}: the partitions it has claimed, and where it left each. */
final class CursorTable {
    static final TableName NAME = TableName.of("millrace_cursors");
    static final long FORMAT = 1;

    private static final String KEY = " WHERE pipeline = ? AND source_partition = ?";

    /** Stands for a partition that was claimed, but in which nothing is committed. */
    private static final String NO_POSITION = "";

    private final String pipeline;
    private final Map<String, Claim> claims = new HashMap<>();

    /** The row's name is the partition's, unless that has branched. */
    private record Claim(String row, long token, String position) {}

    CursorTable(String pipeline) {
        this.pipeline = pipeline;
    }

    /** Why this role cannot keep cursors here, with the SQL that would let it. */
    static Optional<String> obstacle(Session session) throws SQLException {
        Optional<String> lack = session.lacksRights(NAME);
        if (lack.isEmpty()) {
            return session.lacksTransactions(NAME);
        }
        return Optional.of(lack.get() + ". For exactly-once delivery, have an administrator run: "
                + session.grant(NAME, definitions(session)));
    }

    private static String definitions(Session session) {
        String key = session.dialect().keyTypeName();
        return " (pipeline " + key + " NOT NULL, source_partition " + key + " NOT NULL, source_position "
                + session.dialect().typeName(SqlType.TEXT) + " NOT NULL,"
                + " token bigint NOT NULL, format integer NOT NULL, PRIMARY KEY (pipeline, source_partition))";
    }

    static void create(Session session) throws SQLException {
        session.lock(NAME.name());
        if (!session.exists(NAME)) {
            session.update("CREATE TABLE IF NOT EXISTS " + session.sql(NAME) + definitions(session));
        }
    }

    /** Waits for a commit that holds the row, so the position is final even if that commit's answer was lost. */
    @Nullable
    String claim(Session session, String partition) throws SQLException {
        Stored row = take(session, partition);
        claims.put(
                partition, new Claim(partition, row.token(), Objects.requireNonNullElse(row.position(), NO_POSITION)));
        return row.position();
    }

    /** See {@link Cursors#claimBranch}. It holds up no commit to another branch, and waits for none. */
    String claimBranch(Session session, String partition, Function<List<Stored>, Branch> choice) throws SQLException {
        session.lock(NAME.name() + " " + pipeline);
        while (true) {
            List<Stored> branches = read(session, " WHERE pipeline = ? ORDER BY source_partition", pipeline).stream()
                    .filter(row -> row.name().equals(partition) || row.name().startsWith(partition + "/"))
                    .toList();
            Branch chosen = choice.apply(branches);
            Stored row = take(session, chosen.name());
            // Else a commit moved it after it was read, perhaps into another branch. It is locked now, and stays.
            if (branches.stream()
                    .filter(seen -> seen.name().equals(row.name()))
                    .allMatch(seen -> Objects.equals(seen.position(), row.position()))) {
                if (!chosen.position().equals(row.position())) {
                    session.update(move(session), chosen.position(), pipeline, row.name());
                }
                claims.put(partition, new Claim(row.name(), row.token(), chosen.position()));
                return chosen.position();
            }
        }
    }

    private Stored take(Session session, String name) throws SQLException {
        String table = session.sql(NAME);
        session.update(
                session.dialect().unlessPresent("INSERT INTO " + table + " VALUES (?, ?, ?, 0, ?)", "pipeline"),
                pipeline,
                name,
                NO_POSITION,
                FORMAT);
        session.update("UPDATE " + table + " SET token = token + 1" + KEY, pipeline, name);
        return read(session, KEY, pipeline, name).get(0);
    }

    private static List<Stored> read(Session session, String condition, Object... arguments) throws SQLException {
        return session.query(
                "SELECT source_partition, source_position, token, format FROM " + session.sql(NAME) + condition,
                row -> {
                    if (row.getLong(4) > FORMAT) {
                        throw new PausedException(NAME.name() + " was written by a newer Millrace; upgrade this one");
                    }
                    String position = row.getString(2);
                    return new Stored(row.getString(1), position.equals(NO_POSITION) ? null : position, row.getLong(3));
                },
                arguments);
    }

    private static String move(Session session) {
        return "UPDATE " + session.sql(NAME) + " SET source_position = ?" + KEY;
    }

    /** Moves the cursors, unless another writer has claimed one or the database has lost a commit. */
    void advance(Session session, Map<String, String> positions) throws SQLException {
        // In one order, so that two writers cannot deadlock.
        for (Map.Entry<String, String> next : new TreeMap<>(positions).entrySet()) {
            Claim claim = claims.get(next.getKey());
            if (claim == null) {
                throw new IllegalStateException("the source did not claim the partition " + quote(next.getKey()));
            }
            long moved = session.update(
                    move(session) + " AND token = ? AND source_position = ?",
                    next.getValue(),
                    pipeline,
                    claim.row(),
                    claim.token(),
                    claim.position());
            if (moved == 0) {
                throw new OutageException(
                        "the cursor of " + quote(next.getKey()) + " is not as this writer left it: another has taken"
                                + " over, or the database went back in time",
                        null,
                        false,
                        null);
            }
        }
    }

    /** The transaction that advanced to these positions has committed. */
    void committed(Map<String, String> positions) {
        positions.forEach((partition, position) ->
                claims.computeIfPresent(partition, (key, claim) -> new Claim(claim.row(), claim.token(), position)));
    }

    static void forget(Session session, String pipeline) throws SQLException {
        if (session.exists(NAME)) {
            session.update("DELETE FROM " + session.sql(NAME) + " WHERE pipeline = ?", pipeline);
        }
    }
}
