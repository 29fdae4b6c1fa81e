package dev.millrace.core.internal.token;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Base64;
import org.junit.jupiter.api.Test;

/** The exchange is the example in RFC 7677, section 3. */
class ScramVerifierTest {
    private static final String SALT = "W22ZaJ0SNY7soEsUEjb6gQ==";
    private static final String NONCE = "rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
    private static final String EXCHANGE =
            "n=user,r=rOprNGfwEbeRWgbNEkqO,r=" + NONCE + ",s=" + SALT + ",i=4096,c=biws,r=" + NONCE;
    private static final byte[] PROOF = Base64.getDecoder().decode("dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=");

    private static ScramVerifier stored(String secret) {
        return ScramVerifier.parse(
                ScramVerifier.of(secret, Base64.getDecoder().decode(SALT)).encoded());
    }

    @Test
    void acceptsTheClientsProofAndGivesTheServers() {
        ScramVerifier verifier = stored("pencil");

        assertThat(verifier.accepts(EXCHANGE, PROOF)).isTrue();
        assertThat(verifier.serverSignature(EXCHANGE)).isEqualTo("6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
    }

    @Test
    void refusesTheProofOfAnotherSecretOrExchange() {
        assertThat(stored("pen").accepts(EXCHANGE, PROOF)).isFalse();
        assertThat(stored("pencil").accepts(EXCHANGE + "1", PROOF)).isFalse();
        assertThat(stored("pencil").accepts(EXCHANGE, new byte[0])).isFalse();
    }
}
