package dev.millrace.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.ChildProcess;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.stream.Stream;

/** MQTT 3.1.1 on a blocking socket, for what client libraries will not do: stop reading, or send any text. */
final class PlainMqttClient implements AutoCloseable {
    private final Socket socket;
    private final DataInputStream in;
    private final OutputStream out;

    /** Returns once it has been let in. */
    PlainMqttClient(int port, String clientId, boolean persistent) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout((int) ChildProcess.PATIENCE.toMillis());
        socket.setTcpNoDelay(true);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        out = new BufferedOutputStream(socket.getOutputStream());
        send(0x10, text("MQTT"), new byte[] {4, (byte) (persistent ? 0 : 2), 0, 0}, text(clientId));
        assertThat(read(0x20)[1]).as("the CONNACK's code").isZero();
    }

    /** Subscribes at QoS 1, and returns whether that was granted. */
    boolean subscribe(String filter) throws IOException {
        send(0x82, new byte[] {0, 1}, text(filter), new byte[] {1});
        return read(0x90)[2] == 1;
    }

    /** Publishes at QoS 1, and waits for the acknowledgement. */
    void publish(String topic, byte[] payload) throws IOException {
        send(0x32, text(topic), new byte[] {0, 1}, payload);
        read(0x40);
    }

    /** Acknowledges the next message, and returns its payload. */
    ByteBuffer receive() throws IOException {
        ByteBuffer body = ByteBuffer.wrap(read(0x30));
        body.position(2 + body.getShort(0));
        send(0x40, new byte[] {body.get(), body.get()});
        return body.slice();
    }

    private static byte[] text(String text) {
        byte[] utf8 = text.getBytes(UTF_8);
        return ByteBuffer.allocate(2 + utf8.length)
                .putShort((short) utf8.length)
                .put(utf8)
                .array();
    }

    private void send(int firstByte, byte[]... fields) throws IOException {
        out.write(firstByte);
        int length = Stream.of(fields).mapToInt(field -> field.length).sum();
        for (; length >= 128; length >>= 7) {
            out.write(length | 128);
        }
        out.write(length);
        for (byte[] field : fields) {
            out.write(field);
        }
        out.flush();
    }

    private byte[] read(int type) throws IOException {
        assertThat(in.readUnsignedByte() & 0xF0).as("the packet's type").isEqualTo(type);
        int length = 0;
        for (int shift = 0, next = 128; next >= 128; shift += 7) {
            next = in.readUnsignedByte();
            length |= (next & 127) << shift;
        }
        byte[] body = new byte[length];
        in.readFully(body);
        return body;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
