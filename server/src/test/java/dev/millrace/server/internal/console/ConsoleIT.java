package dev.millrace.server.internal.console;

import static dev.millrace.server.internal.console.Browser.eventually;
import static java.net.URLEncoder.encode;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.server.internal.Json;
import dev.millrace.testkit.Api;
import dev.millrace.testkit.Authority;
import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.Command;
import dev.millrace.testkit.Database;
import dev.millrace.testkit.Identity;
import dev.millrace.testkit.KeyType;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.MosquittoClients;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.Postgres;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import tools.jackson.databind.JsonNode;

/** What people do in the console, in Chromium against the jar and PostgreSQL. */
class ConsoleIT {
    private static final String MARKUP = "<img src=x onerror=alert(1)><b>bold";

    private static MillraceProcess node;
    private static Database database;
    private static Browser browser;

    @BeforeAll
    static void start() throws IOException {
        node = MillraceProcess.create().start();
        database = Postgres.shared().createDatabase();
        browser = new Browser();
    }

    @AfterAll
    static void stop() {
        browser.close();
        node.close();
        database.close();
    }

    @BeforeEach
    void signIn() {
        browser.signIn(node);
    }

    @AfterEach
    void noScriptFailedAndNoPolicyWasBroken() {
        assertThat(browser.faults()).isEmpty();
    }

    @Test
    void signsInWithTheTokenOrOnceWithALink() {
        browser.click("Sign out");
        browser.type("Token", "guess", Keys.ENTER);
        browser.seesIn(".field", "That is not a token of this node.");
        browser.type("Token", node.token(), Keys.ENTER);
        browser.sees("Messages in", "Anonymous access is on.");

        browser.click("Sign out");
        browser.sees("Stay signed in");
        String link = "http://" + Ports.HOST + ":" + node.httpPort()
                + node.api()
                        .post("/api/sign-in-links", "{}")
                        .orFail()
                        .get("path")
                        .asString();
        browser.visit(link);
        browser.sees("Messages in");
        assertThat(browser.url()).doesNotContain("code");
        browser.click("Sign out");
        browser.sees("Stay signed in");
        browser.visit(link);
        browser.sees("This link has been used");
    }

    @Test
    void aViewerSeesNoControlThatWouldBeRefusedUntilItsTokenIsRemoved() {
        publish("viewed/topic", "1");
        node.api().post("/api/integrations", """
         {"name": "viewed", "topics": ["viewed/#"], "to": "embedded", "table": "viewed"}""").orFail();
        browser.click("Tokens");
        browser.click("New token");
        browser.type("Name", "guest", Keys.ENTER);
        browser.sees("Copy the token now.");
        String token = browser.text(".copyable .mono");
        browser.click("Sign out");
        browser.type("Token", token, Keys.ENTER);
        browser.seesIn(".signed-in", "guest", "viewer");

        assertThat(browser.text("nav")).doesNotContain("Logins", "Test client", "Tokens");
        assertThat(browser.run("return JSON.stringify([sessionStorage, localStorage])")
                        .toString())
                .contains("guest")
                .doesNotContain(token);
        Map.of(
                        "overview",
                        "viewed",
                        "topics?topic=viewed/topic",
                        "Arrived",
                        "devices",
                        "Devices",
                        "integrations?new=",
                        "Built in",
                        "integrations?name=viewed&edit=",
                        "A bad row",
                        "clients",
                        "connected")
                .forEach((screen, loaded) -> {
                    browser.open(screen);
                    browser.seesIn("main", loaded);
                    assertThat(browser.text("main")).doesNotContain("and this needs admin");
                    assertThat(browser.run(
                                            "return [...document.querySelectorAll('main .button')].map(b => b.innerText).join()")
                                    .toString())
                            .doesNotContainPattern(
                                    "Add|New|Create|Edit|Replay|Disable|Delete|Publish|Land|Clear|Accept|Ignore|Disconnect|End|test");
                });

        node.api().delete("/api/tokens/guest").orFail();
        browser.sees("Stay signed in");
        node.api().delete("/api/integrations/viewed").orFail();
    }

    @Test
    void signingOutEndsTheSessionForEveryTab() {
        Api otherTab = new Api(
                node.httpPort(), (String) browser.run("return JSON.parse(sessionStorage['millrace.session']).token"));
        assertThat(otherTab.get("/api/overview").status()).isEqualTo(200);

        browser.click("Sign out");
        browser.sees("Stay signed in");

        assertThat(otherTab.get("/api/overview").status()).isEqualTo(401);
    }

