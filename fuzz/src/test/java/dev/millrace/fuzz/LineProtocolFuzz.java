package dev.millrace.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.record.FormatSettings;
import dev.millrace.shape.internal.format.LineProtocol;
import dev.millrace.shape.internal.format.PayloadFormat;
import dev.millrace.shape.internal.tree.TreeBudget;
import dev.millrace.shape.internal.tree.Trees;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.json.JsonMapper;

/** Any bytes are lines that become JSON or are refused, whichever way they end and whatever came before them. */
final class LineProtocolFuzz {
    private static final LineProtocol FORMAT = new LineProtocol(FormatSettings.Precision.NS);
    private static final String REFUSED = "refused";

    private LineProtocolFuzz() {}

    static void accept(byte[] input) {
        read(input);
        String text = new String(input, UTF_8).replaceAll("[\\x00\\x1A\\r\\uFEFF]", "");
        List<String> alone = read(text.getBytes(UTF_8));

        List<String> behindAnother = read(("m v=1i\n" + text).getBytes(UTF_8));
        assertThat(behindAnother.remove(0)).isEqualTo("{\"measurement\":\"m\",\"v\":1} null");
        assertThat(behindAnother).isEqualTo(alone);

        // Only a string in quotes can hold the end of a line.
        if (!text.contains("\"")) {
            assertThat(read(text.replace("\n", "\r\n").getBytes(UTF_8))).isEqualTo(alone);
            assertThat(alone).hasSize((int) text.lines()
                    .filter(line -> !line.matches("(?s)[ \t]*(#.*)?"))
                    .count());
        }
    }

    private static List<String> read(byte[] payload) {
        List<String> lines = new ArrayList<>();
        try {
            FORMAT.read(payload, new TreeBudget(0), new PayloadFormat.Parts() {
                @Override
                public void add(Object tree, Instant time) {
                    String json = Trees.json(tree);
                    assertThat(JsonMapper.shared().readTree(json).size()).isGreaterThan(1);
                    lines.add(json + " " + time);
                }

                @Override
                public void refuse(String reason) {
                    assertThat(reason).startsWith("line ");
                    lines.add(REFUSED);
                }
            });
        } catch (BadEntryException binary) {
            assertThat(binary).hasMessageContaining("binary");
        }
        return lines;
    }
}
