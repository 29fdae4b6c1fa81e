package dev.millrace.core.internal.tls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testkit.Authority;
import dev.millrace.testkit.Identity;
import dev.millrace.testkit.KeyType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RevocationsTest {
    @TempDir
    Path directory;

    @Test
    void aListIsFollowedInPemOrDerAndADamagedOneRevokesNoLess() throws IOException {
        Authority authority = Authority.create(directory, "Plant");
        Identity stolen = authority.client("stolen", KeyType.EC);
        List<X509Certificate> chain = Tls.certificates(stolen.certificate());
        Path file = authority.revoke();
        try (FollowedFile<Revocations> lists = new FollowedFile<>(file, pem -> new Revocations(pem, List.of()))) {
            assertThat(lists.get().revoke(chain)).isFalse();

            String pem = Files.readString(authority.revoke(stolen));
            Files.write(file, PemFile.read(file).blocks("CRL").get(0).bytes());
            lists.check();
            assertThat(lists.get().revoke(chain)).isTrue();

            for (String damaged : List.of("", pem.substring(0, pem.length() / 2), pem.replace("MI", "AA"))) {
                Files.writeString(file, damaged);
                lists.check();
                assertThat(lists.get().revoke(chain)).isTrue();
                assertThatThrownBy(() -> Revocations.follow(file, authority.certificate()))
                        .hasMessageStartingWith(file.toString());
            }
        }
    }

    @Test
    void aRevokedAuthorityCountsEvenIfTheServerTrustsItAndTheClientLeavesItOut() {
        Authority root = Authority.create(directory, "Plant");
        Authority branch = root.intermediate("Branch");
        List<X509Certificate> chain =
                Tls.certificates(branch.client("plug", KeyType.EC).certificate());

        Revocations revocations = new Revocations(PemFile.read(root.revoke(branch.identity())), chain.subList(1, 2));

        assertThat(revocations.revoke(chain.subList(0, 1))).isTrue();
    }
}
