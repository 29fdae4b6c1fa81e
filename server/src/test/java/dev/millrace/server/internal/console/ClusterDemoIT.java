package dev.millrace.server.internal.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.Api;
import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.Command;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.MosquittoClients;
import dev.millrace.testkit.Repository;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Does what the demo of a cluster says, and looks at each member as an operator would. */
class ClusterDemoIT {
    private static final Pattern MEMBER =
            Pattern.compile("(?m)^(127\\S+) +http://[\\d.]+:(\\d+) +mqtt://[\\d.]+:(\\d+) +(\\S+)$");
    private static final Pattern LEADS =
            Pattern.compile("(\\d+) of \\1 devices are served. (\\S+) leads. To kill it: (.*)\n");

    private record Printed(String address, Api api, int mqttPort, String data) {
        Command cli(String... arguments) {
            return MillraceProcess.command(arguments).arguments("--data", data);
        }
    }

    @Test
    void anotherMemberTakesOverAndEachShowsIt() throws IOException {
        try (ChildProcess demo =
                        MillraceProcess.command("demo", "--cluster").start().patience(Duration.ofMinutes(5));
                Browser browser = new Browser()) {
            MatchResult first = awaitLeader(demo, 0);
            String token = demo.awaitLine("The token on each").replaceFirst(".* ", "");
            Map<Boolean, List<Printed>> byLeading = MEMBER.matcher(demo.stdout())
                    .results()
                    .map(row -> new Printed(
                            row.group(1),
                            new Api(Integer.parseInt(row.group(2)), token),
                            Integer.parseInt(row.group(3)),
                            row.group(4)))
                    .collect(
                            Collectors.partitioningBy(member -> member.address().equals(first.group(2))));
            Printed leader = byLeading.get(true).get(0);
            Printed follower = byLeading.get(false).get(0);

            readsItsOwnWrites(follower, byLeading.get(false).get(1));
            monitoringAsksForWhatIsThere(leader, follower);
            assertThat(follower.cli("cluster", "status").run().orFail())
                    .containsPattern(leader.address() + " +leader")
                    .containsPattern(follower.address() + " +follower");
            browser.visit(demo.awaitLine("/#/sign-in").strip());
            browser.sees("Messages in", "Cluster", leader.address(), "Leader", "Follower");

            int seen = demo.stdout().length();
            Command.of("sh", "-c", first.group(3)).run().orFail();
            browser.sees("The member " + leader.address() + " cannot be reached");
            awaitLeader(demo, seen);
            long rows = follower.api().number("SELECT count(*) FROM readings");
            demo.awaitUntil("new readings", () -> follower.api().number("SELECT count(*) FROM readings") > rows);

            List<ProcessHandle> members =
                    ProcessHandle.of(demo.pid()).orElseThrow().children().toList();
            assertThat(demo.terminate().status()).isZero();
            assertThat(members).isNotEmpty().noneMatch(ProcessHandle::isAlive);
            assertThat(Path.of(follower.data()).getParent()).doesNotExist();
        }
    }

    private static MatchResult awaitLeader(ChildProcess demo, int from) {
        demo.awaitUntil(
                "a leader with every device", () -> LEADS.matcher(demo.stdout()).find(from));
        return LEADS.matcher(demo.stdout().substring(from))
                .results()
                .findFirst()
                .orElseThrow();
    }

    private static void readsItsOwnWrites(Printed one, Printed other) {
        one.api()
                .post("/api/sql/write", "{\"sql\": \"CREATE TABLE notes (n INTEGER)\"}")
                .orFail();
        for (int count = 1; count <= 5; count++) {
            one.api()
                    .post("/api/sql/write", "{\"sql\": \"INSERT INTO notes VALUES (1)\"}")
                    .orFail();
            assertThat(other.api().number("SELECT count(*) FROM notes")).isEqualTo(count);
        }
        String password = one.cli("login", "add", "probe", "--publish", "probe")
                .run()
                .orFail()
                .strip();
        MosquittoClients.publish(other.mqttPort(), "-u", "probe", "-P", password, "-q", "1", "-t", "probe", "-n")
                .orFail();
    }

    private static void monitoringAsksForWhatIsThere(Printed leader, Printed follower) throws IOException {
        String rules =
                Files.readString(Repository.root().resolve("dist/src/archive/share/prometheus-cluster-rules.yaml"));
        List<String> asked = Pattern.compile("millrace_\\w+")
                .matcher(rules)
                .results()
                .map(name -> "\n" + name.group())
                .toList();
        assertThat(asked).hasSizeGreaterThan(4);
        assertThat(follower.api().get("/metrics").body())
                .contains(asked)
                .contains("\nmillrace_cluster_leading 0", "\nmillrace_disk_free_bytes", "\nmillrace_log_size_bytes");
        assertThat(leader.api().get("/metrics").body())
                .contains(asked)
                .contains(
                        "\nmillrace_cluster_leading 1", "\nmillrace_broker_connections", "\nmillrace_integration_lag");
    }
}
