package dev.millrace.connectors.kafka.internal;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Tells a record from another at the same offset. Stored as {@code @<offset>:<checksum>}. */
record RecordPrint(long offset, long checksum) {
    static final String PREFIX = "@";

    static RecordPrint of(ConsumerRecord<byte[], byte[]> record) {
        CRC32C checksum = new CRC32C();
        checksum.update(ByteBuffer.allocate(Long.BYTES).putLong(0, record.timestamp()));
        checksum.update(RecordReader.orEmpty(record.key()));
        checksum.update(RecordReader.orEmpty(record.value()));
        return new RecordPrint(record.offset(), checksum.getValue());
    }

    static RecordPrint parse(String text) {
        int colon = text.indexOf(':');
        return new RecordPrint(
                Long.parseLong(text.substring(PREFIX.length(), colon)), Long.parseLong(text.substring(colon + 1), 16));
    }

    String text() {
        return PREFIX + offset + ":" + Long.toHexString(checksum);
    }
}
