package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.Message;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What an integration is to do, and who says so.
 *
 * @param builtIn set if Millrace itself does, unless the settings have since turned that part of it off
 */
public record Definition(
        IntegrationSettings settings, Home home, @Nullable BuiltIn builtIn) {
    /** The names are stored, and shown in lower case. */
    public enum Home {
        API,
        FILE,
        /** It was in the file, and no longer is. It is kept, disabled, so that it can resume if it returns. */
        REMOVED_FROM_FILE,
        BUILT_IN
    }

    public String name() {
        return settings.name();
    }

    /** Whether the integration, as it is defined now, would take an entry. */
    Predicate<Entry> selection() {
        Predicate<String> topics = builtIn == null ? settings.wantedTopics() : builtIn.topics();
        return entry -> entry instanceof Message message
                ? topics.test(message.topic())
                : settings.events().contains(((Event) entry).type());
    }

    public boolean isEnabled() {
        boolean withdrawn = home == Home.REMOVED_FROM_FILE || (home == Home.BUILT_IN && builtIn == null);
        return settings.enabled() && !withdrawn;
    }
}
