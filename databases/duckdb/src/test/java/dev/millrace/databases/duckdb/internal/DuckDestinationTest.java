package dev.millrace.databases.duckdb.internal;

import dev.millrace.connectors.contract.internal.DestinationContract;
import dev.millrace.connectors.contract.internal.Receiver;
import dev.millrace.sql.internal.TableReceiver;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;

class DuckDestinationTest extends DestinationContract {
    @TempDir
    private Path directory;

    @Override
    protected Receiver newReceiver() {
        return new TableReceiver("duckdb:///" + directory.resolve("numbers.db"), null, "", "rowid");
    }
}
