package dev.millrace.testkit.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.testkit.Ports;
import java.io.EOFException;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.List;

/** One connection: frames packets, logs in and subscribes. */
abstract sealed class LoadClient permits Publisher, Subscriber {
    static final int PUBLISH = 0x30;
    static final int PUBACK = 0x40;
    static final int PUBREC = 0x50;
    static final int PUBREL = 0x62;
    static final int PUBCOMP = 0x70;
    static final int FIRST_FAILURE_CODE = 0x80;

    private static final int CONNECT = 0x10;
    private static final int CONNACK = 0x20;
    private static final int SUBSCRIBE = 0x82;
    private static final int SUBACK = 0x90;
    private static final int PINGREQ = 0xC0;
    private static final int PINGRESP = 0xD0;
    private static final int DISCONNECT = 0xE0;
    private static final short KEEP_ALIVE_SECONDS = 3600;
    private static final byte[] NO_PROPERTIES = {0};
    private static final byte[] SESSION_EXPIRES_IN_A_DAY = {5, 0x11, 0, 1, 0x51, (byte) 0x80};

    final Load load;
    final LoadTally tally;
    final int number;
    int receiveMaximum = 65_535;

    private final ByteChannel channel;
    private final SelectionKey key;
    private ByteBuffer in;
    private ByteBuffer out = ByteBuffer.allocate(256);
    private int repliesAwaited = 1;

    LoadClient(Load load, LoadTally tally, int number, Selector selector, int readSize) throws IOException {
        this.load = load;
        this.tally = tally;
        this.number = number;
        in = ByteBuffer.allocate(readSize);
        SocketChannel socket = SocketChannel.open(Ports.address(load.port));
        socket.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
        key = socket.register(selector, SelectionKey.OP_READ, this);
        channel = load.tls == null ? socket : new TlsChannel(socket, load.tls);
    }

    /** The filters to subscribe to once connected. */
    abstract List<String> filters();

    /** A packet of a publish exchange. The buffer holds its body. */
    abstract void onPacket(int header, ByteBuffer body);

    final void connect(String clientId, boolean persistent) throws IOException {
        LoadLogin login = load.logins == null ? null : load.logins.apply(number);
        ByteBuffer body = ByteBuffer.allocate(1024);
        putString(body, "MQTT");
        body.put((byte) (load.mqtt5 ? 5 : 4));
        body.put((byte) ((persistent ? 0 : 0x02) | (login == null ? 0 : 0xC0))).putShort(KEEP_ALIVE_SECONDS);
        if (load.mqtt5) {
            body.put(persistent ? SESSION_EXPIRES_IN_A_DAY : NO_PROPERTIES);
        }
        putString(body, clientId);
        if (login != null) {
            putString(body, login.username());
            putString(body, login.password());
        }
        begin(CONNECT, body.position()).put(body.flip());
        flush();
    }

    /** Counts as connected again once the broker has answered, and so has read all that came before. */
    final void ping() throws IOException {
        repliesAwaited++;
        tally.connected--;
        begin(PINGREQ, 0);
        flush();
    }

    private void subscribe(String filter) {
        ByteBuffer body = ByteBuffer.allocate(8 + 3 * filter.length()).putShort((short) repliesAwaited++);
        if (load.mqtt5) {
            body.put(NO_PROPERTIES);
        }
        putString(body, filter);
        body.put((byte) load.qos);
        begin(SUBSCRIBE, body.position()).put(body.flip());
    }

    private static void putString(ByteBuffer to, String text) {
        byte[] bytes = text.getBytes(UTF_8);
        to.putShort((short) bytes.length).put(bytes);
    }

    /** Queues a fixed header, and returns the buffer that the body must be put in. */
    final ByteBuffer begin(int header, int bodyLength) {
        out = Buffers.withRoom(out, 5 + bodyLength).put((byte) header);
        Buffers.putVariable(out, bodyLength);
        return out;
    }

    final int unsentBytes() {
        return out.position();
    }

    final boolean isFlushed() {
        return out.position() == 0 && !(channel instanceof TlsChannel tls && tls.hasUnsent());
    }

    final void flush() throws IOException {
        if (!isFlushed()) {
            channel.write(out.flip());
            out.compact();
        }
        boolean wantsToWrite = !isFlushed() && !(channel instanceof TlsChannel tls && tls.awaitsHandshakeReply());
        key.interestOps(SelectionKey.OP_READ | (wantsToWrite ? SelectionKey.OP_WRITE : 0));
    }

    final void stopReading() {
        key.interestOps(0);
    }

    final void read() throws IOException {
        in = Buffers.withRoom(in, channel instanceof TlsChannel ? TlsChannel.READ_ROOM : in.capacity() / 2);
        if (channel.read(in) < 0) {
            throw new EOFException("the broker closed the connection of client " + number);
        }
        int end = in.flip().limit();
        while (in.remaining() >= 2) {
            int start = in.position();
            int header = in.get() & 0xFF;
            int length = Buffers.getVariable(in);
            if (length < 0 || length > in.remaining()) {
                in.position(start);
                break;
            }
            int next = in.position() + length;
            dispatch(header, in.limit(next));
            in.limit(end).position(next);
        }
        in.compact();
    }

    private void dispatch(int header, ByteBuffer body) {
        switch (header) {
            case CONNACK -> {
                Buffers.skip(body, 1);
                requireCodeBelow(1, body.get(), "refused the connection");
                if (load.mqtt5) {
                    readConnectProperties(body);
                }
                filters().forEach(this::subscribe);
                onReply();
            }
            case SUBACK -> {
                requireCodeBelow(FIRST_FAILURE_CODE, body.get(body.limit() - 1), "refused a subscription");
                onReply();
            }
            case PINGRESP -> onReply();
            case DISCONNECT -> requireCodeBelow(0, body.hasRemaining() ? body.get() : 0, "ended the connection");
            default -> onPacket(header, body);
        }
    }

    private void onReply() {
        if (--repliesAwaited == 0) {
            tally.connected++;
        }
    }

    private void requireCodeBelow(int bound, byte code, String what) {
        if ((code & 0xFF) >= bound) {
            throw new IllegalStateException(
                    "the broker %s of client %d with code 0x%02X".formatted(what, number, code));
        }
    }

    private void readConnectProperties(ByteBuffer body) {
        Buffers.getVariable(body);
        while (body.hasRemaining()) {
            switch (body.get()) {
                case 0x21 -> receiveMaximum = body.getChar();
                case 0x24, 0x25, 0x28, 0x29, 0x2A -> Buffers.skip(body, 1);
                case 0x13, 0x22 -> Buffers.skip(body, 2);
                case 0x11, 0x27 -> Buffers.skip(body, 4);
                case 0x26 -> {
                    Buffers.skip(body, body.getChar());
                    Buffers.skip(body, body.getChar());
                }
                default -> Buffers.skip(body, body.getChar());
            }
        }
    }

    final void close() {
        try (channel) {
            begin(DISCONNECT, 0);
            flush();
        } catch (IOException ignored) {
            // The broker has gone already.
        }
    }
}
