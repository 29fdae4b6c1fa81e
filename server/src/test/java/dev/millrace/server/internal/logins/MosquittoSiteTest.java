package dev.millrace.server.internal.logins;

import static dev.millrace.server.internal.logins.LocalNode.HASH;
import static dev.millrace.server.internal.logins.LocalNode.PASSWORD;
import static dev.millrace.server.internal.logins.LoginClient.hello;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.server.internal.node.Node;
import dev.millrace.server.internal.settings.Settings;
import dev.millrace.testkit.Finished;
import dev.millrace.testkit.Mosquitto;
import dev.millrace.testkit.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** {@code millrace import-mosquitto}. */
class MosquittoSiteTest {
    @TempDir
    Path directory;

    private LocalNode node;

    @BeforeEach
    void writeFiles() throws IOException {
        node = new LocalNode(directory.resolve("data"));
        write("passwd", "attic:" + HASH + "\nodd/name:" + HASH + "\n");
        write("acl", "topic read public/#\nuser attic\ntopic #\nuser pump\ntopic write pump/#\npattern write ids/%c\n");
    }

    private Path write(String name, String text) throws IOException {
        Files.createDirectories(directory.resolve(name).getParent());
        return Files.writeString(directory.resolve(name), text);
    }

    /** Semicolons stand for line breaks. */
    private Finished run(String config, String... flags) throws IOException {
        List<String> arguments = new ArrayList<>(List.of(flags));
        arguments.add(write("mosquitto.conf", config.replace("; ", "\n")).toString());
        return node.run("import-mosquitto", arguments.toArray(String[]::new));
    }

    /** Checks that a node would take them. */
    private JsonNode brokerSettings(Finished imported) throws IOException {
        Settings.load(write("printed.yaml", imported.orFail()), Map.of());
        return YAMLMapper.shared().readTree(imported.stdout()).get("broker");
    }

    private String logins() {
        return node.command("list").orFail().replaceAll("  +", "|");
    }

    @Test
    void aSiteMovesWithItsLoginsAndBridges() throws Exception {
        String password = "p&ss wörd#${env:X}+%41";
        int port = Ports.free();
        Path settings = directory.resolve("millrace.yaml");
        Path passwords = Mosquitto.passwordFile(directory, "north", password);
        try (Mosquitto hub = Mosquitto.start("password_file " + passwords, "set_tcp_nodelay true", "log_type all");
                LoginClient far = LoginClient.in(hub.port(), hello("far", null, null))) {
            write("conf.d/a.conf", "listener " + port + " 127.0.0.1\npassword_file passwd\nacl_file acl\n");
            write("conf.d/b.conf.old", "listener 1\n");
            write("conf.d/B.conf", """
                    allow_anonymous true
                    connection hub
                    address 127.0.0.1:%d
                    remote_username north
                    remote_password %s
                    topic tele/# out 1 "" sites/north/
                    topic +/state out 1 "" states/
                    topic # in 1 cmnd/ orders/north/
                    topic # both 1 chat/ rooms/north/ # with a comment
                    """.formatted(hub.port(), password));
            Finished imported =
                    run("persistence true; include_dir conf.d; sys_interval 5", "--output", settings.toString());
            assertThat(imported.orFail()).isEmpty();
            assertThat(imported.stderr())
                    .contains(
                            "mosquitto.conf, line 3: sys_interval was left out",
                            "Password file, line 2: left out",
                            "Imported 1 login.")
                    .doesNotContain("wörd", "topic was left out");
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(settings)))
                    .isEqualTo("rw-------");

