package dev.millrace.connectors.amqp.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;

/**
 * Asks over RabbitMQ's stream protocol where a stream holds messages. A stream is a row of chunks, and the header of each
 * says which offsets it takes and whether they are messages or RabbitMQ's own records. Only headers are read.
 */
final class StreamChunks {
    private static final int SUBSCRIBE = 7;
    private static final int DELIVER = 8;
    private static final int CREDIT = 9;
    private static final int PEER_PROPERTIES = 17;
    private static final int SASL_HANDSHAKE = 18;
    private static final int SASL_AUTHENTICATE = 19;
    private static final int TUNE = 20;
    private static final int OPEN = 21;
    private static final int CLOSE = 22;
    private static final int RESPONSE = 0x8000;
    private static final int OK = 1;
    private static final int SUBSCRIPTION = 0;
    private static final int FROM_AN_OFFSET = 4;
    private static final int CHUNK_OF_MESSAGES = 0;

    /** The subscription, then a chunk's version, type, entries, records, time, epoch and first offset. */
    private static final int BYTES_UP_TO_THE_OFFSET = 1 + 1 + 1 + 2 + 4 + 8 + 8 + 8;

    private final Socket socket;
    private final DataInputStream in;

    /** What is left of the frame that was last begun. */
    private long unread;

    private interface Fields {
        void write(DataOutputStream out) throws IOException;
    }

    /** The caller closes the socket. */
    StreamChunks(Socket socket, String username, String password, String virtualHost) throws IOException {
        this.socket = socket;
        this.in = new DataInputStream(socket.getInputStream());
        ask(PEER_PROPERTIES, "the connection", out -> out.writeInt(0));
        ask(SASL_HANDSHAKE, "the login", out -> {});
        ask(SASL_AUTHENTICATE, "the login", out -> {
            byte[] login = ("\0" + username + "\0" + password).getBytes(UTF_8);
            writeText(out, "PLAIN");
            out.writeInt(login.length);
            out.write(login);
        });
        await(TUNE, 4);
        int largestFrame = in.readInt();
        send(TUNE, out -> {
            out.writeInt(largestFrame);
            out.writeInt(0);
        });
        ask(OPEN, "the virtual host", out -> writeText(out, virtualHost));
    }

    /** The first offset from this one on that is a message's. The stream must have one. It can be asked once. */
    long firstMessageFrom(String stream, long offset) throws IOException {
        ask(SUBSCRIBE, "to read the stream on this node", out -> {
            out.writeByte(SUBSCRIPTION);
            writeText(out, stream);
            out.writeShort(FROM_AN_OFFSET);
            out.writeLong(offset);
            out.writeShort(1);
        });
        while (true) {
            await(DELIVER, BYTES_UP_TO_THE_OFFSET);
            in.skipNBytes(2);
            int type = in.readUnsignedByte();
            in.skipNBytes(2);
            long records = Integer.toUnsignedLong(in.readInt());
            in.skipNBytes(16);
            long first = in.readLong();
            if (type == CHUNK_OF_MESSAGES && first + records > offset) {
                ask(CLOSE, "to end", out -> {
                    out.writeShort(OK);
                    writeText(out, "done");
                });
                return Math.max(first, offset);
            }
            send(CREDIT, out -> {
                out.writeByte(SUBSCRIPTION);
                out.writeShort(1);
            });
        }
    }

    private void ask(int command, String what, Fields fields) throws IOException {
        send(command, out -> {
            out.writeInt(command);
            fields.write(out);
        });
        await(RESPONSE | command, 6);
        in.skipNBytes(4);
        int code = in.readUnsignedShort();
        if (code != OK) {
            throw new IOException("the server refused " + what + ", with the code " + code);
        }
    }

    private void send(int command, Fields fields) throws IOException {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        fields.write(new DataOutputStream(body));
        ByteArrayOutputStream frame = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(frame);
        out.writeInt(4 + body.size());
        out.writeShort(command);
        out.writeShort(1);
        body.writeTo(out);
        frame.writeTo(socket.getOutputStream());
    }

    /** Goes to the next frame of this kind, of which the caller then reads so many bytes. */
    private void await(int command, int bytes) throws IOException {
        int found;
        do {
            in.skipNBytes(unread);
            unread = Integer.toUnsignedLong(in.readInt()) - 4;
            found = in.readUnsignedShort();
            in.skipNBytes(2);
        } while (found != command);
        unread -= bytes;
    }

    private static void writeText(DataOutputStream out, String text) throws IOException {
        byte[] bytes = text.getBytes(UTF_8);
        out.writeShort(bytes.length);
        out.write(bytes);
    }
}
