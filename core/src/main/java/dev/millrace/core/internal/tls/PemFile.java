package dev.millrace.core.internal.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.core.internal.InvalidInputException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The text of a PEM file. Whatever stands between its blocks, such as OpenSSL's notes or a BOM, is ignored. */
public record PemFile(Path path, String text) {
    /** A system's whole bundle of authorities is about a twentieth of this. */
    private static final int MAX_BYTES = 4 << 20;

    private static final Pattern BLOCK =
            Pattern.compile("-----BEGIN ([A-Z0-9 ]{1,40})-----((?:[^-]++|-(?!----))*+)-----END \\1-----");

    /** What stands between one BEGIN and END line. */
    public record Block(String label, String body) {
        /** The block alone, as a file would have it. */
        public String text() {
            return "-----BEGIN " + label + "-----\n" + Base64.getMimeEncoder().encodeToString(bytes()) + "\n-----END "
                    + label + "-----\n";
        }

        /** @throws IllegalArgumentException if it is not Base64 */
        byte[] bytes() {
            // Lines with a colon are the headers of an encrypted key.
            return Base64.getMimeDecoder()
                    .decode(body.lines().filter(line -> !line.contains(":")).collect(Collectors.joining()));
        }
    }

    static PemFile read(Path path) {
        try (InputStream in = Files.newInputStream(path)) {
            PemFile file = new PemFile(path, new String(in.readNBytes(MAX_BYTES), ISO_8859_1));
            if (in.read() >= 0) {
                throw file.invalid("is larger than 4 MiB, so it is not a PEM file.", null);
            }
            return file;
        } catch (NoSuchFileException e) {
            throw new InvalidInputException(path + " does not exist. Check the path.", e);
        } catch (AccessDeniedException e) {
            throw new InvalidInputException(path + " may not be read by this user. Check its owner and mode.", e);
        } catch (IOException e) {
            throw new InvalidInputException(path + " cannot be read: " + e.getMessage(), e);
        }
    }

    /** As they are in the file, for one that may be in another format. */
    public byte[] bytes() {
        return text.getBytes(ISO_8859_1);
    }

    public List<Block> blocks(String labelEnding) {
        return BLOCK.matcher(text)
                .results()
                .map(match -> new Block(match.group(1), match.group(2)))
                .filter(block -> block.label().endsWith(labelEnding))
                .toList();
    }

    List<X509Certificate> certificates() {
        List<Block> blocks = blocks("CERTIFICATE");
        if (blocks.isEmpty()) {
            throw invalid("holds no certificate. It must be PEM, with a BEGIN CERTIFICATE and an END line.", null);
        }
        requireWhole();
        try {
            CertificateFactory factory = CertificateFactory.getInstance("X.509");
            List<X509Certificate> certificates = new ArrayList<>();
            for (Block block : blocks) {
                certificates.add(
                        (X509Certificate) factory.generateCertificate(new ByteArrayInputStream(block.bytes())));
            }
            return certificates;
        } catch (CertificateException | IllegalArgumentException e) {
            throw invalid("holds a damaged certificate. Copy the file again.", e);
        }
    }

    void requireWhole() {
        if (text.lastIndexOf("-----BEGIN") > text.lastIndexOf("-----END")) {
            throw invalid("is cut short: its last block has no END line. Copy the file again.", null);
        }
    }

    public InvalidInputException invalid(String problem, @Nullable Throwable cause) {
        return new InvalidInputException(path + " " + problem, cause);
    }

    /** Never the text, which may be a private key. */
    @Override
    public String toString() {
        return path.toString();
    }
}
