package dev.millrace.pgwire.internal.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.Printable;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.Arrays;
import java.util.List;

/** One message to a client, built a field at a time. */
public final class ServerMessage {
    private static final int MAX_ERROR_CHARACTERS = 4000;

    private final ByteBuf bytes = Unpooled.buffer(32);

    private ServerMessage(char type) {
        bytes.writeByte(type).writeInt(0);
    }

    /** A column as a RowDescription gives it. */
    public record Field(String name, int typeOid, int typeLength, int typeModifier, boolean binary) {
        public Field withoutModifier() {
            return new Field(name, typeOid, typeLength, -1, binary);
        }
    }

    public static byte[] authenticationOk() {
        return new ServerMessage('R').int32(0).done();
    }

    public static byte[] authenticationSasl(String mechanism) {
        return new ServerMessage('R').int32(10).string(mechanism).string("").done();
    }

    public static byte[] authenticationSaslContinue(String challenge) {
        return new ServerMessage('R').int32(11).text(challenge).done();
    }

    public static byte[] authenticationSaslFinal(String outcome) {
        return new ServerMessage('R').int32(12).text(outcome).done();
    }

    public static byte[] negotiateProtocolVersion(int version, List<String> unknownOptions) {
        ServerMessage message = new ServerMessage('v').int32(version).int32(unknownOptions.size());
        unknownOptions.forEach(message::string);
        return message.done();
    }

    public static byte[] backendKeyData(int processId, int secret) {
        return new ServerMessage('K').int32(processId).int32(secret).done();
    }

    public static byte[] parameterStatus(String name, String value) {
        return new ServerMessage('S').string(name).string(value).done();
    }

    public static byte[] readyForQuery(char transactionStatus) {
        return new ServerMessage('Z').text(String.valueOf(transactionStatus)).done();
    }

    public static byte[] parseComplete() {
        return new ServerMessage('1').done();
    }

    public static byte[] bindComplete() {
        return new ServerMessage('2').done();
    }

    public static byte[] closeComplete() {
        return new ServerMessage('3').done();
    }

    public static byte[] noData() {
        return new ServerMessage('n').done();
    }

    public static byte[] portalSuspended() {
        return new ServerMessage('s').done();
    }

    public static byte[] emptyQueryResponse() {
        return new ServerMessage('I').done();
    }

    public static byte[] commandComplete(String tag) {
        return new ServerMessage('C').string(tag).done();
    }

    public static byte[] parameterDescription(int[] typeOids) {
        ServerMessage message = new ServerMessage('t').int16(typeOids.length);
        Arrays.stream(typeOids).forEach(message::int32);
        return message.done();
    }

    /** No column is said to come from a table, so no driver tries to update one. */
    public static byte[] rowDescription(List<Field> fields) {
        ServerMessage message = new ServerMessage('T').int16(fields.size());
        for (Field field : fields) {
            message.string(field.name()).int32(0).int16(0);
            message.int32(field.typeOid()).int16(field.typeLength()).int32(field.typeModifier());
            message.int16(field.binary() ? 1 : 0);
        }
        return message.done();
    }

    public static byte[] error(PgError error) {
        return problem("ERROR", error);
    }

    /** The connection closes after it. */
    public static byte[] fatal(PgError error) {
        return problem("FATAL", error);
    }

    private static byte[] problem(String severity, PgError error) {
        String[] parts = Printable.cut(String.valueOf(error.getMessage()), MAX_ERROR_CHARACTERS)
                .split("\n", 2);
        ServerMessage message = new ServerMessage('E').string("S" + severity).string("V" + severity);
        message.string("C" + error.state().code()).string("M" + parts[0]);
        if (parts.length > 1) {
            message.string("D" + parts[1].strip());
        }
        return message.string("").done();
    }

    private ServerMessage int16(int value) {
        bytes.writeShort(value);
        return this;
    }

    private ServerMessage int32(int value) {
        bytes.writeInt(value);
        return this;
    }

    private ServerMessage text(String value) {
        bytes.writeBytes(value.getBytes(UTF_8));
        return this;
    }

    /** A NUL in a name or an error would end the field early, and the client would misread the rest. */
    private ServerMessage string(String value) {
        return text(value.replace('\0', '?') + '\0');
    }

    private byte[] done() {
        return ByteBufUtil.getBytes(bytes.setInt(1, bytes.writerIndex() - 1));
    }
}
