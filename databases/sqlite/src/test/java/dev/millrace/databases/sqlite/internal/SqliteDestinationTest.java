package dev.millrace.databases.sqlite.internal;

import dev.millrace.connectors.contract.internal.DestinationContract;
import dev.millrace.connectors.contract.internal.Receiver;
import dev.millrace.sql.internal.TableReceiver;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;

class SqliteDestinationTest extends DestinationContract {
    @TempDir
    private Path directory;

    @Override
    protected Receiver newReceiver() {
        return new TableReceiver("sqlite:///" + directory.resolve("numbers.db"), null, "", "rowid");
    }
}
