package dev.millrace.connectors.mqtt.internal.source;

import dev.millrace.connectors.mqtt.internal.client.PublishPacket;
import dev.millrace.core.internal.Recent;
import java.util.Map;
import java.util.zip.CRC32C;

/** A checksum of what was last stored from each topic. It outlives connections, but not the process. */
final class RetainedMemory {
    static final int MAX_TOPICS = 100_000;

    private final Map<String, Long> checksums = Recent.map(MAX_TOPICS);

    synchronized void remember(PublishPacket publication) {
        checksums.put(publication.topic(), checksum(publication));
    }

    synchronized boolean isLatest(PublishPacket publication) {
        return Long.valueOf(checksum(publication)).equals(checksums.get(publication.topic()));
    }

    private static long checksum(PublishPacket publication) {
        CRC32C checksum = new CRC32C();
        checksum.update(publication.payload());
        return (long) publication.payload().length << Integer.SIZE | checksum.getValue();
    }
}
