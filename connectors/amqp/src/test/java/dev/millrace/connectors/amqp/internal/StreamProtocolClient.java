package dev.millrace.connectors.amqp.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.ChildProcess;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.util.zip.GZIPOutputStream;

/** Enough of RabbitMQ's stream protocol to write to a stream what AMQP cannot. */
final class StreamProtocolClient implements AutoCloseable {
    private static final int DECLARE_PUBLISHER = 1;
    private static final int PUBLISH = 2;
    private static final int PUBLISH_CONFIRM = 3;
    private static final int STORE_OFFSET = 10;
    private static final int QUERY_OFFSET = 11;
    private static final int PEER_PROPERTIES = 17;
    private static final int SASL_HANDSHAKE = 18;
    private static final int SASL_AUTHENTICATE = 19;
    private static final int TUNE = 20;
    private static final int OPEN = 21;
    private static final int RESPONSE = 0x8000;
    private static final byte PUBLISHER = 0;
    private static final byte GZIP_BATCH = (byte) 0x90;

    /** An AMQP 1.0 data section of one byte. */
    private static final byte[] MESSAGE = {0, 0x53, 0x75, (byte) 0xA0, 1, 'z'};

    private final Socket socket;
    private final String stream;
    private long sequence;

    StreamProtocolClient(int port, String stream) throws IOException {
        this.stream = stream;
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout((int) ChildProcess.PATIENCE.toMillis());
        ask(PEER_PROPERTIES, 0);
        ask(SASL_HANDSHAKE);
        ask(SASL_AUTHENTICATE, "PLAIN", "\0guest\0guest".getBytes(UTF_8));
        receive(TUNE);
        send(TUNE, 1 << 20, 0);
        ask(OPEN, "/");
        ask(DECLARE_PUBLISHER, PUBLISHER, "", stream);
    }

    void publishCompressed(int messages) throws IOException {
        ByteArrayOutputStream compressed = new ByteArrayOutputStream();
        try (GZIPOutputStream gzip = new GZIPOutputStream(compressed)) {
            for (int i = 0; i < messages; i++) {
                gzip.write(encode(MESSAGE));
            }
        }
        int size = messages * encode(MESSAGE).length;
        send(PUBLISH, PUBLISHER, 1, ++sequence, GZIP_BATCH, (short) messages, size, compressed.toByteArray());
        receive(PUBLISH_CONFIRM);
    }

    /** As a reader does. It takes up one offset. */
    void storeOffset() throws IOException {
        send(STORE_OFFSET, "reader", stream, ++sequence);
        ask(QUERY_OFFSET, "reader", stream);
    }

    private void ask(int command, Object... fields) throws IOException {
        send(command, 1, ByteBuffer.wrap(encode(fields)));
        assertThat(receive(RESPONSE | command).getShort(8))
                .as("the response code")
                .isOne();
    }

    private void send(int command, Object... fields) throws IOException {
        socket.getOutputStream().write(encode(encode((short) command, (short) 1, ByteBuffer.wrap(encode(fields)))));
    }

    private ByteBuffer receive(int command) throws IOException {
        DataInputStream in = new DataInputStream(socket.getInputStream());
        ByteBuffer frame = ByteBuffer.wrap(in.readNBytes(in.readInt()));
        assertThat(Short.toUnsignedInt(frame.getShort(0))).isEqualTo(command);
        return frame;
    }

    /** Texts and arrays follow their length, and a buffer is written as it is. */
    private static byte[] encode(Object... fields) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        for (Object field : fields) {
            if (field instanceof String text) {
                out.writeUTF(text);
            } else if (field instanceof byte[] array) {
                out.writeInt(array.length);
                out.write(array);
            } else if (field instanceof ByteBuffer buffer) {
                Channels.newChannel(out).write(buffer);
            } else if (field instanceof Byte number) {
                out.writeByte(number);
            } else if (field instanceof Short number) {
                out.writeShort(number);
            } else if (field instanceof Integer number) {
                out.writeInt(number);
            } else {
                out.writeLong((Long) field);
            }
        }
        return bytes.toByteArray();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
