package dev.millrace.connectors.mqtt.internal.source;

import dev.millrace.connectors.mqtt.internal.client.Protocol;
import dev.millrace.connectors.mqtt.internal.client.PublishPacket;
import dev.millrace.core.internal.Recent;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.zip.CRC32C;

/**
 * Tells, for one connection, a retained message that the broker replays at SUBSCRIBE from one that was just published.
 * A device that retains ON, OFF and ON again has sent three messages, so equal content alone proves nothing.
 */
final class RetainedReplays {
    enum Verdict {
        LIVE,
        /** Perhaps stored by an earlier run, so its id must come from its content. */
        REPLAY,
        ALREADY_STORED
    }

    private final Protocol protocol;
    private final boolean sessionPresent;
    private final RetainedMemory stored;
    private final Set<String> retainedTopics = new HashSet<>();

    RetainedReplays(Protocol protocol, boolean sessionPresent, RetainedMemory stored) {
        this.protocol = protocol;
        this.sessionPresent = sessionPresent;
        this.stored = stored;
    }

    Verdict judge(PublishPacket publication) {
        if (!publication.retain()) {
            return Verdict.LIVE;
        }
        if (protocol == Protocol.V5) {
            // Live messages keep their flag. Only a new subscription gets a replay, as its topic's first message.
            if (sessionPresent || !isFirstOfItsTopic(publication)) {
                return Verdict.LIVE;
            }
        } else if (sessionPresent && isFirstOfItsTopic(publication)) {
            // Only replays have the flag, and every SUBSCRIBE brings one for each topic, which a session that was kept
            // has had before. A second is what an earlier connection left unacknowledged.
            return Verdict.ALREADY_STORED;
        }
        return stored.isLatest(publication) ? Verdict.ALREADY_STORED : Verdict.REPLAY;
    }

    void committed(PublishPacket publication) {
        if (publication.retain() || protocol == Protocol.V3) {
            stored.remember(publication);
        }
    }

    /** Past the limit every message counts as a later one, which may store it again but never skips it. */
    private boolean isFirstOfItsTopic(PublishPacket publication) {
        return retainedTopics.size() < RetainedMemory.MAX_TOPICS && retainedTopics.add(publication.topic());
    }

    /** A checksum of what was last stored from each topic. It outlives connections, but not the process. */
    static final class RetainedMemory {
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
}
