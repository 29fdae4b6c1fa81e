package dev.millrace.databases.postgres.internal;

import static java.util.Objects.requireNonNull;

import dev.millrace.databases.postgres.internal.PostgresAddress.Host;
import dev.millrace.sql.internal.database.ConnectionSource;
import dev.millrace.sql.internal.database.Timeouts;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;
import org.postgresql.ds.PGSimpleDataSource;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** Logs in at the first host that takes writes. Each host gets the whole timeout, which the driver would share out. */
record PostgresLogin(PostgresAddress address, Duration connectTimeout, Duration socketTimeout)
        implements ConnectionSource {
    static final int MIN_CONNECTIONS = 4;
    private static final int MAX_CONNECTIONS = 100;

    /** A node takes a fifth of the server's connections, so that a few nodes still leave room for people. */
    private static final int SERVER_SHARES = 5;

    private static final int MAX_CONNECT_SECONDS = 25;
    private static final String TOO_MANY_CONNECTIONS = "53300";

    /** Where the server enforces the limit of one role or one database. */
    private static final Set<String> OWN_LIMITS = Set.of("InitializeSessionUserId", "CheckMyDatabase");

    private static final Map<String, PGProperty> PASSED_ON = Map.of(
            "sslmode", PGProperty.SSL_MODE,
            "sslrootcert", PGProperty.SSL_ROOT_CERT,
            "sslcert", PGProperty.SSL_CERT,
            "sslkey", PGProperty.SSL_KEY,
            "sslpassword", PGProperty.SSL_PASSWORD,
            "sslnegotiation", PGProperty.SSL_NEGOTIATION,
            "channel_binding", PGProperty.CHANNEL_BINDING,
            "require_auth", PGProperty.REQUIRE_AUTH,
            "options", PGProperty.OPTIONS);

    /** In the catalog, -1 means no limit. */
    private static final String ABOUT_THE_SERVER = """
            SELECT current_setting('transaction_read_only')::boolean, current_setting('max_connections')::integer,
              least((SELECT nullif(rolconnlimit, -1) FROM pg_roles WHERE rolname = session_user),
                (SELECT nullif(datconnlimit, -1) FROM pg_database WHERE datname = current_database()), 1000000)
            """;

    /** Tried first, or after a failover each new connection would wait for the host that is gone. */
    private static final Map<List<Host>, Host> LAST_USED = new ConcurrentHashMap<>();

    @Override
    public Opened open() throws SQLException {
        SQLException failure = null;
        List<Host> hosts = new ArrayList<>(address.hosts());
        Collections.rotate(hosts, -hosts.indexOf(LAST_USED.getOrDefault(address.hosts(), hosts.get(0))));
        for (Host host : hosts) {
            try {
                Opened opened = open(host);
                LAST_USED.put(address.hosts(), host);
                return opened;
            } catch (SQLException e) {
                // What a server said, such as a wrong password, tells more than a standby or a host that is down.
                failure = failure != null && serversWords(failure) != null ? failure : e;
            }
        }
        throw requireNonNull(failure);
    }

    private Opened open(Host host) throws SQLException {
        Connection connection = source(host).getConnection();
        try (Statement statement = connection.createStatement();
                ResultSet server = statement.executeQuery(ABOUT_THE_SERVER)) {
            server.next();
            boolean chooses = address.hosts().size() > 1
                    || !address.options()
                            .getOrDefault("target_session_attrs", "any")
                            .equals("any");
            if (chooses && server.getBoolean(1)) {
                throw new SQLException("no host takes writes: " + host + " is read-only", "25006");
            }
            int share = Math.max(MIN_CONNECTIONS, Math.min(MAX_CONNECTIONS, server.getInt(2) / SERVER_SHARES));
            Opened opened = new Opened(connection, share, Math.max(1, server.getInt(3) / 2));
            connection.setAutoCommit(false);
            PostgresLongErrors.shortenOn(connection);
            return opened;
        } catch (SQLException | RuntimeException e) {
            connection.close();
            throw e;
        }
    }

    private PGSimpleDataSource source(Host host) {
        Map<String, String> options = address.options();
        PGSimpleDataSource source = new PGSimpleDataSource();
        source.setServerNames(new String[] {host.name().startsWith("/") ? "localhost" : host.name()});
        source.setPortNumbers(new int[] {host.port()});
        source.setDatabaseName(address.database());
        source.setUser(address.user());
        source.setPassword(address.password());
        source.setApplicationName(options.getOrDefault(
                "application_name", options.getOrDefault("fallback_application_name", "millrace")));
        source.setConnectTimeout(connectSeconds());
        source.setLoginTimeout(connectSeconds());
        source.setSocketTimeout(Timeouts.seconds(socketTimeout));
        source.setTcpKeepAlive(true);
        // Behind a pooler, a named statement may be missing from the next transaction's server process.
        source.setPrepareThreshold(0);
        // A cached statement would keep its parameters' types after a column's type is changed.
        source.setPreparedStatementCacheQueries(0);
        // Else the message of a failed batch spells out its parameters, however long. Faults read the detail
        // themselves.
        source.setLogServerErrorDetail(false);
        source.setSslfactory(PostgresTls.class.getName());
        PASSED_ON.forEach((name, property) -> {
            if (options.containsKey(name)) {
                source.setProperty(property, options.get(name));
            }
        });
        if (host.isSocket()) {
            // The server offers no TLS there, and libpq asks for none, whatever the mode.
            source.setSslMode("disable");
            source.setProperty(PGProperty.SSL_NEGOTIATION, "postgres");
        }
        if (host.isSocket() || host.address() != null) {
            source.setSocketFactory(PostgresSockets.class.getName());
            source.setSocketFactoryArg(host.isSocket() ? host.name() + "/.s.PGSQL." + host.port() : host.address());
        }
        return source;
    }

    /** To libpq, zero or less means for ever, which nothing here waits. */
    private int connectSeconds() {
        int asked = Integer.parseInt(address.options().getOrDefault("connect_timeout", "0"));
        return asked > 0 ? Math.min(asked, MAX_CONNECT_SECONDS) : Timeouts.seconds(connectTimeout);
    }

    @Override
    public boolean isServerFull(SQLException refusal) {
        ServerErrorMessage words = serversWords(refusal);
        return words != null
                && TOO_MANY_CONNECTIONS.equals(words.getSQLState())
                && !OWN_LIMITS.contains(String.valueOf(words.getRoutine()));
    }

    private static @Nullable ServerErrorMessage serversWords(SQLException failure) {
        return failure instanceof PSQLException error ? error.getServerErrorMessage() : null;
    }
}
