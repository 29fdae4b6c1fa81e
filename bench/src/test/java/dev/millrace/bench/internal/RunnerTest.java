package dev.millrace.bench.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.Repository;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.stream.DoubleStream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.Document;

class RunnerTest {
    private final List<String> steps = new ArrayList<>();

    /** The first figure is the warm-up's, and running out of them is a failure. */
    private Entrant scripted(String name, double... figures) {
        return new Entrant(name, resources -> {
            resources.own(() -> steps.add("close " + name));
            PrimitiveIterator.OfDouble next = DoubleStream.of(figures).iterator();
            return () -> {
                steps.add(name);
                if (!next.hasNext()) {
                    throw new IllegalStateException("a message was lost\nand more");
                }
                return next.nextDouble();
            };
        });
    }

    private static Outcome run(Entrant... entrants) {
        return new Runner(3, line -> {}).run(new Scenario("name", "Title", Unit.MESSAGES, List.of(entrants)));
    }

    @Test
    void warmsUpAllAndThenRotatesTheOrder() {
        run(scripted("a", 1, 1, 1, 1), scripted("b", 1, 1, 1, 1));

        assertThat(steps).containsExactly("a", "b", "a", "b", "b", "a", "a", "b", "close b", "close a");
    }

    @Test
    void anotherCheckoutRunsTheSubjectFromItsOwnRoot(@TempDir Path other) throws IOException {
        Files.createFile(Files.createDirectory(other.resolve("testkit")).resolve("programs"));
        Path own = Repository.root();
        List<Path> roots = new ArrayList<>();
        Entrant subject = new Entrant("a", resources -> {
            roots.add(Repository.root());
            return () -> roots.add(Repository.root()) ? 1 : 0;
        });
        Scenario scenario = new Scenario("name", "Title", Unit.MESSAGES, List.of(subject, scripted("peer", 1, 1)));

        new Runner(1, line -> {}).run(new OtherCheckout(other).compare(scenario));

        assertThat(roots).containsExactly(own, own, other, other, own, other);
        assertThat(steps).isEmpty();
        assertThat(Repository.root()).isEqualTo(own);
    }

    @Test
    void ratiosAreTakenWithinEachRoundAndLeaveOutTheWarmUp() {
        Outcome outcome = run(scripted("a", 1, 10_000, 40_000, 123_456), scripted("b", 1, 1000, 20_000, 10_288));

        assertThat(Report.table(outcome))
                .contains(
                        "| a | 40,000 | 10,000 to 123,000 |", "| b | 10,300 | 1,000 to 20,000 | 10.0× | 2.0 to 12.0 |");
    }

    @Test
    void anEntrantThatFailsGetsNoFigureAndTheOthersGoOn() {
        Outcome outcome = run(scripted("a", 1, 2, 2, 2), scripted("b", 1, 999));

        assertThat(Report.table(outcome))
                .contains("| a | 2.0 |", "| b | failed | a message was lost |")
                .doesNotContain("999");
        assertThat(steps).containsOnlyOnce("close b");
    }

    @Test
    void theChartIsWellFormedWhateverABrokerIsCalled() throws Exception {
        String svg = Chart.of(List.of(run(scripted("a<&>", 1, 4, 4, 4), scripted("b", 1, 1, 1, 1), scripted("c"))));

        Document chart = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(new ByteArrayInputStream(svg.getBytes(UTF_8)));
        assertThat(chart.getDocumentElement().getTextContent()).contains("a<&>", "4.0 messages/s", "failed");
        assertThat(svg).contains("width=\"430.0\"", "width=\"107.5\"");
    }
}
