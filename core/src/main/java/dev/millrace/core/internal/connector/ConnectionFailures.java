package dev.millrace.core.internal.connector;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.Printable;
import java.io.EOFException;
import java.io.IOException;
import java.net.UnknownHostException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.UnresolvedAddressException;
import java.security.cert.CertificateExpiredException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Puts a client library's exceptions into our own words. */
public final class ConnectionFailures {
    private static final int MAX_CAUSES = 10;
    private static final String UNKNOWN_HOST = "the host name is unknown";
    private static final String SILENT = "it does not answer";
    private static final String CLOSED = "the other side closed the connection";

    private record Wording(Pattern theirs, String ours) {
        Wording(String theirs, String ours) {
            this(Pattern.compile(theirs, Pattern.CASE_INSENSITIVE), ours);
        }
    }

    /** The JDK, Netty and the C library have no types that tell these apart. Netty may give only Linux's errno. */
    private static final List<Wording> WORDINGS = List.of(
            new Wording(
                    "connection refused|error\\(-111\\)",
                    "the connection was refused, so nothing listens at that port"),
            new Wording(
                    "no route to host|(network|host) is unreachable|error\\(-1(01|13)\\)",
                    "the network has no route to it"),
            new Wording("connection reset|broken pipe|error\\(-(32|104)\\)", CLOSED),
            new Wording("^(connect(ion)?|read) timed out|error\\(-110\\)", "the connection timed out"),
            new Wording("unable to find valid certification path", "no trusted authority signed its certificate"),
            new Wording("no subject alternative|no name matching", "its certificate is for another host name"),
            new Wording("not an SSL/TLS record|unrecognized SSL message", "it does not speak TLS at that port"));

    private ConnectionFailures() {}

    /** Says what failed, and why. Keeps an interrupt pending. */
    public static MillraceException of(String what, Throwable failure) {
        if (failure instanceof InterruptedException) {
            Thread.currentThread().interrupt();
        }
        String reason = ofTheNetwork(failure).orElseGet(() -> innermostWords(failure));
        return new MillraceException(Printable.escape(what + ": " + reason), failure);
    }

    /** Why the connection failed, if the network or TLS is to blame and not what the server said. */
    public static Optional<String> ofTheNetwork(Throwable failure) {
        return causes(failure)
                .map(ConnectionFailures::recognize)
                .flatMap(Optional::stream)
                .findFirst();
    }

    private static Optional<String> recognize(Throwable cause) {
        if (cause instanceof UnknownHostException || cause instanceof UnresolvedAddressException) {
            return Optional.of(UNKNOWN_HOST);
        }
        if (cause instanceof CertificateExpiredException) {
            return Optional.of("its certificate has expired");
        }
        String message = cause.getMessage();
        if (message == null) {
            return Optional.of(CLOSED)
                    .filter(any -> cause instanceof EOFException || cause instanceof ClosedChannelException);
        }
        return WORDINGS.stream()
                .filter(wording -> cause instanceof IOException
                        && wording.theirs().matcher(message).find())
                .map(Wording::ours)
                .findFirst();
    }

    private static String innermostWords(Throwable failure) {
        return causes(failure)
                .map(cause ->
                        cause.getMessage() == null && cause instanceof TimeoutException ? SILENT : cause.getMessage())
                .filter(Objects::nonNull)
                .reduce((outer, inner) -> inner)
                .orElse(failure.getClass().getSimpleName());
    }

    private static Stream<Throwable> causes(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(MAX_CAUSES);
    }
}