    @Test
    void aStaleFormRestoresNothingThatSomeoneHasRemoved() {
        node.api().post("/api/broker/logins", """
         {"name": "shared", "password": "p", "publish": ["a", "b"], "subscribe": []}""").orFail();
        node.api().post("/api/integrations", """
         {"name": "shared", "enabled": false, "topics": ["a", "b"], "to": "embedded", "table": "shared"}""").orFail();

        browser.open("logins?name=shared");
        browser.sees("Publish rules");
        node.api().put("/api/broker/logins/shared", "{\"publish\": [\"a\"]}").orFail();
        browser.click("Save");
        browser.sees("has changed since you read it");

        browser.open("integrations?name=shared&edit=");
        browser.sees("Edit shared");
        node.api().put("/api/integrations/shared", "{\"topics\": [\"a\"]}").orFail();
        browser.click("Save");
        browser.sees("The integration shared has changed");

        assertThat(node.api().get("/api/broker/logins/shared").orFail().get("publish"))
                .hasSize(1);
        assertThat(node.api().get("/api/integrations/shared").orFail().get("topics"))
                .hasSize(1);
        node.api().delete("/api/integrations/shared").orFail();
        node.api().delete("/api/broker/logins/shared").orFail();
    }

    @Test
    void addsAPostgresIntegrationAndLandsWhatTheTestClientPublishes() {
        database.execute("CREATE TABLE climate (room text, temperature numeric)");
        publish("rooms/hall", "{\"temperature\": 19.5}");
        browser.click("Integrations");
        browser.click("New integration");
        browser.click("PostgreSQL");
        browser.type("Name", "climate", Keys.ENTER);
        browser.type("Topic filters", "rooms/{room}");
        browser.click("Next");
        browser.seesIn(".records", "rooms/hall", "19.5");
        browser.click("Next");
        browser.type("URL", "postgres://" + Ports.HOST + ":" + database.port() + "/" + database.name());
        browser.type("Username", database.user());
        browser.type("Password", database.password());
        browser.click("Next");

        browser.sees("CREATE TABLE mqtt_messages");
        browser.seesNo("Event SQL");
        database.execute(browser.text(".code-block pre"));
        browser.click("Check connection");
        browser.sees("The check passed. Delivery is exactly once.");

        browser.type(
                "Message SQL", "INSERT INTO climate (room, temprature) VALUES (${topic.room}, ${payload.temperature})");
        browser.seesIn(".preview", "rooms/hall", "19.5");
        browser.click("Check connection");
        browser.sees("column \"temprature\" of relation \"climate\" does not exist");

        browser.type("Message SQL", "INSERT INTO climate (room, temperature) VALUES (${topic.room}, ${payload.te");
        browser.seesIn(".CodeMirror-hints", "${payload.temperature}");
        browser.press(Keys.ENTER, ")");
        browser.click("Check connection");
        browser.sees("The check passed.");
        browser.click("Create");
        browser.sees("Running");

        browser.click("Test client");
        browser.click("Connect");
        browser.type("Topic", "rooms/kitchen");
        browser.type("Payload", "{\"temperature\": 25}");
        browser.click("Publish");
        eventually(() -> assertThat(database.column("SELECT room || ' ' || temperature FROM climate"))
                .containsExactly("kitchen 25"));

        browser.click("SQL");
        browser.type("Query", "SELECT payload, 9007199254740993 FROM messages WHERE topic = 'rooms/kitchen'");
        eventually(() -> {
            browser.click("Run");
            assertThat(browser.text(".result")).contains("{\"temperature\": 25}", "9007199254740993");
        });

        browser.open("integrations?name=climate&edit=");
        browser.click("Filters and events");
        browser.type("Except", "rooms/cellar");
        browser.click("Save");
        browser.sees("Updated");
        JsonNode edited = node.api().get("/api/integrations/climate").orFail();
        assertThat(edited.at("/exclude/0").asString()).isEqualTo("rooms/cellar");
        assertThat(edited.get("has_password").asBoolean()).isTrue();
    }

    @Test
    void showsAnErrorBesideItsFieldAndKeepsWhatWasTyped() {
        browser.open("integrations?new=");
        browser.click("Embedded DuckDB");
        browser.type("Name", "errors", Keys.ENTER);
        browser.type("Topic filters", "a/#/b");
        browser.click("Next");
        browser.click("Next");
        browser.click("Next");
        browser.click("Create");

        browser.seesIn(".field:has([aria-invalid=true])", "Topic filters", "may have # only as its whole last level");
        assertThat(browser.field("Topic filters").getDomProperty("value")).isEqualTo("a/#/b");
        assertThat(browser.text(".error")).doesNotStartWith("topics");
    }

