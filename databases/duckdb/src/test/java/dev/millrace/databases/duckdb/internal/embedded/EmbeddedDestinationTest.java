package dev.millrace.databases.duckdb.internal.embedded;

import dev.millrace.connectors.contract.internal.DestinationContract;
import dev.millrace.connectors.contract.internal.Receiver;
import dev.millrace.sql.internal.TableReceiver;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedDestinationTest extends DestinationContract {
    @TempDir
    private Path directory;

    @Override
    protected Receiver newReceiver() {
        EmbeddedDatabase database = EmbeddedDatabase.open(directory, EmbeddedSettings.DEFAULTS);
        return new TableReceiver("embedded", database, "", "rowid") {
            @Override
            public void close() {
                database.close();
            }
        };
    }
}
