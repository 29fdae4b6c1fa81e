package dev.millrace.server.internal.logins;

import static dev.millrace.server.internal.logins.LocalNode.json;
import static dev.millrace.server.internal.logins.LoginClient.hello;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.log.internal.simulation.Seeds;
import dev.millrace.testkit.Mosquitto;
import dev.millrace.testkit.Unchecked;
import io.netty.handler.codec.mqtt.MqttMessageBuilders.ConnectBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Draws an ACL file, clients and topics, and plays the same scene to a real Mosquitto and to a node that imported it. */
class SameAsMosquittoTest {
    /** Too long for bcrypt, so that no time goes on hashing it again. */
    private static final String PASSWORD = "secret".repeat(13);

    private static final List<String> USERS = List.of("ann", "bob", "c%c");
    private static final List<String> IDS = List.of("a", "b", "ann", "k", "%u", "a+", "#");
    private static final List<String> LEVELS =
            List.of("a", "a", "b", "ann", "bob", "c%c", "k", "%u", "x-ann", "x-k", "");
    private static final List<String> RULE_LEVELS =
            List.of("a", "a", "b", "ann", "+", "+", "+", "%u", "%c", "x-%u", "x-%c", "");
    private static final List<String> ACCESS =
            List.of("", "read ", "write ", "readwrite ", "readwrite ", "deny ", "deny ");

    private record Actor(String id, String user, String filter, String will, boolean away) {
        ConnectBuilder connect() {
            return hello(id, user, user == null ? null : PASSWORD).cleanSession(!away);
        }
    }

    private record Scene(String acl, List<Actor> actors, List<String> topics) {}

    @Test
    void bothDeliverTheSameMessages(@TempDir Path directory) throws IOException {
        String hash = Files.readString(Mosquitto.passwordFile(directory, "u", PASSWORD))
                .strip()
                .substring(1);
        String passwords = USERS.stream().map(user -> user + hash + "\n").collect(joining());
        Path passwordFile = Files.writeString(directory.resolve("passwords"), passwords);
        AtomicInteger delivered = new AtomicInteger();
        try (LocalNode node = new LocalNode(directory.resolve("data"))
                .with("MILLRACE_BROKER_ALLOW_ANONYMOUS", "true")
                .with("MILLRACE_BROKER_ANONYMOUS_LOGIN", "anonymous")
                .with("MILLRACE_HISTORY_ENABLED", "false")
                .start()) {
            Seeds.check(8, seed -> {
                Scene scene = draw(new Random(new SplittableRandom(seed).nextLong()));
                Path acl = Unchecked.get(() -> Files.writeString(directory.resolve("acl"), scene.acl()));
                List<String> expected;
                try (Mosquitto mosquitto =
                        Mosquitto.start("set_tcp_nodelay true", "password_file " + passwordFile, "acl_file " + acl)) {
                    expected = play(scene, mosquitto.port());
                }
                node.api()
                        .post(
                                LoginRoutes.IMPORT,
                                json(Map.of(
                                        "passwords", passwords, "acl", scene.acl(), "site", Map.of("anonymous", true))))
                        .orFail();

                assertThat(play(scene, node.port("mqtt")))
                        .as("%s", scene)
                        .containsExactlyInAnyOrderElementsOf(expected);

                delivered.addAndGet(expected.size());
                clear(node, scene);
            });
        }
        assertThat(delivered).hasValueGreaterThan(100);
    }

    private static void clear(LocalNode node, Scene scene) {
        Stream.concat(USERS.stream(), Stream.of("anonymous"))
                .forEach(name -> node.command("remove", name).orFail());
        try (LoginClient admin = node.admin()) {
            admin.publish("", true, scene.topics());
        }
        IDS.forEach(id -> LoginClient.in(node.port("mqtt"), hello(id, LocalNode.ADMIN, LocalNode.ADMIN_PASSWORD))
                .fail());
    }

    /** Live, shared, queued and retained messages, and wills, each marked with who got it. */
    private static List<String> play(Scene scene, int port) {
        List<String> seen = new ArrayList<>();
        List<LoginClient> present = new ArrayList<>();
        for (Actor actor : scene.actors()) {
            LoginClient client = LoginClient.in(
                    port,
                    actor.away()
                            ? actor.connect()
                            : actor.connect()
                                    .willFlag(true)
                                    .willTopic(actor.will())
                                    .willMessage(new byte[] {'!'}));
            assertThat(client.subscribe(actor.filter())).isTrue();
            if (actor.away()) {
                client.fail();
            } else {
                present.add(client);
            }
        }
        IntStream.range(0, present.size()).forEach(i -> present.get(i).publish("from " + i, true, scene.topics()));
        for (int i = 0; i < present.size(); i++) {
            note(seen, "live " + i, present.get(i));
            present.get(i).fail();
            present.get(i).close();
        }
        for (Actor actor : scene.actors()) {
            try (LoginClient client = LoginClient.in(port, actor.connect())) {
                note(seen, "queued for " + actor.id(), client);
                assertThat(List.of("#", "$d/#")).allMatch(client::subscribe);
                note(seen, "retained for " + actor.id(), client);
                client.fail();
            }
        }
        return seen;
    }

    private static void note(List<String> seen, String who, LoginClient client) {
        client.messages().forEach(message -> seen.add(who + ": " + message));
    }

    private static Scene draw(Random random) {
        StringBuilder acl = new StringBuilder();
        for (int line = 8 + random.nextInt(25); line > 0; line--) {
            int kind = random.nextInt(10);
            acl.append(
                            kind < 2
                                    ? "user " + pick(random, USERS)
                                    : (kind < 5 ? "pattern " : "topic ") + pick(random, ACCESS) + filter(random))
                    .append('\n');
        }
        List<String> topics = Stream.generate(() -> path(random, LEVELS, 1 + random.nextInt(3)))
                // Even with no ACL, Mosquitto sends the retained $d to $d/# only if a topic below it is retained too.
                .filter(topic -> !topic.isEmpty() && !topic.equals("$d"))
                .distinct()
                .limit(60)
                .toList();
        List<Actor> actors = IDS.stream()
                .map(id -> {
                    boolean away = random.nextInt(4) == 0;
                    String filter = random.nextInt(4) == 0 ? filter(random) : "#";
                    return new Actor(
                            id,
                            random.nextInt(4) == 0 ? null : pick(random, USERS),
                            !away && random.nextInt(4) == 0 ? "$share/" + IDS.indexOf(id) + "/" + filter : filter,
                            pick(random, topics),
                            away);
                })
                .toList();
        return new Scene(acl.toString(), actors, topics);
    }

    private static String filter(Random random) {
        int depth = random.nextInt(4);
        String path = path(random, RULE_LEVELS, depth);
        return depth == 0 ? "#" : path.isEmpty() || random.nextBoolean() ? path + "/#" : path;
    }

    private static String path(Random random, List<String> levels, int depth) {
        return IntStream.range(0, depth)
                .mapToObj(level -> level == 0 && random.nextInt(12) == 0 ? "$d" : pick(random, levels))
                .collect(joining("/"));
    }

    private static String pick(Random random, List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
