package dev.millrace.databases.postgres.internal;

import dev.millrace.connectors.contract.internal.DestinationContract;
import dev.millrace.connectors.contract.internal.Receiver;
import dev.millrace.sql.internal.TableReceiver;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.Postgres;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

class PostgresDestinationTest extends DestinationContract {
    private static Postgres server;

    @BeforeAll
    static void start() {
        server = Postgres.durable();
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @Override
    protected String uriAt(int port) {
        return "postgres://me:" + PASSWORD + "@" + Ports.HOST + ":" + port + "/db";
    }

    @Override
    protected Receiver newReceiver() {
        return new TableReceiver(server.createDatabase().uri(), null, ", place bigserial", "place") {
            @Override
            public void breakDown() {
                server.crash();
            }

            @Override
            public void recover() {
                server.start();
            }
        };
    }
}
