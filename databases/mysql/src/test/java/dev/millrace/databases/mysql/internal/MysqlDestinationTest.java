package dev.millrace.databases.mysql.internal;

import dev.millrace.connectors.contract.internal.DestinationContract;
import dev.millrace.connectors.contract.internal.Receiver;
import dev.millrace.sql.internal.TableReceiver;
import dev.millrace.testkit.MariaDb;
import dev.millrace.testkit.Ports;

class MysqlDestinationTest extends DestinationContract {
    @Override
    protected String uriAt(int port) {
        return "mysql://me:" + PASSWORD + "@" + Ports.HOST + ":" + port + "/db";
    }

    @Override
    protected Receiver newReceiver() {
        MariaDb server = MariaDb.shared();
        return new TableReceiver(server.uri(server.createDatabase()), null, ", place serial", "place") {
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
