package dev.millrace.broker.internal.listener;

import dev.millrace.broker.internal.access.ClientCertificate;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.tls.Tls;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.AttributeKey;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Server-side TLS that keeps the client's certificate, and reports a failed handshake once and in plain words. */
@SuppressWarnings("FutureReturnValueIgnored") // A write that fails closes the channel, and closing cannot fail.
final class TlsHandler extends SslHandler {
    static final AttributeKey<ClientCertificate> CERTIFICATE = AttributeKey.valueOf(TlsHandler.class, "certificate");

    private static final byte HANDSHAKE_RECORD = 0x16;

    private boolean heard;
    private boolean reported;

    /** The handshake's cryptography runs on {@code handshakes}, so that it does not hold up other connections. */
    TlsHandler(
            SSLContext context,
            boolean needsClientCertificate,
            Predicate<List<X509Certificate>> revoked,
            Executor handshakes) {
        super(context.createSSLEngine(), handshakes);
        engine().setUseClientMode(false);
        engine().setNeedClientAuth(needsClientCertificate);
        engine().setEnabledProtocols(Tls.PROTOCOLS.toArray(String[]::new));
        // The deadline for CONNECT covers the handshake.
        setHandshakeTimeoutMillis(0);
        if (needsClientCertificate) {
            handshakeFuture().addListener(handshake -> {
                if (handshake.isSuccess()) {
                    List<X509Certificate> chain = Stream.of(
                                    engine().getSession().getPeerCertificates())
                            .map(X509Certificate.class::cast)
                            .toList();
                    handshakeFuture()
                            .getNow()
                            .attr(CERTIFICATE)
                            .set(ClientCertificate.of(chain.get(0), () -> revoked.test(chain)));
                }
            });
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) throws Exception {
        ByteBuf bytes = (ByteBuf) message;
        if (!heard && bytes.isReadable()) {
            heard = true;
            if (bytes.getByte(bytes.readerIndex()) != HANDSHAKE_RECORD) {
                bytes.release();
                report(context, "the client sent plaintext to a TLS port. Turn on TLS in the client.", null);
                return;
            }
        }
        super.channelRead(context, bytes);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) throws Exception {
        if (heard && !handshakeFuture().isSuccess()) {
            reportFailure(context, cause);
        } else {
            super.exceptionCaught(context, cause);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) throws Exception {
        // One that never sent a byte was a port check.
        if (heard && !handshakeFuture().isSuccess()) {
            reportFailure(context, null);
        }
        super.channelInactive(context);
    }

    private void reportFailure(ChannelHandlerContext context, @Nullable Throwable caught) {
        Throwable failure =
                handshakeFuture().cause() == null ? caught : handshakeFuture().cause();
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof SSLException) {
                report(context, explain(cause), cause);
                return;
            }
        }
        report(context, "the connection closed halfway. The client may not trust this server's certificate.", failure);
    }

    private static String explain(Throwable cause) {
        String words = Printable.escape(String.valueOf(cause.getMessage()));
        if (cause.getCause() instanceof CertificateException) {
            return "the client's certificate is out of date, or no accepted authority signed it (" + words + ").";
        }
        if (words.matches("(?i).*empty (client )?cert.*")) {
            return "the client showed no certificate from an accepted authority.";
        }
        if (words.matches(".*Received fatal alert: .*(unknown_ca|certificate).*")) {
            return "the client does not accept this server's certificate (" + words + ").";
        }
        return words;
    }

    private void report(ChannelHandlerContext context, String reason, @Nullable Throwable cause) {
        if (!reported) {
            reported = true;
            context.fireExceptionCaught(new MillraceException("The TLS handshake failed: " + reason, cause));
            context.close();
        }
    }
}
