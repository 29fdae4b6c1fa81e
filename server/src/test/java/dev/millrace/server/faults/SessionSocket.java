package dev.millrace.server.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.testkit.Ports;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;

/** One connection of a persistent MQTT 3.1.1 session. Its owner keeps the session's state, so that no library hides a fault. */
final class SessionSocket implements AutoCloseable {
    static final int PUBLISH = 3;
    static final int PUBACK = 4;
    static final int PUBREC = 5;
    static final int PUBREL = 6;
    static final int PUBCOMP = 7;
    private static final int SUBSCRIBE = 8;

    /** After this a client gives a member up, as a short keep-alive would have it. */
    private static final int SILENCE_MILLIS = 3_000;

    /** Only a PUBLISH has a topic and a payload. */
    record WirePacket(int type, int qos, int id, String topic, String payload) {}

    private final Socket socket = new Socket();
    private DataInputStream in;
    private DataOutputStream out;

    /** Returns whether the session was present. */
    boolean connect(int port, String clientId) throws IOException {
        socket.connect(Ports.address(port), SILENCE_MILLIS);
        socket.setSoTimeout(SILENCE_MILLIS);
        socket.setTcpNoDelay(true);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
        begin(0x10, 12 + clientId.length());
        out.writeUTF("MQTT");
        out.write(new byte[] {4, 0, 0, 0});
        out.writeUTF(clientId);
        int answer = read().id();
        if ((answer & 0xFF) != 0) {
            throw new IOException("Refused with code " + (answer & 0xFF));
        }
        return answer != 0;
    }

    void subscribe(String filter) throws IOException {
        begin(SUBSCRIBE << 4 | 2, 5 + filter.length());
        out.writeShort(1);
        out.writeUTF(filter);
        out.write(2);
    }

    void publish(String topic, String payload, int qos, int id, boolean again) throws IOException {
        int retain = 1;
        begin(PUBLISH << 4 | (again ? 8 : 0) | qos << 1 | retain, 4 + topic.length() + payload.length());
        out.writeUTF(topic);
        out.writeShort(id);
        out.writeBytes(payload);
    }

    void answer(int type, int id) throws IOException {
        begin(type << 4 | (type == PUBREL ? 2 : 0), 2);
        out.writeShort(id);
    }

    /** Every packet here is shorter than 128 bytes. */
    private void begin(int firstByte, int length) throws IOException {
        out.write(firstByte);
        out.write(length);
    }

    /** Sends what was written, unless a packet is there already. */
    WirePacket read() throws IOException {
        if (in.available() == 0) {
            out.flush();
        }
        int first = in.readUnsignedByte();
        byte[] body = new byte[in.readByte()];
        in.readFully(body);
        DataInputStream fields = new DataInputStream(new ByteArrayInputStream(body));
        String topic = first >> 4 == PUBLISH ? fields.readUTF() : "";
        int id = fields.readUnsignedShort();
        return new WirePacket(first >> 4, first >> 1 & 3, id, topic, new String(fields.readAllBytes(), UTF_8));
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
