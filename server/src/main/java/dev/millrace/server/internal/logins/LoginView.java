package dev.millrace.server.internal.logins;

import dev.millrace.broker.internal.access.TopicRules;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the operator is shown of a login, which is nothing about its password. */
record LoginView(
        String name,
        @Nullable String profile,
        List<String> publish,
        List<String> subscribe,
        Expanded expanded,
        Instant createdAt,
        String revision) {

    /** Rules with the name and the discovery prefix filled in. */
    record Expanded(List<String> publish, List<String> subscribe) {
        static Expanded of(TopicRules rules) {
            return new Expanded(rules.publish(), rules.subscribe());
        }
    }

    static LoginView of(StoredLogin login, TopicRules expanded) {
        return new LoginView(
                login.name(),
                login.profile(),
                login.rules().publish(),
                login.rules().subscribe(),
                Expanded.of(expanded),
                login.createdAt(),
                login.revision());
    }
}
