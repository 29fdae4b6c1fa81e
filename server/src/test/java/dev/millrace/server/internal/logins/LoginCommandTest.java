package dev.millrace.server.internal.logins;

import static dev.millrace.server.internal.logins.LocalNode.HASH;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.Sha256;
import dev.millrace.server.internal.store.ControlStore;
import dev.millrace.testkit.Finished;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoginCommandTest {
    @TempDir
    Path directory;

    private static void assertFails(Finished finished, int status, String message) {
        assertThat(finished.stderr()).contains(message);
        assertThat(finished.stdout()).isEmpty();
        assertThat(finished.status()).isEqualTo(status);
    }

    @ParameterizedTest(name = "running: {0}")
    @ValueSource(booleans = {true, false})
    void loginsAreManagedAlikeWhetherOrNotTheNodeRuns(boolean running) throws IOException {
        String passwords =
                Files.writeString(directory.resolve("passwd"), "attic:" + HASH).toString();
        String acl = Files.writeString(directory.resolve("acl"), "pattern read a/%u\npattern b/%c\nuser gone")
                .toString();
        try (LocalNode node = new LocalNode(directory.resolve("data"))) {
            if (running) {
                node.start();
            }

            Finished added = node.command("add", "plug 1", "--profile", "tasmota");
            assertThat(added.orFail()).matches("[a-z2-9]{24}\\R");
            assertThat(added.stderr())
                    .contains("tele/plug 1/#")
                    .doesNotContain(added.stdout().strip());
            assertFails(node.command("add", "plug 1", "--profile", "full"), 1, "is taken");
            assertFails(node.command("add", "lamp"), 2, "choose one of shelly,");

            assertThat(node.command("set", "plug 1", "--publish", "", "--subscribe", "x/%u", "--subscribe", "y")
                            .orFail())
                    .isEmpty();
            assertThat(node.command("set", "plug 1", "--new-password").orFail())
                    .hasSameSizeAs(added.stdout())
                    .isNotEqualTo(added.stdout());
            node.command("set", "plug 1", "--deny-subscribe", "y/z", "--filter-subscriptions")
                    .orFail();
            assertFails(node.command("set", "plug 1"), 2, "Say what to change");

            Finished imported = node.command("import", passwords, "--acl", acl);
            assertThat(imported.orFail()).startsWith("Imported 1 login.");
            assertThat(imported.stderr()).contains("ACL file, line 3");
            assertFails(node.command("import", acl), 2, "Password file, line 2");

            assertThat(node.command("list").orFail().lines().skip(2).map(line -> line.replaceAll("  +", "|")))
                    .containsExactly("attic|-|b/%c|a/attic, b/%c", "plug 1|-|-|x/plug 1, y but not y/z");

            node.command("remove", "plug 1").orFail();
            assertFails(node.command("remove", "plug 1"), 1, "There is no login \"plug 1\"");
        }
    }

    @Test
    void theStoreIsPrivateAndHoldsOnlyAHash() throws IOException {
        String password = new LocalNode(directory)
                .command("add", "plug", "--profile", "device")
                .orFail()
                .strip();

        Path store = directory.resolve(ControlStore.FILE);
        assertThat(Files.readString(store, ISO_8859_1))
                .contains(Sha256.hex(password))
                .doesNotContain(password);
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(store)))
                .isEqualTo("rw-------");
    }

    @Test
    void aFileThatCannotBeReadIsNamed() throws IOException {
        LocalNode node = new LocalNode(directory.resolve("data"));
        Path wide = Files.writeString(directory.resolve("wide"), "attic:" + HASH, UTF_16);
        Path latin = Files.writeString(directory.resolve("latin"), "# users\n\nküche:" + HASH, ISO_8859_1);
        Path large = Files.write(directory.resolve("large"), new byte[FileLines.MAX_FILE_BYTES + 1]);

        assertFails(node.command("import", directory.resolve("absent").toString()), 2, "Cannot read ");
        assertFails(node.command("import", wide.toString()), 2, "wide, line 1: This is not UTF-8");
        assertFails(node.command("import", latin.toString()), 2, "latin, line 3: This is not UTF-8");
        assertFails(node.command("import", large.toString()), 2, "large is larger than 16 MiB");
    }
}
