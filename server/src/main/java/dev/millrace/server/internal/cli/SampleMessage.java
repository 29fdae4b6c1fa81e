package dev.millrace.server.internal.cli;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.server.internal.Failures;
import dev.millrace.server.internal.integrations.ShapingPreview;
import dev.millrace.server.internal.integrations.ShapingPreview.Fate;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** The flags with which {@code check} shows what one message would become. */
final class SampleMessage {
    /** The most that MQTT can carry. */
    private static final int MAX_BYTES = 256 << 20;

    @Option(
            names = "--integration",
            paramLabel = "NAME",
            required = true,
            description = "Show the records that it would make of one message.")
    private String integration = "";

    @Option(names = "--topic", paramLabel = "TOPIC", required = true, description = "That message's topic.")
    private String topic = "";

    @Option(
            names = "--payload",
            paramLabel = "FILE",
            required = true,
            description = "Its payload, or - for standard input.")
    private Path payload = Path.of("-");

    /** Returns the exit status, which is a failure if any record would be a dead letter. */
    int show(Probes probes, PrintWriter out) {
        if (!TopicFilter.isTopic(topic)) {
            throw new InvalidInputException("--topic must be a message's topic, without + or #, not " + quote(topic));
        }
        ShapingPreview preview = probes.preview(integration, topic, read());
        for (ShapingPreview.Outcome outcome : preview.outcomes()) {
            String fate = outcome.is(Fate.KEPT)
                    ? outcome.time() + " " + outcome.content()
                            + (outcome.key() == null ? "" : " under the key " + outcome.key())
                    : (outcome.is(Fate.BAD) ? "bad: " : "dropped by " + outcome.step() + ": ") + outcome.reason();
            out.println((outcome.index() == null ? "" : outcome.index() + ": ") + Printable.escape(fate.strip()));
            if (outcome.body() != null) {
                out.println("  sends: " + Printable.escape(outcome.body()));
            }
        }
        preview.notes().forEach(note -> out.println(Printable.escape(note)));
        out.println(preview.count(Fate.KEPT) + " kept, " + preview.count(Fate.DROPPED) + " dropped, "
                + preview.count(Fate.BAD) + " bad.");
        return preview.count(Fate.BAD) == 0 ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    private byte[] read() {
        try (InputStream in = payload.toString().equals("-") ? System.in : Files.newInputStream(payload)) {
            int most = (int) Math.min(MAX_BYTES, Runtime.getRuntime().maxMemory() / 8);
            byte[] bytes = in.readNBytes(most + 1);
            if (bytes.length > most) {
                throw new InvalidInputException("--payload must hold at most " + (most >> 20) + " MiB");
            }
            return bytes;
        } catch (IOException e) {
            throw new InvalidInputException(
                    "Cannot read " + quote(payload.toString()) + ": " + Failures.reason(e) + ".", e);
        }
    }
}
