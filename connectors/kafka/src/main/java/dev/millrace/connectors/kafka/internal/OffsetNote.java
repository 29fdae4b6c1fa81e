package dev.millrace.connectors.kafka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.pipeline.Cursors.Place;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.jspecify.annotations.Nullable;

/**
 * What a partition's cursor cannot say of its destination. It goes with the group's offset as that one's metadata, so
 * that whichever member gains the partition knows it. Destinations are named by a digest.
 *
 * @param floor up to here the database was written without a cursor, so a cursor that is older counts for nothing
 * @param start where the group began to fill the destination with a cursor
 */
record OffsetNote(String database, long floor, String access, long start) {
    static final OffsetNote NONE = new OffsetNote("", 0, "", 0);

    private static final Pattern TEXT = Pattern.compile("millrace 1 (\\w*):(\\d{1,18}) (\\w*):(\\d{1,18})");

    static OffsetNote of(@Nullable OffsetAndMetadata offset) {
        Matcher text = TEXT.matcher(offset == null ? "" : offset.metadata());
        return text.matches()
                ? new OffsetNote(
                        text.group(1), Long.parseLong(text.group(2)), text.group(3), Long.parseLong(text.group(4)))
                : NONE;
    }

    long floorIn(Place place) {
        return database.equals(digest(place.database())) ? floor : 0;
    }

    OptionalLong startIn(Place place) {
        return access.equals(digest(place.access())) ? OptionalLong.of(start) : OptionalLong.empty();
    }

    OffsetNote startingAt(Place place, long offset) {
        return new OffsetNote(database, floor, digest(place.access()), offset);
    }

    static OffsetNote writtenWithoutCursor(Place place, long next) {
        return new OffsetNote(digest(place.database()), next, "", 0);
    }

    OffsetAndMetadata with(long next) {
        return new OffsetAndMetadata(
                next, equals(NONE) ? "" : "millrace 1 " + database + ":" + floor + " " + access + ":" + start);
    }

    private static String digest(String name) {
        return Long.toHexString(UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).getMostSignificantBits());
    }
}
