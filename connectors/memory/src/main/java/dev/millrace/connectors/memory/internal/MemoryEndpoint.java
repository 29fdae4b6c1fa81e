package dev.millrace.connectors.memory.internal;

import dev.millrace.core.internal.connector.Guarantee;
import dev.millrace.core.internal.connector.Inbox;
import dev.millrace.core.internal.connector.SourceEndpoint;
import dev.millrace.core.internal.connector.SourceRequest;
import dev.millrace.core.internal.pipeline.Source;

/**
 * A channel to read.
 *
 * @param putsBack whether a batch that was never acknowledged returns to the queue
 */
record MemoryEndpoint(Address address, int capacity, boolean subscribes, boolean putsBack, SourceRequest request)
        implements SourceEndpoint {

    @Override
    public Guarantee guarantee() {
        return Guarantee.NONE;
    }

    @Override
    public boolean losesWhatWaits() {
        return address.kind() != Address.Kind.MEMORY;
    }

    @Override
    public String cursorId() {
        return request.pipelineId();
    }

    @Override
    public void probe() {
        if (address.kind() != Address.Kind.MEMORY) {
            Listener.check(address);
        }
    }

    @Override
    public Source open() {
        if (address.kind() != Address.Kind.MEMORY) {
            Inbox<Parcel> inbox = Parcel.inbox(capacity);
            return new MemorySource(this, inbox, Listener.open(address, inbox)::close);
        }
        Channel channel = Channel.named(address.name());
        if (subscribes) {
            Inbox<Parcel> inbox = channel.subscribe(capacity);
            return new MemorySource(this, inbox, () -> channel.unsubscribe(inbox));
        }
        return new MemorySource(this, channel.queue(capacity), () -> {});
    }
}