    @Test
    void keepsANewIntegrationsDraftUntilItIsCancelled() {
        browser.open("integrations?new=");
        browser.type("Name", "draft", Keys.ENTER);
        browser.type("Topic filters", "kept/#");
        browser.click("Test client");
        browser.sees("MQTT 5 over WebSocket");
        browser.open("integrations?new=");
        eventually(() -> assertThat(browser.field("Topic filters").getDomProperty("value"))
                .isEqualTo("kept/#"));

        browser.click("Cancel");
        browser.sees("Built in");
        browser.click("New integration");
        eventually(
                () -> assertThat(browser.field("Name").getDomProperty("value")).isEmpty());
    }

    @Test
    void theKeyboardFollowsEachStepAndNeverGoesBehindTheFullScreen() {
        browser.click("Integrations");
        browser.click("New integration");
        browser.type("Name", "keys", Keys.ENTER);
        browser.seesIn("section:focus", "Topic filters");

        browser.click(By.cssSelector(".steps li:last-child button"));
        browser.click("Full screen");
        browser.seesIn(".template.full", "CREATE TABLE");
        browser.press(Keys.chord(Keys.SHIFT, Keys.TAB));
        eventually(() -> assertThat(browser.count(".template.full")).isZero());

        browser.click("Logins");
        browser.click("New login");
        browser.seesIn("main:focus", "Profile");
    }

    @Test
    void createsALoginConnectsWithItAndAddsTheRuleThatWasMissing() {
        browser.click("Logins");
        browser.click("New login");
        browser.click("Tasmota");
        browser.type("Name", "plug");
        browser.type("Never send", "cmnd/%u/Upgrade");
        browser.click("Accept any subscription, and send only what this login may read");
        browser.seesIn(".expansion", "tele/plug/#", "cmnd/plug/#", "but not", "cmnd/plug/Upgrade");
        browser.click("Create login");
        browser.sees("MqttPort " + node.mqttPort() + "; MqttUser plug");
        String password = browser.text(".secret dd:last-child");
        publish("tele/plug/STATE", "{}", "-u", "plug", "-P", password);

        browser.click("Try it in the test client");
        browser.type("Password", "wrong", Keys.ENTER);
        browser.sees("The username or the password is wrong");
        browser.type("Password", password, Keys.ENTER);
        browser.sees("Connected as plug");
        browser.type("Topic", "garden/pump", Keys.ENTER);
        browser.sees("Not authorized");

        browser.open("logins?tab=refusals");
        browser.sees("No publish rule covers garden/pump", "the password is wrong");
        browser.click("Add rule…");
        browser.click("Save");
        browser.sees("May publish to", "with 1 exception");
        assertThat(node.api().get("/api/broker/logins/plug").body()).contains("\"filter_subscriptions\":true");
        browser.click("Test client");
        browser.click("Publish");
        browser.sees("Published and on disk");
    }

    @Test
    void theTestClientCarriesQosRetainAndPropertiesAndTheTreeClearsWhatIsRetained() {
        browser.click("Test client");
        browser.type("Client id", "tester", Keys.ENTER);
        browser.type("Topic", "lab/oven");
        browser.type("Payload", "{\"heat\": {\"celsius\": 180}}");
        browser.type("User properties", "batch=7");
        browser.find("#publish-qos").sendKeys("2");
        browser.click("Retain");
        browser.click("Publish");
        browser.sees("Published and on disk");
        browser.type("Topic filter", "lab/+");
        browser.find("#subscribe-qos").sendKeys("2");
        browser.click("Subscribe");
        browser.click(By.cssSelector(".inbox summary:has(.retained)"));
        browser.seesIn(".inbox", "lab/oven", "at QoS 2", "batch=7");
        // Larger than a frame, and than what the broker writes at a time.
        publish("lab/large", "x".repeat(100_000));
        browser.seesIn(".inbox", "lab/large");

        browser.click("Topics");
        browser.type("Search, or filter with + and #", "OVEN");
        browser.seesIn(".tree", "lab/oven");
        browser.click(By.cssSelector(".tree-row:has(.retained):only-child"));
        browser.click("180");
        browser.seesIn(".chart-summary", "Max 180");
        browser.click("Clear retained");
        browser.click("Clear");
        browser.seesNo("Clear retained");
        assertThat(node.api()
                        .get("/api/topics/last?topic=lab/oven")
                        .orFail()
                        .get("retained")
                        .isNull())
                .isTrue();

        browser.click("Clients");
        browser.type("Client id starts with", "test");
        browser.seesIn("tbody tr:only-child", "tester", "lab/+");
        browser.click("Disconnect");
        browser.sees("Disconnect this client?");
        browser.click("Disconnect");
        browser.click("Test client");
        browser.sees("An operator has disconnected this client");
    }

