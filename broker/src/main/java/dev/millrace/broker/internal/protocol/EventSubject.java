package dev.millrace.broker.internal.protocol;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.broker.internal.journal.StateChange.Connected;
import dev.millrace.core.internal.message.Client;
import org.jspecify.annotations.Nullable;

/** Whom an event is about. Its {@code toString} is safe to log. */
record EventSubject(Client client, @Nullable String sessionId, String address) {
    static EventSubject of(Connected connected) {
        return new EventSubject(connected.sender().client(), connected.id().toString(), connected.address());
    }

    @Override
    public String toString() {
        String who = client.id() == null ? "a client" : "client " + quote(client.id());
        return who + (client.username() == null ? "" : " with login " + quote(client.username())) + " at " + address;
    }
}
