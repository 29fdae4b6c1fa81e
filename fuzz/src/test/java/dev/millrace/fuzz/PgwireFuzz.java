package dev.millrace.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.query.PreparedQuery;
import dev.millrace.core.internal.query.ResultColumn;
import dev.millrace.core.internal.query.ResultHandler;
import dev.millrace.core.internal.query.SpoolSpace;
import dev.millrace.core.internal.query.ValueType;
import dev.millrace.pgwire.internal.session.PgSession;
import dev.millrace.pgwire.internal.session.PgSettings;
import dev.millrace.pgwire.internal.session.PortServices;
import dev.millrace.pgwire.internal.wire.ClientMessage;
import dev.millrace.pgwire.internal.wire.ClientMessageDecoder;
import dev.millrace.pgwire.internal.wire.PgError;
import dev.millrace.pgwire.internal.wire.SharedMemory;
import dev.millrace.pgwire.internal.wire.SqlState;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Any bytes from a client that has logged in are the same messages however they are cut up. The session answers each in
 * whole messages, without a fault of its own, and keeps nothing once it is closed.
 */
final class PgwireFuzz {
    private static final List<ResultColumn> COLUMNS =
            List.of(new ResultColumn("n", new ValueType("BIGINT", ValueType.Kind.BIGINT, false, 0, 0)));

    /** Stands in for the database, which is not what is fuzzed: every query counts to three. */
    private static final class Counting implements PreparedQuery {
        @Override
        public List<ValueType> parameters() {
            return List.of(COLUMNS.get(0).type());
        }

        @Override
        public List<ResultColumn> describe() {
            return COLUMNS;
        }

        @Override
        public boolean execute(ResultHandler handler) throws IOException {
            handler.columns(COLUMNS);
            for (long n = 1; n <= 3; n++) {
                handler.row(List.of(n));
            }
            return false;
        }

        @Override
        public void cancel() {}
    }

    private PgwireFuzz() {}

    static void accept(byte[] input) {
        try {
            assertThat(converse(input, 1)).isEqualTo(converse(input, Math.max(1, input.length)));
            decode(input, new ClientMessageDecoder(new SharedMemory()), input.length);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static List<ClientMessage> decode(byte[] input, ClientMessageDecoder decoder, int step) {
        EmbeddedChannel channel = new EmbeddedChannel(decoder);
        try {
            for (int from = 0; from < input.length; from += step) {
                channel.writeInbound(Unpooled.copiedBuffer(input, from, Math.min(step, input.length - from)));
            }
        } catch (PgError refusal) {
            // The messages before it stand.
        }
        channel.finish();
        return channel.inboundMessages().stream().map(ClientMessage.class::cast).toList();
    }

    private static byte[] converse(byte[] input, int step) throws IOException {
        SpoolSpace spools = new SpoolSpace(Path.of("target"), 0);
        SharedMemory memory = new SharedMemory();
        ClientMessageDecoder decoder = new ClientMessageDecoder(memory);
        decoder.loggedIn();
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        PortServices services = new PortServices((sql, context) -> new Counting(), spools, memory);
        try (PgSession session = new PgSession("fuzz", 1, new PgSettings("fuzz", Map.of()), services, out)) {
            for (ClientMessage message : decode(input, decoder, step)) {
                session.handle(message);
                memory.giveBack(ClientMessageDecoder.charge(message.size()));
            }
        }
        assertThat(spools.used() + memory.used()).isZero();
        for (ByteBuffer replies = ByteBuffer.wrap(out.toByteArray()); replies.hasRemaining(); ) {
            byte type = replies.get();
            byte[] body = new byte[replies.getInt() - 4];
            replies.get(body);
            assertThat(type == 'E' && new String(body, UTF_8).contains("\0C" + SqlState.INTERNAL_ERROR.code()))
                    .isFalse();
        }
        return out.toByteArray();
    }
}
