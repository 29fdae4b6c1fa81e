package dev.millrace.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.codec.Content;
import dev.millrace.broker.internal.codec.Packet;
import dev.millrace.broker.internal.codec.PacketDecoder;
import dev.millrace.broker.internal.codec.ProtocolException;
import dev.millrace.broker.internal.codec.ProtocolVersion;
import dev.millrace.broker.internal.codec.PublishEncoder;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** However a client's bytes are cut up they give the same packets or refusal, and a PUBLISH survives re-encoding. */
final class MqttFuzz {
    private static final int MAX_PACKET = 1 << 20;
    private static final byte[] CONNECT_5 = HexFormat.of().parseHex("100d00044d51545405020000000000");

    private MqttFuzz() {}

    static void accept(byte[] input) {
        assertThat(decode(input, 1)).isEqualTo(decode(input, input.length));
    }

    private static List<String> decode(byte[] input, int atOnce) {
        PacketDecoder decoder = new PacketDecoder(MAX_PACKET);
        ByteBuf arrived = Unpooled.wrappedBuffer(input);
        List<String> seen = new ArrayList<>();
        for (int end = 0; end < input.length; ) {
            end += atOnce;
            arrived.writerIndex(end);
            while (true) {
                Packet packet;
                try {
                    packet = decoder.next(arrived);
                } catch (ProtocolException refusal) {
                    seen.add(refusal.reason() + " " + refusal.getMessage());
                    return seen;
                }
                if (packet == null) {
                    break;
                }
                seen.add(packet.getClass().getSimpleName() + " up to " + arrived.readerIndex());
                if (packet instanceof Packet.Publish publish) {
                    assertSurvivesEncoding(publish);
                }
            }
        }
        return seen;
    }

    private static void assertSurvivesEncoding(Packet.Publish publish) {
        Content content = Content.of(
                publish.content().decodeProperties(), publish.content().payload());
        PublishEncoder.Frame frame = new PublishEncoder()
                .encode(publish.topic(), content, ProtocolVersion.V5, 1, PublishEncoder.Extras.NONE);
        ByteBuf wire = Unpooled.buffer().writeBytes(CONNECT_5);
        frame.write(wire, 1, false, false, 1);
        wire.writeBytes(content.body(), content.size() - frame.detached(), frame.detached());

        PacketDecoder decoder = new PacketDecoder(2 * MAX_PACKET);
        decoder.next(wire);
        Packet.Publish again = (Packet.Publish) decoder.next(wire);
        assertThat(again.topic().name()).isEqualTo(publish.topic().name());
        assertThat(again.content().payload()).isEqualTo(publish.content().payload());
        assertThat(again.content().decodeProperties().user())
                .isEqualTo(publish.content().decodeProperties().user());
    }
}
