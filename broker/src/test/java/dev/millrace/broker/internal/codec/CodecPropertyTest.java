package dev.millrace.broker.internal.codec;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.codec.Packet.Capacity;
import dev.millrace.broker.internal.codec.Packet.Connect;
import dev.millrace.broker.internal.codec.Packet.Filter;
import dev.millrace.broker.internal.codec.Packet.Publish;
import dev.millrace.broker.internal.codec.Packet.Request;
import dev.millrace.broker.internal.codec.Packet.RetainHandling;
import dev.millrace.broker.internal.codec.Packet.Subscribe;
import dev.millrace.broker.internal.codec.PublishEncoder.Extras;
import dev.millrace.broker.internal.codec.PublishEncoder.Frame;
import dev.millrace.broker.internal.simulation.Packets;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.message.MessageProperties.UserProperty;
import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.log.internal.simulation.Seeds;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.mqtt.MqttDecoder;
import io.netty.handler.codec.mqtt.MqttEncoder;
import io.netty.handler.codec.mqtt.MqttFixedHeader;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.netty.handler.codec.mqtt.MqttMessageBuilders;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttProperties.BinaryProperty;
import io.netty.handler.codec.mqtt.MqttProperties.IntegerProperty;
import io.netty.handler.codec.mqtt.MqttProperties.StringProperty;
import io.netty.handler.codec.mqtt.MqttPublishMessage;
import io.netty.handler.codec.mqtt.MqttQoS;
import io.netty.handler.codec.mqtt.MqttSubscriptionOption;
import io.netty.handler.codec.mqtt.MqttSubscriptionOption.RetainedHandlingPolicy;
import io.netty.handler.codec.mqtt.MqttVersion;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds our codec against Netty's, which shares no code with it. */
class CodecPropertyTest {
    private static final List<String> PIECES = List.of("a", "Z9", " ", "é", "温度", "🌡", "\uFEFF", "$", "x".repeat(130));

    /** Around each point where the length takes one more byte, or the payload is no longer copied. */
    private static final List<Integer> SIZES = List.of(0, 1, 100, 16_200, 16_380, 2_097_000);

    private Random random;
    private ProtocolVersion version;
    private EmbeddedChannel netty;
    private PacketDecoder decoder;

    private void forEachSeed(int seeds, Runnable property) {
        Seeds.check(seeds, seed -> {
            random = new Random(new SplittableRandom(seed).nextLong());
            version = List.of(ProtocolVersion.values()).get(random.nextInt(3));
            netty = new EmbeddedChannel(MqttEncoder.INSTANCE, new MqttDecoder(4 << 20));
            decoder = new PacketDecoder(4 << 20);
            property.run();
        });
    }

    private MqttMessageBuilders.ConnectBuilder connect() {
        return MqttMessageBuilders.connect()
                .protocolVersion(MqttVersion.fromProtocolNameAndLevel(
                        version == ProtocolVersion.V3_1 ? "MQIsdp" : "MQTT", (byte) version.level()))
                .clientId("c" + random.nextInt(1000));
    }

    private byte[] encode(MqttMessage message) {
        netty.writeOutbound(message);
        ByteBuf encoded = netty.readOutbound();
        byte[] bytes = ByteBufUtil.getBytes(encoded);
        encoded.release();
        return bytes;
    }

    /** Gives the decoder the packet in random pieces. */
    private Packet decode(MqttMessage message) {
        ByteBuf bytes = Unpooled.wrappedBuffer(encode(message));
        int size = bytes.writerIndex();
        for (int arrived = 0; arrived < size; arrived += 1 + random.nextInt(1 + arrived)) {
            assertThat(decoder.next(bytes.writerIndex(arrived))).isNull();
        }
        Packet packet = decoder.next(bytes.writerIndex(size));
        assertThat(bytes.readableBytes()).isZero();
        return packet;
    }

    private String text() {
        return random.ints(1 + random.nextInt(4), 0, PIECES.size())
                .mapToObj(PIECES::get)
                .collect(Collectors.joining());
    }

    private byte[] bytes(int size) {
        byte[] bytes = new byte[size];
        random.nextBytes(bytes);
        return bytes;
    }

    private <T> T sometimes(T value) {
        return version == ProtocolVersion.V5 && random.nextBoolean() ? value : null;
    }

