package dev.millrace.pgwire.internal;

import static dev.millrace.pgwire.internal.TestedPort.SHARED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.EOFException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What drivers seldom send, message by message. Replies are written as their types' letters. */
class ExtendedProtocolTest {
    private static final String BIND = "\0\0\0\0\0\0\0\0";
    private static final String ALL_ROWS = "\0\0\0\0\0";
    private static final String TWO_ROWS = "\0\0\0\0\2";

    @Test
    void anErrorSkipsEverythingUpToTheSync() throws Exception {
        try (RawClient client = new RawClient(SHARED)) {
            client.send('P', "\0FROM nothing\0\0\0").send('B', BIND).send('E', ALL_ROWS);
            client.send('P', "\0SELECT 1\0\0\0")
                    .send('B', BIND)
                    .send('E', ALL_ROWS)
                    .send('S', "");
            client.send('P', "\0SELECT 1\0\0\0")
                    .send('B', BIND)
                    .send('D', "P\0")
                    .send('E', ALL_ROWS)
                    .send('S', "");
            assertThat(client.until('Z')).isEqualTo("12(42P01)Z");
            assertThat(client.until('Z')).isEqualTo("12TDCZ");
        }
    }

    @Test
    void aPortalIsSuspendedAtItsLimitAndEndsWithTheSync() throws Exception {
        try (RawClient client = new RawClient(SHARED)) {
            client.send('P', "\0FROM range(3)\0\0\0")
                    .send('B', BIND)
                    .send('E', TWO_ROWS)
                    .send('H', "");
            assertThat(client.until('s')).isEqualTo("12DDs");
            client.send('E', TWO_ROWS)
                    .send('E', TWO_ROWS)
                    .send('S', "")
                    .send('E', TWO_ROWS)
                    .send('S', "");
            assertThat(client.until('Z') + client.until('Z')).isEqualTo("DCCZ(34000)Z");
        }
    }

    @Test
    void aMessageWithBadFieldsIsAnErrorAndTheSessionGoesOn() throws Exception {
        try (RawClient client = new RawClient(SHARED)) {
            client.send('Q', "SELECT '\377'\0")
                    .send('B', "cut")
                    .send('S', "")
                    .send('Q', "SELECT 'open\0")
                    .send('Q', ";\0");
            assertThat(client.until('I')).isEqualTo("(22021)Z(08P01)Z(42601)ZI");
        }
    }

    @ParameterizedTest
    @CsvSource({"Q, 2147483647, 54000", "Q, 3, 08P01", "?, 4, 08P01"})
    void aBadHeaderEndsTheSessionBeforeItsBodyIsRead(char type, int length, String state) throws Exception {
        try (RawClient client = new RawClient(SHARED)) {
            client.out.write(type);
            client.out.writeInt(length);
            assertThat(client.until('E')).isEqualTo("(" + state + ")");
            assertThatThrownBy(() -> client.until('Z')).isInstanceOf(EOFException.class);
        }
    }

    @Test
    void clientsThatStopReadingHoldNoTurnAndKeepNothingOnceGone() throws Exception {
        try (TestedPort port = new TestedPort(null, PgPort.PATIENCE)) {
            List<RawClient> stalled = new ArrayList<>();
            // One more than there are turns, each with far more than the sockets' buffers hold.
            for (int i = 0; i < 5; i++) {
                stalled.add(new RawClient(port).send('Q', "SELECT '" + "x".repeat(4000) + "' FROM range(4000)\0"));
                assertThat(stalled.get(i).until('T')).isEqualTo("T");
            }
            assertThat(port.spools.used()).isGreaterThan(5 * 16_000_000);
            assertThat(stalled.get(0).until('Z')).isEqualTo("D".repeat(4000) + "CZ");
            for (RawClient client : stalled) {
                client.close();
            }
            await().atMost(Duration.ofMinutes(1)).until(() -> port.spools.used() == 0);
        }
    }
}
