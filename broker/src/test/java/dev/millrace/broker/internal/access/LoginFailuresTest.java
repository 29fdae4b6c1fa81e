package dev.millrace.broker.internal.access;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LoginFailuresTest {
    private Instant now = Instant.EPOCH;
    private final LoginFailures failures = new LoginFailures(() -> now);

    /** A label for a client. Nothing connects to it. */
    static InetAddress address(int number) {
        try {
            return InetAddress.getByAddress(
                    ByteBuffer.allocate(4).putInt(0x7f000000 + number).array());
        } catch (UnknownHostException e) {
            throw new AssertionError(e);
        }
    }

    private List<Long> secondsFor(int address, int count) {
        return Stream.generate(() -> failures.add(address(address)).toSeconds())
                .limit(count)
                .toList();
    }

    @Test
    void theDelayGrowsForOneAddressAloneAndIsForgotten() {
        assertThat(secondsFor(1, 10)).containsExactly(0L, 0L, 0L, 0L, 0L, 1L, 2L, 4L, 4L, 4L);
        assertThat(secondsFor(2, 1)).containsExactly(0L);

        now = now.plus(LoginFailures.FORGOTTEN_AFTER).plusSeconds(1);

        assertThat(secondsFor(1, 1)).containsExactly(0L);
    }

    @Test
    void theAddressThatFailedLongestAgoMakesRoom() {
        secondsFor(0, 10);
        secondsFor(1, 10);
        for (int i = 2; i <= LoginFailures.MAX_ADDRESSES; i++) {
            failures.add(address(i));
        }

        assertThat(secondsFor(1, 1)).containsExactly(4L);
        assertThat(secondsFor(0, 1)).containsExactly(0L);
    }
}