    private MessageProperties someProperties() {
        int users = version == ProtocolVersion.V5 ? random.nextInt(4) : 0;
        return new MessageProperties(
                false,
                sometimes(random.nextLong(1L << 32)),
                sometimes(text()),
                sometimes(text()),
                sometimes(bytes(random.nextInt(20))),
                Stream.generate(() -> new UserProperty("k" + random.nextInt(2), text()))
                        .limit(users)
                        .toList());
    }

    private static MqttProperties inNetty(MessageProperties ours) {
        MqttProperties theirs = new MqttProperties();
        if (ours.expirySeconds() != null) {
            theirs.add(
                    new IntegerProperty(MqttProperties.PUBLICATION_EXPIRY_INTERVAL, (int) (long) ours.expirySeconds()));
        }
        if (ours.contentType() != null) {
            theirs.add(new StringProperty(MqttProperties.CONTENT_TYPE, ours.contentType()));
        }
        if (ours.responseTopic() != null) {
            theirs.add(new StringProperty(MqttProperties.RESPONSE_TOPIC, ours.responseTopic()));
        }
        if (ours.correlationData() != null) {
            theirs.add(new BinaryProperty(MqttProperties.CORRELATION_DATA, ours.correlationData()));
        }
        ours.user().forEach(user -> theirs.add(new MqttProperties.UserProperty(user.name(), user.value())));
        return theirs;
    }

    private static List<Object> flatten(MqttProperties properties) {
        return properties.listAll().stream()
                .sorted(Comparator.comparingInt(property -> property.propertyId()))
                .<Object>map(property -> List.of(
                        property.propertyId(),
                        property.value() instanceof byte[] binary ? ByteBuffer.wrap(binary) : property.value()))
                .toList();
    }

    @Test
    void aConnectIsReadAsItWasWritten() {
        forEachSeed(300, () -> {
            boolean clean = random.nextBoolean();
            int keepAlive = random.nextInt(1 << 16);
            String username = random.nextBoolean() ? text() : null;
            byte[] password = username != null && random.nextBoolean() ? bytes(random.nextInt(9)) : null;
            Capacity capacity =
                    new Capacity(1 + random.nextInt(0xFFFF), 1 + random.nextInt(1 << 20), random.nextInt(9));
            Packet.Will will = new Packet.Will(
                    Topic.of(text()),
                    random.nextInt(3),
                    random.nextBoolean(),
                    0,
                    Content.of(someProperties(), bytes(random.nextInt(300))));

            Connect read = (Connect) decode(connect()
                    .cleanSession(clean)
                    .keepAlive(keepAlive)
                    .username(username)
                    .password(password)
                    .properties(Packets.properties(
                            new IntegerProperty(MqttProperties.RECEIVE_MAXIMUM, capacity.receiveMaximum()),
                            new IntegerProperty(MqttProperties.MAXIMUM_PACKET_SIZE, capacity.maxPacketSize()),
                            new IntegerProperty(MqttProperties.TOPIC_ALIAS_MAXIMUM, capacity.topicAliases())))
                    .willFlag(true)
                    .willTopic(will.topic().name())
                    .willQoS(MqttQoS.valueOf(will.qos()))
                    .willRetain(will.retain())
                    .willMessage(will.content().payload())
                    .willProperties(inNetty(will.content().decodeProperties()))
                    .build());

            assertThat(read)
                    .extracting(Connect::version, Connect::cleanStart, Connect::keepAliveSeconds, Connect::username)
                    .containsExactly(version, clean, keepAlive, username);
            assertThat(read.password()).isEqualTo(password);
            assertThat(read.capacity())
                    .isEqualTo(version == ProtocolVersion.V5 ? capacity : new Capacity(0xFFFF, Packet.MAX_SIZE, 0));
            assertThat(read.will())
                    .extracting(
                            Packet.Will::qos,
                            Packet.Will::retain,
                            w -> w.topic().name(),
                            w -> w.content().payload())
                    .containsExactly(
                            will.qos(),
                            will.retain(),
                            will.topic().name(),
                            will.content().payload());
            assertThat(flatten(inNetty(read.will().content().decodeProperties())))
                    .isEqualTo(flatten(inNetty(will.content().decodeProperties())));
        });
    }

