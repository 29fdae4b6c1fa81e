package dev.millrace.databases.duckdb.internal.imports;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStreamWriter;
import java.io.Reader;
import java.io.Writer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** A text file, in the encoding that its byte order mark or its user names, or else in UTF-8. */
final class ImportText {
    static final String NOT_UTF_8 = "is not UTF-8; name its encoding with --encoding, such as windows-1252";

    private static final int HEAD_BYTES = 1 << 20;

    private final ImportFile file;
    private final ImportSpace space;
    private final Charset charset;
    private final int markLength;
    private final String head;

    ImportText(ImportFile file, @Nullable Charset named, ImportSpace space) throws IOException {
        this.file = file;
        this.space = space;
        byte[] bytes;
        try (InputStream in = Files.newInputStream(file.path())) {
            bytes = in.readNBytes(HEAD_BYTES);
        }
        String mark = HexFormat.of().formatHex(bytes, 0, Math.min(3, bytes.length));
        charset = mark.startsWith("fffe") || mark.startsWith("feff")
                ? StandardCharsets.UTF_16
                : named == null || mark.equals("efbbbf") ? UTF_8 : named;
        String text = new String(bytes, charset);
        markLength = text.startsWith("\uFEFF") ? 1 : 0;
        head = text.substring(markLength);
        if (head.isBlank()) {
            throw file.fault("is empty");
        }
        if (head.indexOf('\0') >= 0) {
            throw file.fault("is not CSV, JSON Lines or Parquet, or needs --encoding, such as UTF-16LE");
        }
    }

    /** Its start, which may end within a line. */
    String head() {
        return head;
    }

    /** A file with the text from that character of the {@link #head} on. */
    Path asUtf8From(int first) throws IOException {
        if (first + markLength == 0 && charset.equals(UTF_8)) {
            return file.path();
        }
        Path copy = space.newFile();
        try (Reader in = Files.newBufferedReader(file.path(), charset);
                Writer out = new OutputStreamWriter(space.write(copy), UTF_8)) {
            in.skip((long) first + markLength);
            in.transferTo(out);
        } catch (CharacterCodingException e) {
            throw file.fault(charset.equals(UTF_8) ? NOT_UTF_8 : "is not in the encoding " + charset);
        }
        return copy;
    }
}
