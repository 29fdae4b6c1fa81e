package dev.millrace.testkit;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A certificate authority for tests. OpenSSL writes its files, so they are what users have. */
public final class Authority {
    private static final String CA = "basicConstraints=critical,CA:true";
    private static final String LEAF = "basicConstraints=CA:false";

    private final Path directory;
    private final Identity own;
    private final Path root;

    private Authority(Path directory, Identity own, Path root) {
        this.directory = directory;
        this.own = own;
        this.root = root;
    }

    public static Authority create(Path directory, String name) {
        Identity own = generate(directory, name, KeyType.EC, "-addext", CA);
        return new Authority(directory, own, own.certificate());
    }

    /** The root certificate, which is what a peer must trust. */
    public Path certificate() {
        return root;
    }

    public Authority intermediate(String name) {
        return new Authority(directory, issue(name, KeyType.EC, CA, "keyUsage=keyCertSign"), root);
    }

    /** This authority's own certificate and key. */
    public Identity identity() {
        return own;
    }

    /** Adds to this authority's revocation list, and returns its file, which is the same each time. */
    public Path revoke(Identity... revoked) {
        Path home = Objects.requireNonNull(own.key().getParent());
        Unchecked.run(() -> {
            Files.writeString(
                    home.resolve("ca.conf"), "[ca]\ndefault_ca=own\n[own]\ndatabase=index\nunique_subject=no\n");
            Files.writeString(home.resolve("index"), "", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        });
        for (Identity identity : revoked) {
            openSslCa(home, "-revoke", identity.certificate().toString());
        }
        openSslCa(home, "-gencrl", "-crldays", "30", "-out", "crl.pem");
        return home.resolve("crl.pem");
    }

    private static void openSslCa(Path home, String... arguments) {
        Command.program("openssl", "ca", "-config", "ca.conf", "-md", "sha256")
                .arguments("-cert", "certificate.pem", "-keyfile", "key.pem")
                .arguments(arguments)
                .directory(home)
                .run()
                .orFail();
    }

    /** For localhost and its two addresses. */
    public Identity server(KeyType type) {
        return server(type, "localhost", Ports.HOST, "::1");
    }

    public Identity server(KeyType type, String... names) {
        String alternatives = Stream.of(names)
                .map(name -> (name.matches("[\\d.]+|.*:.*") ? "IP:" : "DNS:") + name)
                .collect(Collectors.joining(","));
        return issue(names[0], type, LEAF, "subjectAltName=" + alternatives);
    }

    public Identity client(String commonName, KeyType type) {
        return issue(commonName, type, LEAF, "extendedKeyUsage=clientAuth");
    }

    /** Trusts this authority alone. */
    public SSLContext clientContext() {
        return Unchecked.get(() -> context(new KeyManager[0]));
    }

    /** Trusts this authority alone, and shows the certificate when asked. */
    public SSLContext clientContext(Identity identity) {
        return Unchecked.get(() -> context(identity.keyManagers()));
    }

    private SSLContext context(KeyManager[] keys) throws IOException, GeneralSecurityException {
        KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
        trusted.load(null, null);
        try (InputStream pem = Files.newInputStream(root)) {
            trusted.setCertificateEntry(
                    "root", CertificateFactory.getInstance("X.509").generateCertificate(pem));
        }
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(trusted);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys, trust.getTrustManagers(), null);
        return context;
    }

    private Identity issue(String name, KeyType type, String constraints, String extension) {
        Identity issued = generate(
                directory,
                name,
                type,
                "-CA",
                own.certificate().toString(),
                "-CAkey",
                own.key().toString(),
                "-addext",
                constraints,
                "-addext",
                extension);
        if (!own.certificate().equals(root)) {
            Unchecked.run(() -> Files.write(
                    issued.certificate(), Files.readAllBytes(own.certificate()), StandardOpenOption.APPEND));
        }
        return issued;
    }

    private static Identity generate(Path directory, String name, KeyType type, String... options) {
        Path home = Unchecked.get(() -> Files.createTempDirectory(directory.toAbsolutePath(), "identity"));
        Command.program("openssl", "req", "-x509", "-config", "/dev/null", "-utf8", "-days", "30", "-nodes")
                .arguments("-subj", "/O=Millrace tests/CN=" + name.replaceAll("[/+\\\\]", "\\\\$0"))
                .arguments("-newkey", type.name(), "-pkeyopt", type.opensslOption)
                .arguments("-keyout", "key.pem", "-out", "certificate.pem")
                .arguments(options)
                .directory(home)
                .run()
                .orFail();
        return new Identity(home.resolve("certificate.pem"), home.resolve("key.pem"));
    }
}
