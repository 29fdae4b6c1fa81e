package dev.millrace.broker.internal.access;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.TopicFilter;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Topic filters as an operator writes them: {@code %u} is the login's name and {@code %p} the discovery prefix. */
public record Rules(List<String> publish, List<String> subscribe) {
    public static final int MAX_RULES = 1000;
    private static final int MAX_RULE_LENGTH = 512;
    public static final Rules NONE = new Rules(List.of(), List.of());

    static final String NAME = "%u";
    private static final Pattern PLACEHOLDER = Pattern.compile("%[up]");

    /** Throws {@link InvalidInputException}, naming the list, unless every rule is a topic filter. */
    public Rules {
        publish = checked("publish", publish);
        subscribe = checked("subscribe", subscribe);
    }

    public static boolean hasPlaceholder(String text) {
        return PLACEHOLDER.matcher(text).find();
    }

    private static List<String> checked(String field, List<String> rules) {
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
        return rules.stream().distinct().toList();
    }

    /** Throws {@link InvalidInputException} if the text cannot be a rule. */
    public static void checkRule(String rule) {
        if (rule.length() > MAX_RULE_LENGTH) {
            throw new InvalidInputException(
                    "the rule " + quote(rule) + " is longer than " + MAX_RULE_LENGTH + " characters");
        }
        TopicFilter.parse(rule);
        if (rule.startsWith("$share/")) {
            throw new InvalidInputException("the rule " + quote(rule)
                    + " would match nothing: a shared subscription is judged by the filter after $share/NAME/");
        }
    }

    /** The rules of the login with this name. Throws {@link InvalidInputException} if the name would widen one. */
    public TopicRules expand(String name, String discoveryPrefix) {
        LoginNames.check(name);
        return new TopicRules(expand(publish, name, discoveryPrefix), expand(subscribe, name, discoveryPrefix));
    }

    private static List<TopicFilter> expand(List<String> rules, String name, String discoveryPrefix) {
        return rules.stream()
                .map(rule -> {
                    LoginNames.checkOwnSpace(name, rule, discoveryPrefix);
                    // One pass, so that a name which holds "%p" stays as it is.
                    return TopicFilter.parse(PLACEHOLDER
                            .matcher(rule)
                            .replaceAll(found ->
                                    Matcher.quoteReplacement(found.group().equals(NAME) ? name : discoveryPrefix)));
                })
                .toList();
    }
}
