package dev.millrace.broker.internal.journal;

import dev.millrace.broker.internal.codec.Content;
import dev.millrace.broker.internal.codec.Packet.Filter;
import dev.millrace.broker.internal.codec.Packet.Request;
import dev.millrace.broker.internal.codec.Packet.Will;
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
import dev.millrace.broker.internal.journal.StateChange.Sent;
import dev.millrace.broker.internal.journal.StateChange.SentRetained;
import dev.millrace.broker.internal.journal.StateChange.Started;
import dev.millrace.broker.internal.journal.StateChange.Subscribed;
import dev.millrace.broker.internal.journal.StateChange.Target;
import dev.millrace.broker.internal.journal.StateChange.Unretained;
import dev.millrace.broker.internal.journal.StateChange.Unsubscribed;

/** Lays out each {@link StateChange} as bytes. {@link ChangeDecoder} mirrors it line for line. */
final class ChangeEncoder {
    private final FieldWriter out;

    ChangeEncoder(FieldWriter out) {
        this.out = out;
    }

    void write(StateChange change) {
        if (change instanceof Published c) {
            out.constant(RecordType.PUBLISHED);
            publication(c.message());
            out.flag(c.retained()).number(c.session()).number(c.packetId()).list(c.targets(), this::target);
        } else if (change instanceof Sent c) {
            out.constant(RecordType.SENT)
                    .number(c.session())
                    .number(c.packetId())
                    .number(c.queue());
            delivery(c.delivery());
        } else if (change instanceof Exchanged c) {
            out.constant(RecordType.EXCHANGED)
                    .number(c.session())
                    .number(c.packetId())
                    .constant(c.step());
        } else if (change instanceof Dequeued c) {
            out.constant(RecordType.DEQUEUED).number(c.queue()).number(c.messageId());
        } else if (change instanceof Occurred c) {
            out.constant(RecordType.OCCURRED).number(c.time()).text(c.type().name());
            out.bytes(EncodedClient.of(c.client()).encoded());
            out.optionalText(c.sessionId()).optionalText(c.address()).text(c.details());
        } else if (change instanceof Connected c) {
            out.constant(RecordType.CONNECTED)
                    .number(c.session())
                    .uuid(c.id())
                    .text(c.clientId())
                    .text(c.principal());
            out.bytes(c.sender().encoded())
                    .text(c.address())
                    .number(c.expirySeconds())
                    .optional(c.will(), this::will);
        } else if (change instanceof Disconnected c) {
            out.constant(RecordType.DISCONNECTED)
                    .number(c.session())
                    .number(c.expiresAt())
                    .number(c.willAt());
        } else if (change instanceof Ended c) {
            out.constant(RecordType.ENDED).number(c.session());
        } else if (change instanceof Subscribed c) {
            out.constant(RecordType.SUBSCRIBED).number(c.session());
            request(c.request());
            out.number(c.group())
                    .optional(c.retained(), scan -> out.number(scan.before()).text(scan.after()));
        } else if (change instanceof Unsubscribed c) {
            out.constant(RecordType.UNSUBSCRIBED).number(c.session());
            filter(c.filter());
        } else if (change instanceof SentRetained c) {
            out.constant(RecordType.SENT_RETAINED).number(c.session()).number(c.packetId());
            filter(c.filter());
            out.text(c.topic());
            delivery(c.delivery());
        } else if (change instanceof RetainedDone c) {
            out.constant(RecordType.RETAINED_DONE).number(c.session());
            filter(c.filter());
        } else if (change instanceof Queued c) {
            out.constant(RecordType.QUEUED).number(c.queue());
            out.list(c.head(), this::delivery).list(c.pages(), this::page).list(c.tail(), this::delivery);
        } else if (change instanceof Retained c) {
            out.constant(RecordType.RETAINED).text(c.topic());
            locator(c.message());
            out.number(c.expiresAt());
        } else if (change instanceof Unretained c) {
            out.constant(RecordType.UNRETAINED).text(c.topic());
        } else if (change instanceof Copied c) {
            out.constant(RecordType.COPIED);
            publication(c.message());
        } else if (change instanceof Paged c) {
            out.constant(RecordType.PAGED).list(c.deliveries(), this::delivery);
        } else {
            out.constant(RecordType.STARTED).number(RecordType.FORMAT).uuid(((Started) change).brokerId());
        }
    }

    private void publication(ApplicationMessage message) {
        out.number(message.time())
                .bytes(message.sender().encoded())
                .bytes(message.topic().utf8());
        out.number(message.qos()).flag(message.retain());
        content(message.content());
    }

    private void will(Will will) {
        out.bytes(will.topic().utf8()).number(will.qos()).flag(will.retain()).number(will.delaySeconds());
        content(will.content());
    }

    private void content(Content content) {
        out.bytes(content.properties())
                .number(content.expirySeconds() - Content.NEVER)
                .bytes(content.payload());
    }

    private void target(Target target) {
        out.number(target.queue()).number(target.qos()).flag(target.retain());
        subscriptionIds(target.subscriptionIds());
    }

    private void delivery(PendingDelivery delivery) {
        locator(delivery.message());
        out.number(delivery.qos()).flag(delivery.retain());
        subscriptionIds(delivery.subscriptionIds());
    }

    private void subscriptionIds(int[] ids) {
        out.number(ids.length);
        for (int id : ids) {
            out.number(id);
        }
    }

    private void locator(Locator locator) {
        out.number(locator.id()).number(locator.location() - locator.id()).number(locator.size());
    }

    private void page(QueuePage page) {
        out.number(page.location()).number(page.count()).number(page.bytes()).number(page.oldest());
    }

    private void request(Request request) {
        filter(request.filter());
        out.number(request.qos()).flag(request.noLocal()).flag(request.retainAsPublished());
        out.constant(request.retainHandling()).number(request.identifier());
    }

    private void filter(Filter filter) {
        out.optionalText(filter.shareName()).text(filter.topics().toString());
    }
}
