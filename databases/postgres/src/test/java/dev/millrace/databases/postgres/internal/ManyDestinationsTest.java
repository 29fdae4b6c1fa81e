package dev.millrace.databases.postgres.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.pipeline.OutageException;
import dev.millrace.sql.internal.Entries;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.testkit.Database;
import dev.millrace.testkit.Postgres;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** More integrations than the server has connections, of which a node may take a fifth. */
@Timeout(300)
class ManyDestinationsTest {
    private static final int MANY = Integer.getInteger("millrace.destinations", 120);
    private static final int MAX_CONNECTIONS = 40;
    private static final int SHARE = MAX_CONNECTIONS / 5;
    private static final String OURS =
            "SELECT count(*) FROM pg_stat_activity WHERE application_name LIKE 'millrace%' AND datname = current_database()";

    @AutoClose
    private static Postgres postgres;

    @AutoClose
    private final Database database = postgres.createDatabase();

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<TestDestination> targets = new ArrayList<>();

    @BeforeAll
    static void start() {
        postgres = Postgres.durable("fsync=off", "max_connections=" + MAX_CONNECTIONS);
    }

    @BeforeEach
    void createTables() {
        database.execute("CREATE TABLE t (n integer); CREATE TABLE locked (n integer)");
    }

    @AfterEach
    void closeTargets() {
        threads.shutdownNow();
        targets.forEach(TestDestination::close);
    }

    private TestDestination target(String uri, Duration queryTimeout) {
        Duration wait = Duration.ofSeconds(25);
        TestDestination target = new TestDestination(
                new SqlSettings(uri, null, null, Delivery.AUTO, 5, wait, wait, wait, queryTimeout), () -> {});
        targets.add(target);
        return target;
    }

    private static void write(TestDestination target, String table, int n) {
        var sink = target.destination()
                .sink("writer " + n, target.template("INSERT INTO " + table + " VALUES (${payload})"));
        sink.claim("log");
        TestDestination.commit(sink, Entries.numbered(n, n + 1));
    }

    /** All at once, and none may fail even once. */
    private CompletableFuture<Void> writeFromEach(int count, IntFunction<String> uri) {
        CompletableFuture<?>[] writes = new CompletableFuture<?>[count];
        for (int i = 0; i < count; i++) {
            int n = i;
            TestDestination target = target(uri.apply(n), Duration.ofSeconds(25));
            writes[n] = CompletableFuture.runAsync(() -> write(target, "t", n), threads);
        }
        return CompletableFuture.allOf(writes);
    }

    private static long number(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery(sql)) {
            result.next();
            return result.getLong(1);
        }
    }

    @Test
    void allWriteAndLeaveRoomForOthers() throws SQLException {
        try (Connection watcher = database.connect()) {
            // Some cannot use each other's connections.
            var writes = writeFromEach(MANY, n -> database.uri() + "?application_name=millrace" + Math.min(n, 12));
            long most = 0;
            while (!writes.isDone()) {
                most = Math.max(most, number(watcher, OURS));
            }
            writes.join();
            // A server process may outlast its connection by a moment.
            assertThat(most).isBetween(1L, 2L * SHARE);
        }
        await().until(() -> database.number(OURS) <= SHARE);
        assertThat(database.column("SELECT n FROM t")).hasSize(MANY).doesNotHaveDuplicates();

        targets.forEach(TestDestination::close);
        await().until(() -> database.number(OURS) == 0);
    }

    @Test
    void aRoleKeepsHalfOfItsOwnLimit() {
        String role = database.name() + "_few";
        database.execute("CREATE ROLE " + role + " LOGIN PASSWORD 'few' CONNECTION LIMIT 4;"
                + " GRANT CREATE ON SCHEMA public TO " + role + "; GRANT INSERT ON t TO " + role);
        writeFromEach(30, n -> database.as(role, "few").uri()).join();
        assertThat(database.number(OURS)).isLessThanOrEqualTo(2);
        assertThat(database.number("SELECT count(*) FROM t")).isEqualTo(30);
    }

    @Test
    void allWriteThroughWhatOthersHaveLeft() throws SQLException {
        try (Postgres small = Postgres.durable("fsync=off", "max_connections=5")) {
            Database crowded = small.createDatabase();
            crowded.execute("CREATE TABLE t (n integer)");
            try (Connection one = crowded.connect();
                    Connection ignored = crowded.connect();
                    Connection alsoIgnored = crowded.connect()) {
                writeFromEach(30, n -> crowded.uri()).join();
                assertThat(number(one, "SELECT count(*) FROM t")).isEqualTo(30);
            }
        }
    }

    @Test
    void oneThatIsStuckInAllItsConnectionsLeavesSomeFree() throws SQLException {
        Duration ages = Duration.ofMinutes(10);
        TestDestination stuck = new TestDestination(
                new SqlSettings(database.uri(), null, null, Delivery.AUTO, 50, ages, ages, ages, ages), () -> {});
        targets.add(stuck);
        try (Connection holder = lock()) {
            for (int i = 0; i < MAX_CONNECTIONS; i++) {
                var unused = CompletableFuture.runAsync(() -> stuck.rows("SELECT * FROM locked"), threads);
            }
            await().until(() -> waitingForTheLock(holder) >= SHARE / 2);
            writeFromEach(10, n -> database.uri()).join();
            assertThat(waitingForTheLock(holder)).isEqualTo(SHARE / 2);
        }
    }

    @Test
    void thoseThatKeepTimingOutShareHalf() throws SQLException {
        Set<Integer> timedOut = ConcurrentHashMap.newKeySet();
        try (Connection holder = lock()) {
            for (int i = 0; i < 2 * SHARE; i++) {
                int n = -1 - i;
                TestDestination stuck = target(database.uri(), Duration.ofSeconds(1));
                threads.execute(() -> {
                    while (!threads.isShutdown()) {
                        try {
                            write(stuck, "locked", n);
                        } catch (OutageException e) {
                            timedOut.add(n);
                        }
                    }
                });
            }
            await().until(() -> timedOut.size() == 2 * SHARE);
            await().during(Duration.ofSeconds(1)).until(() -> waitingForTheLock(holder) <= SHARE / 2);
            writeFromEach(10, n -> database.uri()).join();
            threads.shutdown();
        }
    }

    private Connection lock() throws SQLException {
        Connection holder = database.connect();
        try (Statement statement = holder.createStatement()) {
            statement.execute("BEGIN; LOCK locked");
        }
        return holder;
    }

    private static long waitingForTheLock(Connection connection) throws SQLException {
        return number(connection, "SELECT count(*) FROM pg_locks WHERE relation = 'locked'::regclass AND NOT granted");
    }
}
