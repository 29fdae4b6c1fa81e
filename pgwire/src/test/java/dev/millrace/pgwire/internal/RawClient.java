package dev.millrace.pgwire.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.Sha256;
import dev.millrace.testkit.Ports;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.util.Base64;
import javax.crypto.Mac;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import javax.crypto.spec.SecretKeySpec;

/** A client that has logged in, and then sends and reads only what its test says. */
final class RawClient implements AutoCloseable {
    private final Socket socket = new Socket();
    private final DataInputStream in;
    final DataOutputStream out;

    RawClient(TestedPort port) throws Exception {
        socket.setReceiveBufferSize(4096);
        socket.setSoTimeout(60_000);
        socket.connect(Ports.address(port.port()));
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        out = new DataOutputStream(socket.getOutputStream());
        write("\0\3\0\0user\0" + TestedPort.USER + "\0\0");
        body();
        send('p', "SCRAM-SHA-256\0\0\0\0\11n,,n=,r=a");
        String challenge = body().substring(5);
        String[] parts = challenge.split(",", -1);
        byte[] salted = SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
                .generateSecret(new PBEKeySpec(
                        TestedPort.SECRET.toCharArray(),
                        Base64.getDecoder().decode(parts[1].substring(2)),
                        Integer.parseInt(parts[2].substring(2)),
                        256))
                .getEncoded();
        byte[] proof = hmac(salted, "Client Key");
        byte[] signature = hmac(Sha256.of(proof), "n=,r=a," + challenge + ",c=biws," + parts[0]);
        for (int i = 0; i < proof.length; i++) {
            proof[i] ^= signature[i];
        }
        send('p', "c=biws," + parts[0] + ",p=" + Base64.getEncoder().encodeToString(proof));
        until('Z');
    }

    private static byte[] hmac(byte[] key, String text) throws Exception {
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(key, mac.getAlgorithm()));
        return mac.doFinal(text.getBytes(UTF_8));
    }

    RawClient send(char type, String body) throws IOException {
        out.write(type);
        write(body);
        return this;
    }

    private void write(String body) throws IOException {
        out.writeInt(4 + body.length());
        out.writeBytes(body);
    }

    /** With its type in front. */
    private String body() throws IOException {
        char type = (char) in.readByte();
        return type + new String(in.readNBytes(in.readInt() - 4), UTF_8);
    }

    /** The types of the messages up to one of this type, with the SQLSTATE of each error. */
    String until(char last) throws IOException {
        StringBuilder types = new StringBuilder();
        for (char type = 0; type != last; ) {
            String message = body();
            type = message.charAt(0);
            types.append(
                    type == 'E'
                            ? "("
                                    + message.substring(message.indexOf("\0C") + 2)
                                            .substring(0, 5) + ")"
                            : type);
        }
        return types.toString();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
