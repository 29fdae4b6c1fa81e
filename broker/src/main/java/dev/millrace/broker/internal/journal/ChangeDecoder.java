package dev.millrace.broker.internal.journal;

import dev.millrace.broker.internal.codec.Content;
import dev.millrace.broker.internal.codec.Packet.Filter;
import dev.millrace.broker.internal.codec.Packet.Request;
import dev.millrace.broker.internal.codec.Packet.RetainHandling;
import dev.millrace.broker.internal.codec.Packet.Will;
import dev.millrace.broker.internal.codec.Topic;
import dev.millrace.broker.internal.journal.StateChange.Connected;
import dev.millrace.broker.internal.journal.StateChange.Copied;
import dev.millrace.broker.internal.journal.StateChange.Dequeued;
import dev.millrace.broker.internal.journal.StateChange.Disconnected;
import dev.millrace.broker.internal.journal.StateChange.Ended;
import dev.millrace.broker.internal.journal.StateChange.Exchanged;
import dev.millrace.broker.internal.journal.StateChange.Occurred;
import dev.millrace.broker.internal.journal.StateChange.Paged;
import dev.millrace.broker.internal.journal.StateChange.Published;
import dev.millrace.broker.internal.journal.StateChange.Queued;
import dev.millrace.broker.internal.journal.StateChange.Retained;
import dev.millrace.broker.internal.journal.StateChange.RetainedDone;
import dev.millrace.broker.internal.journal.StateChange.RetainedScan;
import dev.millrace.broker.internal.journal.StateChange.Sent;
import dev.millrace.broker.internal.journal.StateChange.SentRetained;
import dev.millrace.broker.internal.journal.StateChange.Started;
import dev.millrace.broker.internal.journal.StateChange.Step;
import dev.millrace.broker.internal.journal.StateChange.Subscribed;
import dev.millrace.broker.internal.journal.StateChange.Target;
import dev.millrace.broker.internal.journal.StateChange.Unretained;
import dev.millrace.broker.internal.journal.StateChange.Unsubscribed;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.TopicFilter;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Reads what {@link ChangeEncoder} wrote. */
public final class ChangeDecoder {
    private static final RecordType[] TYPES = RecordType.values();
    private static final Step[] STEPS = Step.values();

    private final FieldReader in;

    private ChangeDecoder(ByteBuffer bytes) {
        this.in = new FieldReader(bytes);
    }

    /** Consumes one change. */
    public static StateChange decode(ByteBuffer bytes) {
        return new ChangeDecoder(bytes).change();
    }

    /** Decodes a record only if it is a message or an event, the two kinds that pipelines read. */
    public static @Nullable StateChange decodeEntry(ByteBuffer bytes) {
        RecordType type = TYPES[bytes.get(bytes.position())];
        return type == RecordType.PUBLISHED || type == RecordType.OCCURRED ? decode(bytes) : null;
    }

    static RecordType type(FieldReader in) {
        return TYPES[in.integer()];
    }

    private StateChange change() {
        return switch (type(in)) {
            case PUBLISHED -> new Published(publication(), in.flag(), in.number(), in.integer(), in.list(this::target));
            case SENT -> new Sent(in.number(), in.integer(), in.number(), delivery());
            case EXCHANGED -> new Exchanged(in.number(), in.integer(), STEPS[in.integer()]);
            case DEQUEUED -> new Dequeued(in.number(), in.number());
            case OCCURRED ->
                new Occurred(
                        in.number(),
                        Event.Type.valueOf(in.text()),
                        sender().client(),
                        in.optionalText(),
                        in.optionalText(),
                        in.text());
            case CONNECTED ->
                new Connected(
                        in.number(),
                        in.uuid(),
                        in.text(),
                        in.text(),
                        sender(),
                        in.text(),
                        in.number(),
                        in.flag() ? will() : null);
            case DISCONNECTED -> new Disconnected(in.number(), in.number(), in.number());
            case ENDED -> new Ended(in.number());
            case SUBSCRIBED ->
                new Subscribed(
                        in.number(),
                        request(),
                        in.number(),
                        in.flag() ? new RetainedScan(in.number(), in.text()) : null);
            case UNSUBSCRIBED -> new Unsubscribed(in.number(), filter());
            case SENT_RETAINED -> new SentRetained(in.number(), in.integer(), filter(), in.text(), delivery());
            case RETAINED_DONE -> new RetainedDone(in.number(), filter());
            case QUEUED ->
                new Queued(in.number(), in.list(this::delivery), in.list(this::page), in.list(this::delivery));
            case UNRETAINED -> new Unretained(in.text());
            case RETAINED -> new Retained(in.text(), locator(), in.number());
            case COPIED -> new Copied(publication());
            case PAGED -> new Paged(in.list(this::delivery));
            case STARTED -> started();
        };
    }

    private Started started() {
        int format = in.integer();
        if (format > RecordType.FORMAT) {
            throw new MillraceException(
                    "The broker's records have format " + format + ", and this Millrace reads up to "
                            + RecordType.FORMAT + ". Run the newer Millrace that wrote them.");
        }
        return new Started(in.uuid());
    }

    private ApplicationMessage publication() {
        return new ApplicationMessage(
                in.number(), sender(), Topic.of(in.bytes()), in.integer(), in.flag(), content(in));
    }

    private EncodedClient sender() {
        return new EncodedClient(in.bytes());
    }

    private Will will() {
        return new Will(Topic.of(in.bytes()), in.integer(), in.flag(), in.number(), content(in));
    }

    static Content content(FieldReader in) {
        return new Content(in.bytes(), in.number() + Content.NEVER, in.bytes());
    }

    private Target target() {
        return new Target(in.number(), in.integer(), in.flag(), subscriptionIds());
    }

    private PendingDelivery delivery() {
        return new PendingDelivery(locator(), in.integer(), in.flag(), subscriptionIds());
    }

    private int[] subscriptionIds() {
        int count = in.integer();
        int[] ids = count == 0 ? PendingDelivery.NO_IDS : new int[count];
        for (int i = 0; i < count; i++) {
            ids[i] = in.integer();
        }
        return ids;
    }

    private Locator locator() {
        long id = in.number();
        return new Locator(id, id + in.number(), in.integer());
    }

    private QueuePage page() {
        return new QueuePage(in.number(), in.integer(), in.number(), in.number());
    }

    private Request request() {
        return new Request(
                filter(), in.integer(), in.flag(), in.flag(), RetainHandling.numbered(in.integer()), in.integer());
    }

    private Filter filter() {
        return new Filter(in.optionalText(), TopicFilter.parse(in.text()));
    }
}
