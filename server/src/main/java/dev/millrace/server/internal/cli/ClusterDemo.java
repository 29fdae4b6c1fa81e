package dev.millrace.server.internal.cli;

import dev.millrace.cluster.internal.ClusterKey;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.server.internal.command.TextTable;
import dev.millrace.server.internal.demo.DemoMember;
import dev.millrace.server.internal.demo.Fleet;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** Runs three members with the demo's devices, says who leads, and starts again any member that is killed. */
final class ClusterDemo {
    private static final int MEMBERS = 3;
    private static final int SECONDS_DOWN = 10;

    private final List<DemoMember> members;
    private final PrintWriter out;
    private final Map<DemoMember, Integer> secondsDown = new HashMap<>();
    private String lastNews = "";

    private ClusterDemo(List<DemoMember> members, PrintWriter out) {
        this.members = members;
        this.out = out;
    }

    /** @param ends waits for a second, and says whether the demo has been told to stop */
    static void run(Path directory, PrintWriter out, BooleanSupplier ends) throws IOException {
        Path key = directory.resolve("cluster.key");
        ClusterKey.generate(key);
        String token = UUID.randomUUID().toString();
        List<String> addresses = new ArrayList<>();
        while (addresses.size() < MEMBERS) {
            addresses.add(Units.show(DemoMember.freeAddress()));
        }
        List<DemoMember> members = new ArrayList<>();
        try {
            while (members.size() < MEMBERS) {
                members.add(new DemoMember(directory, addresses, members.size(), key, token));
            }
            new ClusterDemo(members, out).simulate(token, ends);
        } finally {
            members.forEach(DemoMember::close);
        }
    }

    private void simulate(String token, BooleanSupplier ends) throws IOException {
        while (!members.stream().allMatch(member -> member.leader().isPresent())) {
            if (ends.getAsBoolean()) {
                return;
            }
            for (DemoMember member : members) {
                if (!member.process().isAlive()) {
                    throw new MillraceException("A member did not start:\n" + Files.readString(member.log()));
                }
            }
        }
        try (Fleet fleet = Fleet.connect(
                members.get(0).api(), members.stream().map(DemoMember::mqtt).toList())) {
            introduce(token);
            while (!ends.getAsBoolean()) {
                restartTheDead();
                tell(fleet.report(), fleet.size());
                out.flush();
            }
        }
    }

    private void restartTheDead() throws IOException {
        for (DemoMember member : members) {
            int seconds = member.process().isAlive() ? 0 : secondsDown.merge(member, 1, Integer::sum);
            if (seconds == 1) {
                out.printf("%s has died. It starts again in %d seconds.%n", member.address(), SECONDS_DOWN);
            } else if (seconds > SECONDS_DOWN) {
                secondsDown.remove(member);
                member.restart();
                out.printf("%s starts again, and catches up.%n", member.address());
            }
        }
    }

    private void tell(int served, int devices) {
        Optional<String> address =
                members.stream().flatMap(member -> member.leader().stream()).findFirst();
        String news = served + " of " + devices + " devices are served. "
                + members.stream()
                        .filter(member -> address.equals(Optional.of(member.address())))
                        .findFirst()
                        .map(leader -> leader.address() + " leads. To kill it: kill -9 "
                                + leader.process().pid())
                        .orElse("There is no leader.");
        if (!news.equals(lastNews)) {
            lastNews = news;
            out.println(news);
        }
    }

    private void introduce(String token) {
        out.println(
                "The Millrace demo is ready, as a cluster of three. Its devices are simulated, and so is every value.\n");
        TextTable table = new TextTable(List.of("member", "HTTP", "MQTT", "data"));
        members.forEach(member -> table.add(List.of(
                member.address(),
                member.url(),
                "mqtt://" + Units.show(member.mqtt()),
                member.data().toString())));
        table.print(out);
        DemoMember first = members.get(0);
        // One that will outlive the first kill.
        DemoMember follower = members.get(first.leader().equals(Optional.of(first.address())) ? 1 : 0);
        List<String> flags = List.of("--data", follower.data().toString());
        out.printf(
                """

                The token on each of them is %s

                Open the console, on a follower. This link signs you in once:
                  %s

                In another terminal, watch the members, and the rows that keep coming:
                  %s
                  %s "SELECT count(*), max(time) FROM readings"

                Then kill the leader with the command below. Another member takes over, and the devices move to one
                that runs. Ctrl-C stops the demo and deletes its data.

                """,
                token,
                follower.url()
                        + follower.api()
                                .send("POST", "/api/sign-in-links", Map.of())
                                .path("path")
                                .asString(),
                Banner.line(
                        "cluster",
                        Stream.concat(Stream.of("status"), flags.stream()).toList()),
                Banner.line("sql", flags));
        out.flush();
    }
}
