package dev.millrace.testkit.load;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.millrace.testkit.ChildProcess;
import java.time.Duration;
import java.util.function.IntFunction;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * Describes a load on a loopback port. By default one publisher sends 1,000 numbered JSON readings of 100 bytes to
 * {@code load/0/state}, over MQTT 3.1.1 at QoS 1 with 20 in flight, and nobody subscribes.
 */
public final class Load {
    /** More messages than any run will send. */
    public static final int ENDLESS = Integer.MAX_VALUE;

    private static final int READING_SIZE = 100;

    /** Makes payloads other than numbered readings. */
    public interface Payloads {
        byte[] of(int publisher, long sequence);
    }

    final int port;
    int publishers = 1;
    int messagesEach = 1000;
    int qos = 1;
    int window = 20;
    int subscribers;
    int stalledSubscribers;
    int idleSubscriptions;
    int payloadSize = READING_SIZE;
    int rate;
    int subtopics;
    long firstSequence;
    boolean mqtt5;
    boolean retainedTopics;
    boolean receiveOnly;
    String filter = "load/#";
    IntFunction<String> topics = publisher -> "load/" + publisher + "/state";
    Duration patience = ChildProcess.PATIENCE;

    @Nullable
    IntFunction<LoadLogin> logins;

    @Nullable
    Payloads payloads;

    @Nullable
    String sessionPrefix;

    @Nullable
    SSLContext tls;

    private Load(int port) {
        this.port = port;
    }

    public static Load to(int port) {
        return new Load(port);
    }

    /** A payload like those that a publisher sends by default. */
    public static String reading(int publisher, long sequence) {
        byte[] bytes = new byte[Reading.MAX_UNPADDED];
        return new String(bytes, 0, new Reading(publisher, sequence, 0).write(bytes, READING_SIZE), US_ASCII);
    }

    public Load publishers(int count) {
        publishers = count;
        return this;
    }

    public Load messagesEach(int count) {
        messagesEach = count;
        return this;
    }

    /** For publishers and subscribers alike. */
    public Load qos(int level) {
        qos = level;
        return this;
    }

    /** How many messages each publisher has in flight, unless an MQTT 5 broker allows fewer. */
    public Load window(int messages) {
        window = messages;
        return this;
    }

    /** Each must get every message once, and each publisher's in order. */
    public Load subscribers(int count) {
        subscribers = count;
        return this;
    }

    /** Further subscribers, which never read after their SUBACK. */
    public Load stalledSubscribers(int count) {
        stalledSubscribers = count;
        return this;
    }

    /** Each publisher also subscribes to this many wildcard filters that match nothing. */
    public Load idleSubscriptions(int count) {
        idleSubscriptions = count;
        return this;
    }

    /** Subscribers keep their sessions, under client ids with this prefix. */
    public Load persistentSubscribers(String prefix) {
        sessionPrefix = prefix;
        return this;
    }

    /** Readings are padded to this many bytes. */
    public Load payloadSize(int bytes) {
        payloadSize = bytes;
        return this;
    }

    /** Replaces the readings. Subscribers then only count. */
    public Load payloads(Payloads source) {
        payloads = source;
        return this;
    }

    /** Messages a second from all publishers together. Delivery latency is measured only at a fixed rate. */
    public Load rate(int perSecond) {
        rate = perSecond;
        return this;
    }

    public Load firstSequence(long sequence) {
        firstSequence = sequence;
        return this;
    }

    public Load mqtt5() {
        mqtt5 = true;
        return this;
    }

    /** Each message is retained, on a topic of its own one level below its publisher's. */
    public Load retainedTopics() {
        retainedTopics = true;
        return this;
    }

    /** Only the subscribers connect. They expect what an earlier run of this load left queued or retained. */
    public Load receiveOnly() {
        receiveOnly = true;
        return this;
    }

    public Load topics(IntFunction<String> ofPublisher) {
        topics = ofPublisher;
        return this;
    }

    /** Each publisher sends in turn to this many topics, numbered from 0, one level below its own. */
    public Load subtopics(int count) {
        subtopics = count;
        return this;
    }

    public Load filter(String topicFilter) {
        filter = topicFilter;
        return this;
    }

    public Load login(String username, String password) {
        return logins(client -> new LoadLogin(username, password));
    }

    /** Publishers are numbered from 0, and subscribers follow them. */
    public Load logins(IntFunction<LoadLogin> ofClient) {
        logins = ofClient;
        return this;
    }

    public Load tls(SSLContext context) {
        tls = context;
        return this;
    }

    /** How long the run may make no progress before it gives up. */
    public Load patience(Duration limit) {
        patience = limit;
        return this;
    }

    /** Starts the load on a thread of its own. Do not change this description while it runs. */
    public LoadRun start() {
        return new LoadRun(this);
    }

    public LoadResult run() {
        try (LoadRun run = start()) {
            return run.await();
        }
    }
}
