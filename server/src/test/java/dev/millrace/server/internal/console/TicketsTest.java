package dev.millrace.server.internal.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.token.Lifetime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TicketsTest {
    private final Lifetime issuer = new Lifetime();
    private Instant now = Instant.EPOCH;
    private final Tickets<String> tickets = new Tickets<>(Duration.ofSeconds(30), () -> now);

    @Test
    void aTicketLapsesWithTime() {
        String early = tickets.issue("early", issuer);
        now = now.plusSeconds(1);
        String late = tickets.issue("late", issuer);
        now = now.plusSeconds(29);

        assertThat(tickets.redeem(early)).isEmpty();
        assertThat(tickets.redeem(late)).contains("late");
    }

    @Test
    void aTicketLapsesWithItsIssuer() {
        String ticket = tickets.issue("mine", issuer);

        issuer.end();

        assertThat(tickets.redeem(ticket)).isEmpty();
    }

    @Test
    void pastTheLimitTheOldestLapses() {
        List<String> issued = IntStream.rangeClosed(0, Tickets.MAX_OUTSTANDING)
                .mapToObj(i -> tickets.issue("n" + i, issuer))
                .toList();

        assertThat(tickets.redeem(issued.get(0))).isEmpty();
        assertThat(tickets.redeem(issued.get(1))).contains("n1");
    }
}
