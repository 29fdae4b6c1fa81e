package dev.millrace.databases.mysql.internal;

import dev.millrace.sql.internal.database.Fault;
import dev.millrace.sql.internal.database.Pool;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.SharedConnections;
import dev.millrace.sql.internal.database.SqlDatabase;
import dev.millrace.sql.internal.database.Timeouts;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** One database on a MySQL or MariaDB server. */
final class MysqlDatabase implements SqlDatabase {
    private static final Duration IDLE = Duration.ofSeconds(30);

    /** By host and port, since a server's limit holds for all its users and databases together. */
    private static final Map<String, SharedConnections> SERVERS = new ConcurrentHashMap<>();

    private final MysqlLogin login;
    private final Pool pool;

    MysqlDatabase(MysqlAddress address, int poolSize, Timeouts timeouts) {
        this.login = new MysqlLogin(address, timeouts);
        SharedConnections shared = SERVERS.computeIfAbsent(
                address.server(), server -> new SharedConnections(MysqlLogin.MIN_CONNECTIONS, IDLE));
        this.pool = new Pool(shared, login, poolSize, timeouts);
    }

    @Override
    public Session session() throws SQLException {
        return new MysqlSession(pool.borrow(), login);
    }

    @Override
    public Session sessionForCheck() throws SQLException {
        return new MysqlSession(pool.borrowNew(), login);
    }

    @Override
    public Fault fault(SQLException failure) {
        return MysqlFaults.of(failure, login.address());
    }

    @Override
    public void close() {
        pool.close();
    }
}