    @Test
    void aPublishPassesThroughBothDirectionsUnchanged() {
        PublishEncoder encoder = new PublishEncoder();
        forEachSeed(300, () -> {
            decode(connect().build());
            int size = SIZES.get(random.nextInt(SIZES.size() - Math.min(1, random.nextInt(5))));
            byte[] payload = bytes(size + (size < 100 ? 0 : random.nextInt(200)));
            MqttProperties properties = inNetty(someProperties());
            int qos = random.nextInt(3);
            MqttPublishMessage sent = MqttMessageBuilders.publish()
                    .topicName(text() + "/" + text())
                    .qos(MqttQoS.valueOf(qos))
                    .retained(random.nextBoolean())
                    .messageId(qos == 0 ? -1 : 1 + random.nextInt(0xFFFF))
                    .properties(properties)
                    .payload(Unpooled.wrappedBuffer(payload))
                    .build();

            Publish read = (Publish) decode(sent);
            long expiry = read.content().expirySeconds();
            Extras extras = expiry == Content.NEVER ? Extras.NONE : new Extras(expiry, new int[0], 0, false);
            Frame frame = encoder.encode(read.topic(), read.content(), version, read.qos(), extras);
            ByteBuf out = Unpooled.buffer();
            frame.write(out, read.qos(), read.retain(), false, read.packetId());
            netty.writeInbound(
                    out.writeBytes(read.content().body(), read.content().size() - frame.detached(), frame.detached()));

            MqttPublishMessage back = netty.readInbound();
            assertThat(back.variableHeader().toString())
                    .isEqualTo(sent.variableHeader().toString());
            assertThat(back.fixedHeader())
                    .extracting(MqttFixedHeader::qosLevel, MqttFixedHeader::isRetain)
                    .containsExactly(MqttQoS.valueOf(qos), sent.fixedHeader().isRetain());
            assertThat(flatten(back.variableHeader().properties())).isEqualTo(flatten(properties));
            assertThat(back.payload()).isEqualTo(Unpooled.wrappedBuffer(payload));
            back.release();
        });
    }

    private Request someRequest() {
        String filter = text() + List.of("", "/+", "/#", "/+/x").get(random.nextInt(4));
        return new Request(
                new Filter(random.nextInt(4) == 0 ? text() : null, TopicFilter.parse(filter)),
                random.nextInt(3),
                false,
                sometimes(true) != null,
                RetainHandling.numbered(version == ProtocolVersion.V5 ? random.nextInt(3) : 0),
                0);
    }

    private MqttMessage subscribe(int packetId, List<Request> requests) {
        MqttMessageBuilders.SubscribeBuilder subscribe =
                MqttMessageBuilders.subscribe().messageId(packetId);
        for (Request request : requests) {
            subscribe.addSubscription(
                    request.filter().toString(),
                    new MqttSubscriptionOption(
                            MqttQoS.valueOf(request.qos()),
                            request.noLocal(),
                            request.retainAsPublished(),
                            RetainedHandlingPolicy.valueOf(
                                    List.of(RetainHandling.values()).indexOf(request.retainHandling()))));
        }
        return subscribe.build();
    }

    @Test
    void aSubscribeIsReadAsItWasWritten() {
        forEachSeed(300, () -> {
            decode(connect().build());
            Subscribe sent = new Subscribe(
                    1 + random.nextInt(0xFFFF),
                    Stream.generate(this::someRequest)
                            .limit(1 + random.nextInt(5))
                            .toList());

            assertThat(decode(subscribe(sent.packetId(), sent.requests()))).isEqualTo(sent);
        });
    }

    @Test
    void aPacketWithAChangedByteIsReadOrRefusedAndNeverOverrun() {
        AtomicInteger refused = new AtomicInteger();
        forEachSeed(2000, () -> {
            decode(connect().build());
            byte[] bytes = encode(
                    random.nextBoolean()
                            ? subscribe(1, List.of(someRequest()))
                            : Packets.publish(text(), "m", 1, false, 1, new MqttProperties.UserProperty("k", text())));
            bytes[random.nextInt(Math.min(bytes.length, 24))] = (byte) random.nextInt(256);
            try {
                decoder.next(Unpooled.wrappedBuffer(bytes));
            } catch (ProtocolException e) {
                refused.incrementAndGet();
            }
        });
        assertThat(refused).hasPositiveValue();
    }
}