            Map<String, String> quiet =
                    Map.of("MILLRACE_HTTP_LISTEN_ADDR", "127.0.0.1:0", "MILLRACE_HISTORY_ENABLED", "false");
            try (Node moved = Node.start(Settings.load(settings, quiet));
                    LoginClient attic =
                            LoginClient.in(moved.listeners().get("mqtt").getPort(), hello("attic", "attic", PASSWORD));
                    LoginClient guest = LoginClient.in(port, hello("guest", null, null))) {
                List.of(far, attic, guest).forEach(client -> client.subscribe("#"));
                hub.process().awaitLine("orders/north/# (QoS 1)");
                hub.process().awaitLine("rooms/north/# (QoS 1)");

                attic.publish("near", false, List.of("tele/state", "lamp/state", "public/a", "chat/a"));
                List<String> there = new ArrayList<>();
                hub.process().awaitUntil("three messages", () -> there.addAll(far.messages()) && there.size() >= 3);
                far.publish("far", false, List.of("orders/north/on", "rooms/north/b"));
                List<String> here = new ArrayList<>();
                hub.process().awaitUntil("six messages", () -> here.addAll(attic.messages()) && here.size() >= 6);
                attic.publish("near", false, List.of("chat/last"));
                hub.process()
                        .awaitUntil(
                                "the last",
                                () -> there.addAll(far.messages()) && there.contains("rooms/north/last near"));

                assertThat(there)
                        .containsExactlyInAnyOrder(
                                "sites/north/tele/state near",
                                "states/lamp/state near",
                                "rooms/north/a near",
                                "orders/north/on far",
                                "rooms/north/b far",
                                "rooms/north/last near");
                assertThat(here)
                        .containsExactlyInAnyOrder(
                                "tele/state near",
                                "lamp/state near",
                                "public/a near",
                                "chat/a near",
                                "cmnd/on far",
                                "chat/b far");
                assertThat(guest.messages()).containsExactly("public/a near");
            }
        }
    }

    @Test
    void certificatesBecomeLoginsAndLimitsCarryOver() throws IOException {
        JsonNode broker = brokerSettings(
                run("\uFEFFacl_file\tacl \r; max_queued_messages 0; max_keepalive 120; max_packet_size 1000; "
                        + "listener 8883 ::1; certfile s.crt; keyfile s.key; cafile ca.crt; crlfile ca.crl; require_certificate true # yes; "
                        + "use_identity_as_username true; max_connections 50"));

        assertThat(broker.toString().replace(directory + "/", "").replace("\"", ""))
                .isEqualTo(
                        "{listen_addr:,tls_listen_addr:[::1]:8883,tls_enabled:true,tls_cert_file:s.crt,tls_key_file:s.key,"
                                + "tls_client_ca_file:ca.crt,tls_crl_file:ca.crl,tls_login_from:cn,max_connections:50,allow_anonymous:false,"
                                + "max_queued_messages:2147483647,max_packet_size:1000,max_keep_alive:120s}");
        assertThat(logins()).contains("pump|-|pump/#, ids/%c|-");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "persistence true | 127.0.0.1:1883 | true | line 1: persistence",
                "listener 1884 | :1884 | false | Imported 0",
                "listener 1884; mount_point a/; allow_anonymous true | '' | false | line 1: listener was left out",
                "listener 1884; psk_hint h; allow_anonymous true | '' | false | depends on psk_hint",
                "listener 1884; certfile c; keyfile k; capath d; require_certificate true | '' | false | requires certificates",
                "listener 1884; allow_anonymous true; clientid_prefixes x | :1884 | false | line 2: allow_anonymous was left out",
                "listener 1884; allow_anonymous true; plugin dynamic.so | :1884 | false | line 3: plugin was left out",
                "per_listener_settings true; listener 1884 127.0.0.1; allow_anonymous true; listener 1885; password_file passwd"
                        + " | :1885 | false | line 2: listener was left out",
                "per_listener_settings true; listener 1884; allow_anonymous true; listener 1885; protocol websockets"
                        + " | :1884 | false | line 3: allow_anonymous was left out"
            })
    void nobodyGetsInWhomMosquittoKeptOut(String config, String address, boolean anonymous, String note)
            throws IOException {
        Finished imported = run(config);
        JsonNode broker = brokerSettings(imported);

        assertThat(broker.get("listen_addr").asString()).isEqualTo(address);
        assertThat(broker.has("tls_enabled")).isFalse();
        assertThat(broker.path("allow_anonymous").asBoolean(false)).isEqualTo(anonymous);
        assertThat(imported.stderr()).contains(note);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {"plugin dynamic.so; attic|-|-|-", "use_username_as_clientid true; attic|-|#, ids/attic|#"})
    void noLoginGetsMoreThanItHad(String option, String login) throws IOException {
        run("listener 1884; password_file passwd; acl_file acl; " + option).orFail();

        assertThat(logins()).contains(login);
    }

    @ParameterizedTest
    @CsvSource({
        "acl_fle acl, line 2: acl_fle is no option",
        "ACL_FILE acl, line 2: expected an option's name",
        "acl_file=acl, line 2: expected an option's name",
        "acl_file absent, line 2: Cannot read",
        "acl_file passwd, 'ACL file, line 1'",
        "password_file passwd, line 2: password_file is given a second time",
        "allow_anonymous no, line 2: allow_anonymous must be true or false",
        "include_dir absent, line 2: include_dir names a directory",
        "topic # out, line 2: topic belongs to a bridge",
        "connection c; address h; topic a/#/b, line 4: topic is wrong"
    })
    void aFaultyLineIsNamedAndNothingIsWritten(String line, String message) throws IOException {
        Path settings = directory.resolve("millrace.yaml");

        Finished imported = run("password_file passwd; " + line, "--output", settings.toString());

        assertThat(imported.stderr()).contains(message);
        assertThat(imported.status()).isEqualTo(2);
        assertThat(settings).doesNotExist();
        node.command("add", "attic", "--profile", "device").orFail();
    }

    @Test
    void settingsThatExistAreNotReplaced() throws IOException {
        Path settings = write("millrace.yaml", "node: mine");

        assertThat(run("password_file passwd", "--output", settings.toString()).stderr())
                .contains("exists already");
        assertThat(settings).hasContent("node: mine");
    }
}
