package dev.millrace.server.internal.logins;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.InvalidInputException;
import java.time.Instant;
import java.util.List;

/** Mosquitto's files are imported or refused as bad input, and alike when they are saved with CRLF and a BOM. */
public final class ImportFuzz {
    private ImportFuzz() {}

    public static void accept(String passwords, String acl) {
        assertThat(outcome(savedOnWindows(passwords), savedOnWindows(acl))).isEqualTo(outcome(passwords, acl));
    }

    private static String savedOnWindows(String text) {
        return text.isEmpty() || text.contains("\r") || text.startsWith("\uFEFF")
                ? text
                : "\uFEFF" + text.replace("\n", "\r\n");
    }

    private static Object outcome(String passwords, String acl) {
        try {
            return new MosquittoImport(passwords, acl.isEmpty() ? null : acl, null, null)
                    .read("homeassistant", Instant.EPOCH, name -> false).logins().stream()
                            .map(login -> List.of(login.name(), login.rules()))
                            .toList();
        } catch (InvalidInputException refusal) {
            return refusal.getMessage();
        }
    }
}