    @Test
    void reviewsAHeldChangeSideBySide() {
        announce("boiler", "Boiler", "°C", "owner");
        browser.click("Devices");
        browser.click("Boiler");
        browser.click("Accept");
        browser.sees("Accepted");
        announce("boiler", "Boiler", "°F", "other");

        browser.click("Overview");
        browser.click("Open: 1 device change held for review");
        browser.click("Review");
        browser.seesIn(".diff del", "°C");
        browser.seesIn(".diff ins", "°F");
        browser.click("Apply");
        browser.seesNo("Change held");

        publish("boiler/state", "140", loginOf("other"));
        browser.seesIn(".entity", "140", "°F");
    }

    @Test
    void retriesADeadLetterOnceItsCauseIsMended() {
        database.execute("CREATE TABLE levels (level int CONSTRAINT sane CHECK (level <= 100))");
        integrate("levels", "tank/level", "INSERT INTO levels VALUES (${payload.level})");
        publish("tank/level", "{\"level\": 120}");

        browser.click("Open: levels has 1 dead letter");
        browser.sees("tank/level", "violates check constraint \"sane\"");
        database.execute("ALTER TABLE levels DROP CONSTRAINT sane");
        browser.click("Retry all");
        browser.sees("No dead letters");
        assertThat(database.column("SELECT level FROM levels")).containsExactly("120");

        browser.click("Replay");
        browser.sees("Replay the log");
        browser.click("Replay");
        eventually(() -> assertThat(database.column("SELECT level FROM levels")).containsExactly("120", "120"));
    }

    @Test
    void showsMarkupLiterallyOnEveryScreen() {
        String topic = "markup/" + MARKUP;
        database.execute("CREATE TABLE numbers (n int)");
        integrate("numbers", "markup/#", "INSERT INTO numbers VALUES (${payload}::int)");
        publish(topic, "payload " + MARKUP, "-r", "-i", "client " + MARKUP, "-c");
        announce("markup", "device " + MARKUP, "unit " + MARKUP, "owner");
        MosquittoClients.publish(
                node.mqttPort(), "-u", MARKUP, "-P", "wrong", "-i", "refused " + MARKUP, "-t", "a", "-n");

        browser.open("topics?topic=" + encode(topic, UTF_8));
        showsLiterally(".tree", "payload ");
        showsLiterally(".topic-detail", "markup/", "payload ", "client ");
        showsLiterally(".message-list", "payload ");
        browser.click("Devices");
        showsLiterally("main", "device ");
        browser.click("device " + MARKUP);
        publish("markup/state", "unread <b>");
        browser.sees("Not read");
        browser.sees("\"unread <b>\" is not a number");
        browser.click("Accept");
        browser.sees("Accepted");
        announce("markup", "renamed " + MARKUP, "V", "other");
        showsLiterally("h1", "device ");
        showsLiterally(".diff", "renamed ", "unit ");
        browser.click("Reject");
        browser.open("sql?sql="
                + encode(
                        "SELECT topic, payload, client_id, {'innerHTML': payload} FROM messages WHERE topic LIKE 'markup/<%'",
                        UTF_8));
        browser.click("Run");
        showsLiterally(".result", "markup/", "payload ", "client ");
        browser.open("integrations?name=numbers&tab=dead-letters");
        showsLiterally(".message-list", "markup/", "payload ");
        browser.click("Events");
        showsLiterally("tbody", "payload ");
        browser.open("integrations?new=&topic=" + encode(topic, UTF_8));
        showsLiterally(".sample", "payload ");
        showsLiterally(".records", "markup/", "payload ");
        browser.click("Another destination…");
        browser.click(By.cssSelector(".steps li:last-child button"));
        browser.click("My own SQL");
        showsLiterally(".preview", "markup/", "payload ", "client ");
        browser.open("logins?tab=refusals");
        showsLiterally("tbody", "refused ");
        browser.click("Clients");
        showsLiterally("tbody", "client ");
        browser.click("Test client");
        browser.click("Connect");
        browser.click("Subscribe");
        showsLiterally(".inbox", "markup/", "payload ");
    }

    private static void showsLiterally(String selector, String... prefixes) {
        browser.seesIn(
                selector, Stream.of(prefixes).map(prefix -> prefix + MARKUP).toArray(String[]::new));
        assertThat(browser.count("main img, main b")).isZero();
    }

