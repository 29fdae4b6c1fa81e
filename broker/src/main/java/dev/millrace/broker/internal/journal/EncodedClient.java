package dev.millrace.broker.internal.journal;

import dev.millrace.core.internal.message.Client;
import java.nio.ByteBuffer;

/** A {@link Client} as it is stored: encoded once for all its messages, and decoded only for those who ask. */
public record EncodedClient(byte[] encoded) {
    public static final EncodedClient UNKNOWN = of(Client.UNKNOWN);

    public static EncodedClient of(Client client) {
        FieldWriter out = new FieldWriter();
        out.optionalText(client.id()).optionalText(client.username()).optionalText(client.certificateCn());
        return new EncodedClient(out.toArray());
    }

    public Client client() {
        FieldReader in = new FieldReader(ByteBuffer.wrap(encoded));
        return new Client(in.optionalText(), in.optionalText(), in.optionalText());
    }
}
