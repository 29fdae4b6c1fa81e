package dev.millrace.databases.postgres.internal;

import dev.millrace.sql.internal.database.Fault;
import dev.millrace.sql.internal.database.Lease;
import dev.millrace.sql.internal.database.Pool;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.SharedConnections;
import dev.millrace.sql.internal.database.SqlDatabase;
import dev.millrace.sql.internal.database.Timeouts;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** A PostgreSQL server, directly or behind a pooler. */
final class PostgresDatabase implements SqlDatabase {
    private static final Duration IDLE = Duration.ofSeconds(30);

    /** By their hosts, since a server's limit holds for all its roles and databases together. */
    private static final Map<Set<String>, SharedConnections> SERVERS = new ConcurrentHashMap<>();

    private final PostgresAddress address;
    private final Timeouts timeouts;
    private final Pool pool;

    PostgresDatabase(PostgresAddress address, int poolSize, Timeouts timeouts) {
        this.address = address;
        this.timeouts = timeouts;
        SharedConnections shared = SERVERS.computeIfAbsent(
                address.hosts().stream().map(PostgresAddress.Host::toString).collect(Collectors.toSet()),
                hosts -> new SharedConnections(PostgresLogin.MIN_CONNECTIONS, IDLE));
        this.pool =
                new Pool(shared, new PostgresLogin(address, timeouts.connect(), timeouts.socket()), poolSize, timeouts);
    }

    @Override
    public Session session() throws SQLException {
        return session(pool.borrow());
    }

    @Override
    public Session sessionForCheck() throws SQLException {
        return session(pool.borrowNew());
    }

    private Session session(Lease lease) {
        return new PostgresSession(lease, timeouts, address.options().get("currentSchema"));
    }

    @Override
    public Fault fault(SQLException failure) {
        return PostgresFaults.of(failure, address);
    }

    @Override
    public void close() {
        pool.close();
    }
}
