package dev.millrace.cluster.internal;

import dev.millrace.core.internal.DaemonThreads;
import dev.millrace.core.internal.MillraceException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLSocket;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The port at {@code cluster.address}, through which passes all that members say to each other. A connection names the
 * service that it is for, and has a thread of its own.
 */
public final class MemberPort implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(MemberPort.class);

    /** Raised by a release that an older member could not understand. */
    private static final int PROTOCOL = 1;

    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(1);
    private static final Duration GREETING_TIMEOUT = Duration.ofSeconds(5);

    private static final int SWEEP_MILLIS = 250;

    /** Connections that have not yet shown the key. Members need a handful. */
    private static final int MAX_STRANGERS = 64;

    /** Serves one connection, which is closed when it returns. */
    public interface Service {
        void serve(String caller, MemberLink link) throws IOException;
    }

    private final ClusterSettings settings;
    private final ClusterKey key;
    private final ServerSocket server;
    private final Map<String, Service> services = new ConcurrentHashMap<>();
    private final Set<MemberLink> links = ConcurrentHashMap.newKeySet();
    private final Map<MemberLink, String> served = new ConcurrentHashMap<>();
    private final Semaphore strangers = new Semaphore(MAX_STRANGERS);
    private final Thread acceptor;

    private MemberPort(ClusterSettings settings, ClusterKey key, ServerSocket server) {
        this.settings = settings;
        this.key = key;
        this.server = server;
        this.acceptor = DaemonThreads.start("millrace-member-port", this::accept);
    }

    public static MemberPort open(ClusterSettings settings) {
        ClusterKey key = ClusterKey.read(settings.keyFile());
        InetSocketAddress address = ClusterSettings.resolve(settings.address());
        String cannot = "Cannot listen on " + settings.address() + ": ";
        if (address.isUnresolved()) {
            throw new MillraceException(cannot + "the host name is unknown. Change cluster.address.");
        }
        try {
            return new MemberPort(settings, key, new ServerSocket(address.getPort(), 0, address.getAddress()));
        } catch (IOException e) {
            throw new MillraceException(cannot + e.getMessage() + ". Change cluster.address.", e);
        }
    }

    public ClusterSettings settings() {
        return settings;
    }

    public ClusterKey key() {
        return key;
    }

    /** Replaces any service of that name, and closes its connections. Reads on its connections have no timeout until it sets one. */
    public void serve(String name, Service service) {
        services.put(name, service);
        served.forEach((link, by) -> {
            if (by.equals(name)) {
                link.close();
            }
        });
    }

    /** Blocks for a few seconds at most. Reads on the link have no timeout until the caller sets one. */
    public MemberLink connect(String member, String service) throws IOException {
        Socket plain = new Socket();
        try {
            plain.connect(ClusterSettings.resolve(route(member)), (int) CONNECT_TIMEOUT.toMillis());
            MemberLink link = secure(plain, true);
            try {
                link.out().writeInt(PROTOCOL);
                link.out().writeUTF(settings.address());
                link.out().writeUTF(member);
                link.out().writeUTF(service);
                link.out().flush();
                String refusal = link.in().readUTF();
                if (!refusal.isEmpty()) {
                    throw new IOException(refusal);
                }
                link.cancelDeadline();
                return link;
            } catch (IOException e) {
                link.close();
                throw link.isOverdue() ? new IOException("it does not answer", e) : e;
            }
        } catch (IOException e) {
            plain.close();
            throw e instanceof SSLHandshakeException && e.getCause() instanceof GeneralSecurityException
                    ? new IOException("it has another cluster.key_file", e)
                    : e;
        }
    }

    /** Tests put a proxy between two members with {@code -Dmillrace.cluster.via.FROM_PORT.TO_PORT=HOST:PORT}. */
    private String route(String member) {
        return System.getProperty("millrace.cluster.via." + port(settings.address()) + "." + port(member), member);
    }

    private static String port(String address) {
        return address.substring(address.lastIndexOf(':') + 1);
    }

    private MemberLink secure(Socket plain, boolean asClient) throws IOException {
        plain.setTcpNoDelay(true);
        plain.setKeepAlive(true);
        SSLSocket secured =
                (SSLSocket) key.context().getSocketFactory().createSocket(plain, null, plain.getPort(), true);
        secured.setUseClientMode(asClient);
        secured.setNeedClientAuth(true);
        secured.setEnabledProtocols(new String[] {"TLSv1.3"});
        MemberLink link = new MemberLink(plain, secured, closed -> {
            links.remove(closed);
            served.remove(closed);
        });
        link.closeAfter(GREETING_TIMEOUT);
        links.add(link);
        if (server.isClosed()) {
            link.close();
        }
        return link;
    }

    private void accept() {
        while (!server.isClosed()) {
            links.stream().filter(MemberLink::isOverdue).forEach(MemberLink::close);
            try {
                server.setSoTimeout(SWEEP_MILLIS);
                Socket plain = server.accept();
                if (strangers.tryAcquire()) {
                    DaemonThreads.start("millrace-member-link", () -> answer(plain));
                } else {
                    plain.close();
                }
            } catch (IOException e) {
                // It is time to sweep, or the port is closed, or the process is out of file descriptors for now.
                LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
            }
        }
    }

    private void answer(Socket plain) {
        boolean stranger = true;
        try (plain;
                MemberLink link = secure(plain, false)) {
            int protocol = link.in().readInt();
            stranger = false;
            strangers.release();
            String caller = link.in().readUTF();
            String wanted = link.in().readUTF();
            String name = link.in().readUTF();
            served.put(link, name);
            Service service = services.get(name);
            String refusal = "";
            if (protocol != PROTOCOL) {
                refusal = "it runs a release of Millrace that cannot work with this one";
            } else if (!wanted.equals(settings.address())) {
                refusal = "it calls itself " + settings.address();
            } else if (service == null) {
                refusal = "it is still starting";
            }
            link.out().writeUTF(refusal);
            link.out().flush();
            if (service != null && refusal.isEmpty()) {
                link.cancelDeadline();
                service.serve(caller, link);
            }
        } catch (IOException e) {
            LOG.debug("The connection from {} to the member port has ended", plain.getRemoteSocketAddress(), e);
        } finally {
            if (stranger) {
                strangers.release();
            }
        }
    }

    @Override
    public void close() throws IOException {
        server.close();
        links.forEach(MemberLink::close);
        // The port is free only once no thread waits on it.
        Waits.join(acceptor);
    }
}
