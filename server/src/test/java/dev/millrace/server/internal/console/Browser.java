package dev.millrace.server.internal.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.testkit.Api;
import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.Command;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.Repository;
import dev.millrace.testkit.Scratch;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.awaitility.core.ThrowingRunnable;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.remote.RemoteWebDriver;

/** Debian's Chromium, used as a person would: by the words on the screen. Every step waits for its target. */
final class Browser implements AutoCloseable {
    /** West of UTC, where a date that is taken for a local time falls on the day before. */
    private static final String ZONE = "America/Los_Angeles";

    private final Scratch scratch = Scratch.create("browser");
    private final ChildProcess driverProcess;
    private final RemoteWebDriver driver;
    private String origin = "";

    Browser() throws IOException {
        int port = Ports.free();
        driverProcess = Command.program("chromedriver", "--port=" + port)
                .environment("HOME", scratch.path().toString())
                .environment("TZ", ZONE)
                .start();
        driverProcess.awaitPort(port);
        String programs = Command.of(
                        Repository.root().resolve("testkit/programs").toString(), "chromium")
                .run()
                .orFail()
                .strip();
        ChromeOptions options = new ChromeOptions()
                .setBinary(programs + "/chromium")
                .addArguments(
                        "--headless",
                        "--window-size=1360,900",
                        "--user-data-dir=" + scratch.path().resolve("profile"),
                        // An unpacked Chromium has no sandbox helper, and containers give it little shared memory.
                        "--no-sandbox",
                        "--disable-dev-shm-usage",
                        "--disable-gpu",
                        // Each further process, and each page that is kept for going back, only costs time here.
                        "--disable-site-isolation-trials",
                        "--disable-features=BackForwardCache,SpareRendererForSitePerProcess",
                        // Over a pipe, it ends when its driver does.
                        "--remote-debugging-pipe",
                        "--no-proxy-server",
                        "--disable-component-update",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE " + Ports.HOST);
        options.setAcceptInsecureCerts(true);
        options.setCapability("goog:loggingPrefs", Map.of("browser", "SEVERE"));
        driver = new RemoteWebDriver(
                URI.create("http://" + Ports.HOST + ":" + port).toURL(), options, false);
    }

    /** Loads the page afresh. */
    void visit(String url) {
        driver.get("about:blank");
        driver.get(url);
        origin = url.substring(0, url.indexOf('/', "https://".length()));
    }

    void signIn(MillraceProcess node) {
        signIn(node.api(), node.httpPort());
    }

    void signIn(Api api, int port) {
        String path = api.post("/api/sign-in-links", "{}").orFail().get("path").asString();
        visit("http://" + Ports.HOST + ":" + port + path);
        sees("Messages in");
    }

    /** Goes to a screen, as in {@code topics?topic=a}. */
    void open(String screen) {
        driver.get(origin + "/#/" + screen);
    }

    String url() {
        return driver.getCurrentUrl();
    }

    /** Clicks the last button, link or choice with these words, which is a dialog's if one is open. */
    void click(String words) {
        click(control(words));
    }

    void doubleClick(String words) {
        eventually(() -> new Actions(driver)
                .doubleClick(driver.findElement(control(words)))
                .perform());
    }

    private static By control(String words) {
        return By.xpath(
                "(//*[self::button or self::a or self::strong or self::label or self::summary][normalize-space()=\""
                        + words + "\" or @aria-label=\"" + words + "\"])[last()]");
    }

    void reload() {
        driver.navigate().refresh();
    }

    String valueOf(String label) {
        return field(label).getDomProperty("value");
    }

    void click(By target) {
        eventually(() -> {
            WebElement element = driver.findElement(target);
            assertThat(element.isEnabled()).as("%s is enabled", target).isTrue();
            element.click();
        });
    }

    /** Replaces what is in the field or the editor with this label. */
    void type(String label, CharSequence... keys) {
        eventually(() -> field(label).sendKeys(Keys.chord(Keys.CONTROL, "a"), Keys.DELETE));
        field(label).sendKeys(keys);
    }

    WebElement field(String label) {
        return driver.findElement(By.xpath("//*[@id=//label[.=\"" + label + "\"]/@for]"
                + " | //*[self::input or self::textarea][@aria-label=\"" + label + "\"]"));
    }

    void press(CharSequence... keys) {
        driver.switchTo().activeElement().sendKeys(keys);
    }

    void sees(String... texts) {
        seesIn("body", texts);
    }

    void seesIn(String selector, String... texts) {
        eventually(() -> assertThat(text(selector)).contains(texts));
    }

    void seesNo(String text) {
        eventually(() -> assertThat(text("body")).doesNotContain(text));
    }

    String text(String selector) {
        return (String) run("return arguments[0].innerText", find(selector));
    }

    WebElement find(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    int count(String selector) {
        return driver.findElements(By.cssSelector(selector)).size();
    }

    Object run(String script, Object... arguments) {
        return driver.executeScript(script, arguments);
    }

    /** Scripts' errors and broken policies since the last call. A refused request is the page's to show. */
    List<String> faults() {
        return driver.manage().logs().get("browser").getAll().stream()
                .map(LogEntry::getMessage)
                .filter(message ->
                        !message.contains("Failed to load resource") && !message.contains("WebSocket connection to"))
                .toList();
    }

    static void eventually(ThrowingRunnable step) {
        await().atMost(Duration.ofSeconds(60))
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(50))
                .ignoreExceptionsInstanceOf(WebDriverException.class)
                .untilAsserted(step);
    }

    @Override
    public void close() {
        try (scratch;
                driverProcess) {
            driver.quit();
        }
    }
}
