package dev.millrace.server.internal.logins;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.millrace.broker.internal.access.RuleLists;
import dev.millrace.broker.internal.access.Rules;
import dev.millrace.broker.internal.access.TopicRules;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the operator is shown of a login.
 *
 * @param password only in the answer to the request that had it generated
 */
record LoginView(
        String name,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String password,
        @Nullable String profile,
        List<String> publish,
        List<String> subscribe,
        List<String> denyPublish,
        List<String> denySubscribe,
        boolean filterSubscriptions,
        @Nullable RuleLists fallback,
        Expanded expanded,
        Instant createdAt,
        String revision) {

    /** Rules with the name and the discovery prefix filled in. */
    record Expanded(
            List<String> publish, List<String> subscribe, List<String> denyPublish, List<String> denySubscribe) {
        static Expanded of(TopicRules rules) {
            return new Expanded(rules.publish(), rules.subscribe(), rules.denyPublish(), rules.denySubscribe());
        }
    }

    static LoginView of(StoredLogin login, TopicRules expanded, @Nullable String password) {
        Rules rules = login.rules();
        return new LoginView(
                login.name(),
                password,
                login.profile(),
                rules.publish(),
                rules.subscribe(),
                rules.own().denyPublish(),
                rules.own().denySubscribe(),
                rules.filterSubscriptions(),
                rules.fallback().equals(RuleLists.NONE) ? null : rules.fallback(),
                Expanded.of(expanded),
                login.createdAt(),
                login.revision());
    }

    @Override
    public String toString() {
        return "the login " + name;
    }
}
