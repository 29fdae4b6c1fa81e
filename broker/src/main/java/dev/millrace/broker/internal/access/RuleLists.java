package dev.millrace.broker.internal.access;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.TopicFilter;
import java.util.List;

/** Topic filters that grant, and those that deny whatever these grant. */
public record RuleLists(
        List<String> publish, List<String> subscribe, List<String> denyPublish, List<String> denySubscribe) {
    public static final int MAX_RULES = 1000;
    private static final int MAX_RULE_LENGTH = 512;
    public static final RuleLists NONE = new RuleLists(List.of(), List.of(), List.of(), List.of());

    /** Throws {@link InvalidInputException}, naming the list, unless every rule is a topic filter. */
    public RuleLists {
        publish = checked("publish", publish);
        subscribe = checked("subscribe", subscribe);
        denyPublish = checked("deny_publish", denyPublish);
        denySubscribe = checked("deny_subscribe", denySubscribe);
    }

    /** The list without its repeats. Throws {@link InvalidInputException}, naming the field, if it cannot be one. */
    public static List<String> checked(String field, List<String> rules) {
        if (rules.size() > MAX_RULES) {
            throw new InvalidInputException(field + ": has " + rules.size() + " rules; the limit is " + MAX_RULES);
        }
        for (String rule : rules) {
            try {
                checkRule(rule);
            } catch (InvalidInputException e) {
                throw new InvalidInputException(field + ": " + e.getMessage(), e);
            }
        }
        return List.copyOf(rules.stream().distinct().toList());
    }

    /** Throws {@link InvalidInputException} if the text cannot be a rule. */
    public static void checkRule(String rule) {
        if (rule.replace("%%", "%").length() > MAX_RULE_LENGTH) {
            throw new InvalidInputException(
                    "the rule " + quote(rule) + " is longer than " + MAX_RULE_LENGTH + " characters");
        }
        TopicFilter.parse(rule);
        if (rule.startsWith("$share/")) {
            throw new InvalidInputException("the rule " + quote(rule)
                    + " would match nothing: a shared subscription is judged by the filter after $share/NAME/");
        }
    }
}
