package dev.millrace.core.internal.tls;

import dev.millrace.core.internal.DaemonThreads;
import dev.millrace.core.internal.Printable;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A server's TLS context, rebuilt when its files change. It compares their contents, because renewal tools replace
 * files in every way there is: in place, by renaming, and by moving a symbolic link further up the path.
 */
public final class ServerTls implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ServerTls.class);
    static final int CHECK_SECONDS = 2;

    private record Contents(PemFile certificate, PemFile key, List<PemFile> clientAuthorities) {}

    private final Supplier<Contents> files;
    private final Consumer<SSLContext> onRenewal;
    private final InstantSource clock;
    private final ScheduledExecutorService watcher =
            Executors.newSingleThreadScheduledExecutor(DaemonThreads.named("millrace-certificates"));
    private volatile SSLContext context;
    private Contents inUse;
    private @Nullable String lastProblem;

    ServerTls(
            Path certFile,
            Path keyFile,
            @Nullable Path clientCaFile,
            Consumer<SSLContext> onRenewal,
            InstantSource clock) {
        this.onRenewal = onRenewal;
        this.clock = clock;
        files = () -> new Contents(
                PemFile.read(certFile),
                PemFile.read(keyFile),
                clientCaFile == null ? List.of() : List.of(PemFile.read(clientCaFile)));
        inUse = files.get();
        CertifiedKey key = new CertifiedKey(inUse.certificate(), inUse.key(), null);
        context = build(key, inUse);
        // Not refused: many devices pin the key or have no clock, and the other listeners would stay down too.
        if (key.expiry().isBefore(clock.instant())) {
            LOG.warn("The certificate in {} expired at {}. Most clients will refuse it.", certFile, key.expiry());
        } else if (key.start().isAfter(clock.instant())) {
            LOG.warn("The certificate in {} is not valid until {}. Check this machine's clock.", certFile, key.start());
        }
    }

    /**
     * Loads the files, and from then on follows them.
     *
     * @param onRenewal gets each later context, on the watching thread
     * @throws InvalidInputException if the files cannot be used now
     */
    @SuppressWarnings("FutureReturnValueIgnored") // check() reports its own failures.
    public static ServerTls watch(
            Path certFile, Path keyFile, @Nullable Path clientCaFile, Consumer<SSLContext> onRenewal) {
        ServerTls tls = new ServerTls(certFile, keyFile, clientCaFile, onRenewal, InstantSource.system());
        tls.watcher.scheduleWithFixedDelay(tls::check, CHECK_SECONDS, CHECK_SECONDS, TimeUnit.SECONDS);
        return tls;
    }

    /** The context for a connection that starts now. */
    public SSLContext context() {
        return context;
    }

    void check() {
        try {
            Contents found = files.get();
            if (!found.equals(inUse)) {
                renew(found);
            }
            lastProblem = null;
        } catch (RuntimeException e) {
            String problem = String.valueOf(e.getMessage());
            if (!problem.equals(lastProblem)) {
                LOG.warn("The previous TLS certificate stays in use: {}", Printable.escape(problem));
            }
            lastProblem = problem;
        }
    }

    private void renew(Contents found) {
        CertifiedKey key = new CertifiedKey(found.certificate(), found.key(), null);
        if (!found.certificate().equals(inUse.certificate())) {
            requireCurrent(key, found.certificate());
        }
        SSLContext renewed = build(key, found);
        onRenewal.accept(renewed);
        context = renewed;
        inUse = found;
        LOG.info("Reloaded the TLS certificate in {}, valid until {}.", found.certificate(), key.expiry());
    }

    /** One that is early is taken by the first check after its start. */
    private void requireCurrent(CertifiedKey key, PemFile file) {
        Instant now = clock.instant();
        if (key.expiry().isBefore(now)) {
            throw file.invalid("holds a certificate that expired at " + key.expiry() + ".", null);
        }
        if (key.start().isAfter(now)) {
            throw file.invalid("holds a certificate that is not valid until " + key.start() + ".", null);
        }
    }

    /** A new context resumes no earlier session, so a client authority that was removed stops counting at once. */
    private static SSLContext build(CertifiedKey key, Contents contents) {
        return Tls.context(key.keyManagers(), Tls.trustManagers(contents.clientAuthorities()));
    }

    @Override
    public void close() {
        watcher.shutdown();
    }
}
