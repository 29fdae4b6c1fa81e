package dev.millrace.broker.internal.access;

import dev.millrace.core.internal.message.TopicFilter;

/** The topics that a client may use. Its {@code toString} states the rules, for the operator who reads a refusal. */
public interface Permissions {
    /** Anything at all, which includes taking over another login's session. */
    Permissions UNRESTRICTED = new Permissions() {
        @Override
        public boolean mayPublish(String topic) {
            return true;
        }

        @Override
        public boolean covers(TopicFilter filter) {
            return true;
        }

        @Override
        public boolean mayReceive(String topic) {
            return true;
        }

        @Override
        public String toString() {
            return "unrestricted";
        }
    };

    boolean mayPublish(String topic);

    /** Whether every topic that the filter can match may be received. */
    boolean covers(TopicFilter filter);

    boolean mayReceive(String topic);

    /** Whether a subscription or a will that reaches past the rules is accepted, and its messages are left out. */
    default boolean filters() {
        return false;
    }

    default boolean maySubscribe(TopicFilter filter) {
        return filters() || covers(filter);
    }

    /** These rules with the client's id filled in. Until then, those that name the id grant nothing. */
    default Permissions forClient(String clientId) {
        return this;
    }
}
