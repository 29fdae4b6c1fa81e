package dev.millrace.sql.internal;

import dev.millrace.connectors.contract.internal.Receiver;
import dev.millrace.core.internal.destination.HostNode;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.sql.internal.database.NodeDatabase;
import java.util.List;
import java.util.Map;

/** A table for {@code DestinationContract}, which a template fills. It has no key that could hide a doubled row. */
public class TableReceiver implements Receiver {
    private final String uri;
    private final NodeDatabase own;
    private final String order;

    /** {@code order} is a column that rises with each insert, and {@code own} is null outside a node. */
    public TableReceiver(String uri, NodeDatabase own, String moreColumns, String order) {
        this.uri = uri;
        this.own = own;
        this.order = order;
        execute("CREATE TABLE numbers (n INTEGER CHECK (n >= 0)" + moreColumns + ")");
    }

    private <T> T transaction(SqlWriter.Task<T> task) {
        try (SqlWriter writer = SqlWriter.open("reader", SqlSettings.of(uri), () -> own)) {
            return writer.transaction(task);
        }
    }

    private void execute(String sql) {
        transaction(session -> session.update(sql));
    }

    @Override
    public String uri() {
        return uri;
    }

    @Override
    public Map<String, String> settings() {
        return Map.of("sql", "INSERT INTO numbers (n) VALUES (${payload.n})");
    }

    @Override
    public HostNode node() {
        return Receiver.super.node().with(NodeDatabase.class, () -> own);
    }

    @Override
    public List<Integer> landed() {
        return transaction(session -> session.query("SELECT n FROM numbers ORDER BY " + order, row -> row.getInt(1)));
    }

    @Override
    public Entry bad(int number) {
        return Receiver.message(number, TOPIC, "{\"n\":-1}");
    }

    @Override
    public void breakDown() {
        execute("ALTER TABLE numbers RENAME TO away");
    }

    @Override
    public void recover() {
        execute("ALTER TABLE away RENAME TO numbers");
    }
}