    @Test
    void quotesANameThatIsAReservedWord() {
        node.api()
                .post("/api/sql/write", "{\"sql\": \"CREATE TABLE \\\"order\\\" (n integer)\"}")
                .orFail();

        browser.click("SQL");

        browser.seesIn(".schema", "\"order\"");
    }

    @Test
    void cancelsAQuery() {
        browser.click("SQL");
        browser.type(
                "Query", "SELECT max(hash(range)) FROM range(1000000000000)", Keys.chord(Keys.CONTROL, Keys.ENTER));
        // The first click may overtake the query.
        eventually(() -> {
            browser.run("[...document.querySelectorAll('button')].find(b => b.innerText === 'Cancel')?.click()");
            assertThat(browser.text("main")).contains("the query was cancelled");
        });
    }

    @Test
    void showsALostConnectionAndHealsByItself() {
        browser.click("Test client");
        browser.click("Connect");
        browser.type("Topic filter", "healed");
        browser.click("Subscribe");
        browser.seesIn(".chip", "healed");

        node.kill();
        browser.seesIn(".banner.warn", "Connection lost.");
        node.start();
        browser.seesNo("Connection lost");
        browser.seesIn(".chip", "healed");
        publish("healed", "back again");
        browser.seesIn(".inbox", "back again");
    }

    @Test
    void aReconnectionThatWasGivenUpLeavesTheNextConnectionAlone() {
        browser.click("Test client");
        browser.run("""
                const { send } = WebSocket.prototype;
                WebSocket.prototype.send = function (bytes) {
                  window.socket = this;
                  send.call(this, bytes);
                };""");
        browser.click("Connect");
        browser.sees("Connected as the operator");
        browser.run("""
                const real = fetch;
                window.fetch = (path, options) => path.endsWith("tickets") && !window.failHeld
                  ? new Promise((_, reject) => (window.failHeld = reject))
                  : real(path, options);
                socket.close();""");
        Browser.eventually(
                () -> assertThat(browser.run("return 'failHeld' in window")).isEqualTo(true));
        browser.click("Disconnect");
        browser.click("Connect");
        browser.sees("Connected as the operator");

        browser.run("failHeld(); return new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))");

        assertThat(browser.text("main")).contains("Connected as the operator");
    }

    @Test
    void worksOverHttps(@TempDir Path directory) {
        Identity server = Authority.create(directory, "console").server(KeyType.EC);
        try (MillraceProcess secure = MillraceProcess.create()
                        .setting("history.enabled", "false")
                        .setting("http.tls_cert_file", server.certificate().toString())
                        .setting("http.tls_key_file", server.key().toString());
                ChildProcess serving = secure.cli("serve").start()) {
            serving.awaitLine("is ready");
            browser.visit("https://" + Ports.HOST + ":" + secure.httpPort() + "/#/test-client");
            browser.type("Token", secure.token(), Keys.ENTER);
            browser.click("Connect");
            browser.sees("Connected as the operator");
        }
    }

    private static void integrate(String name, String filter, String sql) {
        Map<String, Object> integration = Map.of("name", name, "topics", filter, "to", database.uri(), "sql", sql);
        node.api()
                .post("/api/integrations", Json.MAPPER.writeValueAsString(integration))
                .orFail();
    }

    private static void announce(String id, String name, String unit, String login) {
        Map<String, Object> config = new TreeMap<>(Map.of(
                "name",
                "Reading",
                "state_topic",
                id + "/state",
                "unit_of_measurement",
                unit,
                "device",
                new TreeMap<>(Map.of("identifiers", List.of(id), "name", name))));
        publish("homeassistant/sensor/" + id + "/config", Json.MAPPER.writeValueAsString(config), loginOf(login));
    }

    /** Creates it unless it exists. */
    private static String[] loginOf(String name) {
        Map<String, String> login = Map.of("name", name, "password", "secret", "profile", "full");
        assertThat(node.api()
                        .post("/api/broker/logins", Json.MAPPER.writeValueAsString(login))
                        .status())
                .isIn(201, 409);
        return new String[] {"-u", name, "-P", "secret"};
    }

    private static void publish(String topic, String payload, String... options) {
        Command.program(
                        "mosquitto_pub",
                        "-h",
                        Ports.HOST,
                        "-p",
                        Integer.toString(node.mqttPort()),
                        "-q",
                        "1",
                        "-t",
                        topic,
                        "-s")
                .arguments(options)
                .input(payload)
                .run()
                .orFail();
    }
}
