package dev.millrace.flink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.Authority;
import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.Command;
import dev.millrace.testkit.Identity;
import dev.millrace.testkit.KeyType;
import dev.millrace.testkit.Mosquitto;
import dev.millrace.testkit.MosquittoClients;
import dev.millrace.testkit.MosquittoClients.Subscriber;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.Repository;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.X509KeyManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ShadedJarIT {
    private static final Path JAR = Repository.root().resolve("flink/target/millrace-flink.jar");

    /** Our modules, and the libraries that they bring. */
    private static final Pattern OURS = Pattern.compile(
            "/(target|dev/millrace|com/hivemq|io/netty|io/reactivex|org/reactivestreams|org/jctools|com/google/dagger"
                    + "|javax/inject|tools/jackson|com/fasterxml|org/bouncycastle|org/jspecify|org/jetbrains)/");

    @Test
    void allCodeIsUnderOurOwnPackage() throws IOException {
        try (JarFile jar = new JarFile(JAR.toFile())) {
            assertThat(jar.stream().map(JarEntry::getName).filter(name -> name.matches(".*\\.(class|so)")))
                    .isNotEmpty()
                    .allMatch(name -> name.startsWith("dev/millrace/flink/"));
        }
    }

    @Test
    void aJobNeedsOnlyFlinkAndTheJar(@TempDir Path directory) throws IOException {
        Authority authority = Authority.create(directory, "plant");
        Identity server = authority.server(KeyType.EC);
        int tlsPort = Ports.free();
        try (Mosquitto mosquitto = Mosquitto.start(
                        "listener " + tlsPort + " " + Ports.HOST,
                        "certfile " + server.certificate(),
                        "keyfile " + server.key());
                Subscriber copies = MosquittoClients.subscribe(mosquitto.port(), "-t", "between/out")) {
            MosquittoClients.publish(mosquitto.port(), "-t", "in/pump", "-q", "1", "-r", "-m", "on")
                    .orFail();

            try (ChildProcess job = Command.java("-XX:TieredStopAtLevel=1", "-Djava.io.tmpdir=" + directory)
                    .arguments("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn")
                    .arguments("-cp", classpath(directory), ShadedJob.class.getName())
                    .arguments(Integer.toString(mosquitto.port()), Integer.toString(tlsPort))
                    .arguments(authority.certificate().toString())
                    .start()) {
                job.awaitUntil("a copy", () -> !copies.messages().isEmpty());
            }
            assertThat(copies.messages()).containsExactly("between/out {\"topic\":\"in/pump\",\"payload\":\"on\"}");
        }
    }

    @Test
    void theJarAloneReadsKeysInTheOlderForms(@TempDir Path directory) throws IOException, ReflectiveOperationException {
        Authority authority = Authority.create(directory, "plant");
        try (URLClassLoader jar =
                new URLClassLoader(new URL[] {JAR.toUri().toURL()}, ClassLoader.getPlatformClassLoader())) {
            for (KeyType type : KeyType.values()) {
                Identity own = authority.server(type);
                KeyManagerFactory read =
                        (KeyManagerFactory) jar.loadClass("dev.millrace.flink.internal.shaded.core.internal.tls.Tls")
                                .getMethod("identity", Path.class, Path.class, String.class)
                                .invoke(null, own.certificate(), own.traditionalKey(), null);

                assertThat(((X509KeyManager) read.getKeyManagers()[0])
                                .getPrivateKey("key")
                                .getAlgorithm())
                        .isEqualTo(type.name());
            }
        }
    }

    private static String classpath(Path directory) throws IOException {
        Path job = directory.resolve(ShadedJob.class.getName().replace('.', '/') + ".class");
        Files.createDirectories(job.getParent());
        try (InputStream bytes =
                ShadedJob.class.getResourceAsStream(job.getFileName().toString())) {
            Files.copy(bytes, job);
        }
        Stream<String> flink = Pattern.compile(File.pathSeparator)
                .splitAsStream(System.getProperty("java.class.path"))
                .filter(OURS.asPredicate().negate());
        return Stream.concat(Stream.of(directory.toString(), JAR.toString()), flink)
                .collect(Collectors.joining(File.pathSeparator));
    }
}
