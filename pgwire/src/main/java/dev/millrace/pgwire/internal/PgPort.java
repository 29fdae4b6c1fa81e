package dev.millrace.pgwire.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.Sha256;
import dev.millrace.core.internal.query.QueryEngine;
import dev.millrace.core.internal.query.SpoolSpace;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.core.internal.tls.ServerTls;
import dev.millrace.core.internal.token.AccessToken;
import dev.millrace.core.internal.token.ScramVerifier;
import dev.millrace.core.internal.token.TokenDirectory;
import dev.millrace.pgwire.internal.session.PgSettings;
import dev.millrace.pgwire.internal.session.PortServices;
import dev.millrace.pgwire.internal.wire.ClientMessageDecoder;
import dev.millrace.pgwire.internal.wire.SharedMemory;
import dev.millrace.pgwire.internal.wire.SqlState;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Listens for PostgreSQL's clients, on an event loop of its own, so that the broker's never waits for them. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing follows from a close that fails.
public final class PgPort implements AutoCloseable {
    /** How long rows are kept for a client that does not read them. */
    public static final Duration PATIENCE = Duration.ofMinutes(10);

    /** Above the hundred connections that Grafana opens at the most. */
    private static final int MAX_SESSIONS = 128;

    private static final int MAX_LOGINS = 256;
    private static final Duration LOGIN_TIME = Duration.ofSeconds(30);
    private static final int SALT_BYTES = 16;

    private final SecureRandom random = new SecureRandom();
    private final String decoySecret = nonce();
    private final ScramVerifier decoy = ScramVerifier.of(decoySecret, new byte[SALT_BYTES]);
    private final EventLoopGroup loop = new MultiThreadIoEventLoopGroup(
            1, new DefaultThreadFactory("millrace-postgres", true), NioIoHandler.newFactory());
    private final TokenDirectory tokens;
    private final PortServices services;
    private final @Nullable ServerTls tls;
    private final Duration patience;
    private final Channel listener;

    /** Oldest first. This and the two below belong to the event loop. */
    private final Set<Channel> loggingIn = new LinkedHashSet<>();

    private final Map<Integer, PgConnection> sessions = new HashMap<>();
    private int lastProcessId;

    /** With TLS, no client logs in without it. */
    public PgPort(
            InetSocketAddress address,
            @Nullable ServerTls tls,
            TokenDirectory tokens,
            QueryEngine engine,
            SpoolSpace spools,
            Duration patience) {
        this.tls = tls;
        this.tokens = tokens;
        this.services = new PortServices(engine, spools, new SharedMemory());
        this.patience = patience;
        ChannelFuture bound = new ServerBootstrap()
                .group(loop)
                .channel(NioServerSocketChannel.class)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        accept(channel);
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        listener = bound.channel();
        if (!bound.isSuccess()) {
            loop.shutdownGracefully(0, 0, TimeUnit.SECONDS);
            throw new MillraceException(
                    "Cannot listen on " + Units.show(address) + " ("
                            + bound.cause().getMessage()
                            + "). Change embedded.listen_addr, or stop what holds that port.",
                    bound.cause());
        }
    }

    public InetSocketAddress address() {
        return (InetSocketAddress) listener.localAddress();
    }

    /** The oldest login gives way to a new one, so connections that say nothing cannot keep others out. */
    private void accept(Channel channel) {
        if (loggingIn.size() >= MAX_LOGINS) {
            loggingIn.iterator().next().close();
        }
        loggingIn.add(channel);
        Future<?> deadline = channel.eventLoop()
                .schedule(
                        () -> {
                            if (loggingIn.contains(channel)) {
                                channel.close();
                            }
                        },
                        LOGIN_TIME.toSeconds(),
                        TimeUnit.SECONDS);
        channel.closeFuture().addListener(closed -> {
            loggingIn.remove(channel);
            deadline.cancel(false);
        });
        ClientMessageDecoder decoder = new ClientMessageDecoder(services.memory());
        channel.pipeline().addLast(decoder, new PgLogin(this, decoder));
    }

    PgConnection admit(Channel channel, AccessToken token, PgSettings settings) {
        if (sessions.size() >= MAX_SESSIONS) {
            throw SqlState.TOO_MANY_CONNECTIONS.error("this port has at most " + MAX_SESSIONS + " sessions");
        }
        int processId = ++lastProcessId;
        PgConnection connection =
                new PgConnection(channel, token, processId, random.nextInt(), settings, services, patience);
        loggingIn.remove(channel);
        sessions.put(processId, connection);
        channel.closeFuture().addListener(closed -> sessions.remove(processId));
        return connection;
    }

    void cancel(int processId, int secret) {
        PgConnection connection = sessions.get(processId);
        if (connection != null) {
            connection.cancel(secret);
        }
    }

    TokenDirectory tokens() {
        return tokens;
    }

    @Nullable
    ServerTls tls() {
        return tls;
    }

    String nonce() {
        byte[] bytes = new byte[18];
        random.nextBytes(bytes);
        return Base64.getEncoder().encodeToString(bytes);
    }

    /** A name that is no token's gets a steady salt too, and fails only where a wrong password would. */
    ScramVerifier decoyFor(String user) {
        byte[] salt = Arrays.copyOf(Sha256.of((decoySecret + user).getBytes(UTF_8)), SALT_BYTES);
        return new ScramVerifier(
                decoy.iterations(), Base64.getEncoder().encodeToString(salt), decoy.storedKey(), decoy.serverKey());
    }

    /** Closes every connection, which ends its query. */
    @Override
    public void close() {
        loop.shutdownGracefully(0, 5, TimeUnit.SECONDS).awaitUninterruptibly();
    }
}
