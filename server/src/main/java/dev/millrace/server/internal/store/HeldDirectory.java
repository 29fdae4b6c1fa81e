package dev.millrace.server.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.millrace.core.internal.FileTrees;
import dev.millrace.server.internal.Json;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Optional;

/** The data directory while this process has it to itself. */
public final class HeldDirectory implements AutoCloseable {
    public static final String TOKEN_FILE = "token";

    private final DataDirectory directory;
    private final FileChannel lock;

    HeldDirectory(DataDirectory directory, FileChannel lock) throws IOException {
        this.directory = directory;
        this.lock = lock;
        // Both are left behind by a process that is killed.
        Files.deleteIfExists(resolve(DataDirectory.RUNNING_FILE));
        FileTrees.delete(temporary());
        Files.createDirectory(temporary());
    }

    public Path path() {
        return directory.path();
    }

    public Path resolve(String name) {
        return directory.path().resolve(name);
    }

    /** For native libraries and exports. It is emptied whenever the directory changes hands. */
    public Path temporary() {
        return directory.temporary();
    }

    /** The HTTP token, which is made the first time that it is needed. */
    public String generatedToken() {
        return storedToken().orElseGet(() -> {
            byte[] random = new byte[24];
            new SecureRandom().nextBytes(random);
            String token = HexFormat.of().formatHex(random);
            storeToken(token);
            return token;
        });
    }

    public Optional<String> storedToken() {
        try {
            Path file = resolve(TOKEN_FILE);
            return Optional.of(Files.exists(file) ? Files.readString(file).strip() : "")
                    .filter(token -> !token.isEmpty());
        } catch (IOException e) {
            throw directory.unusable(e);
        }
    }

    public void storeToken(String token) {
        try {
            if (!storedToken().equals(Optional.of(token))) {
                writePrivately(resolve(TOKEN_FILE), (token + "\n").getBytes(UTF_8));
            }
        } catch (IOException e) {
            throw directory.unusable(e);
        }
    }

    /** From now on commands go through the node. */
    public void announce(RunningNode node) {
        try {
            writePrivately(resolve(DataDirectory.RUNNING_FILE), Json.MAPPER.writeValueAsBytes(node));
        } catch (IOException e) {
            throw directory.unusable(e);
        }
    }

    /** From now on commands wait for the directory. */
    public void withdraw() {
        try {
            Files.deleteIfExists(resolve(DataDirectory.RUNNING_FILE));
        } catch (IOException e) {
            throw directory.unusable(e);
        }
    }

    private void writePrivately(Path file, byte[] content) throws IOException {
        // A temporary file is made with mode 0600.
        Path draft = Files.createTempFile(temporary(), null, null);
        Files.write(draft, content, WRITE, SYNC);
        Files.move(draft, file, ATOMIC_MOVE);
    }

    @Override
    public void close() {
        try (lock) {
            FileTrees.delete(temporary());
        } catch (IOException e) {
            throw directory.unusable(e);
        }
    }
}
