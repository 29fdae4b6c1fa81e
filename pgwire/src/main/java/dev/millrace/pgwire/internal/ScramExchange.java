package dev.millrace.pgwire.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.token.ScramVerifier;
import dev.millrace.pgwire.internal.wire.SqlState;
import java.util.Base64;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The server's side of one SCRAM-SHA-256 login (RFC 5802), without channel binding. */
public final class ScramExchange {
    static final String MECHANISM = "SCRAM-SHA-256";

    /** The name in it is ignored, as PostgreSQL ignores it. A "y" says that the client could have bound the channel. */
    private static final Pattern FIRST = Pattern.compile("([ny],,)(n=[^,]*+,r=([!-+\\--~]++)(?:,.*)?)");

    private static final Pattern FINAL = Pattern.compile("(c=([^,]*+),r=([^,]*+).*),p=([A-Za-z0-9+/]{43}=)");

    private final ScramVerifier verifier;
    private final String header;
    private final String clientFirst;
    private final String nonce;

    public ScramExchange(ScramVerifier verifier, String clientFirstMessage, String serverNonce) {
        Matcher first = matching(FIRST, clientFirstMessage);
        this.verifier = verifier;
        header = first.group(1);
        clientFirst = first.group(2);
        nonce = first.group(3) + serverNonce;
    }

    public String challenge() {
        return "r=" + nonce + ",s=" + verifier.salt() + ",i=" + verifier.iterations();
    }

    /** The server's last message, if the client has proved that it knows the secret. */
    public Optional<String> conclude(String clientFinalMessage) {
        Matcher last = matching(FINAL, clientFinalMessage);
        String exchange = clientFirst + "," + challenge() + "," + last.group(1);
        boolean proved = last.group(2).equals(Base64.getEncoder().encodeToString(header.getBytes(UTF_8)))
                && last.group(3).equals(nonce)
                && verifier.accepts(exchange, Base64.getDecoder().decode(last.group(4)));
        return proved ? Optional.of("v=" + verifier.serverSignature(exchange)) : Optional.empty();
    }

    private static Matcher matching(Pattern pattern, String message) {
        Matcher matcher = pattern.matcher(message);
        if (!matcher.matches()) {
            throw SqlState.PROTOCOL_VIOLATION.error(
                    "this is not a message of " + MECHANISM + " without channel binding");
        }
        return matcher;
    }
}
