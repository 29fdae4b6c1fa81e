package dev.millrace.broker.internal.access;

import dev.millrace.core.internal.InvalidInputException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A login's rules as an operator writes them: {@code %u} is the login's name, {@code %p} the discovery prefix,
 * {@code %c} the client id and {@code %%} a percent sign.
 *
 * @param fallback decides the topics that {@code own} neither grants nor denies, as Mosquitto's patterns do
 * @param filterSubscriptions any subscription is accepted, and is sent only what the rules allow
 */
public record Rules(RuleLists own, RuleLists fallback, boolean filterSubscriptions) {
    public static final Rules NONE = new Rules(List.of(), List.of());

    public static final String NAME = "%u";
    public static final String CLIENT_ID = "%c";
    private static final Pattern PLACEHOLDER = Pattern.compile("%[upc%]");

    /** Rules that only grant. */
    public Rules(List<String> publish, List<String> subscribe) {
        this(new RuleLists(publish, subscribe, List.of(), List.of()), RuleLists.NONE, false);
    }

    public List<String> publish() {
        return own.publish();
    }

    public List<String> subscribe() {
        return own.subscribe();
    }

    /** Whether the two have the same grants, whatever they deny. */
    public boolean grantsAs(Rules other) {
        return grants().equals(other.grants());
    }

    public boolean grantsNothing() {
        return grantsAs(NONE);
    }

    private List<List<String>> grants() {
        return List.of(own.publish(), own.subscribe(), fallback.publish(), fallback.subscribe());
    }

    public static boolean hasPlaceholder(String text) {
        return PLACEHOLDER.matcher(text).find();
    }

    /** The text as part of a rule in which it stands for itself. */
    public static String literal(String text) {
        return text.replace("%", "%%");
    }

    /** In one pass, so that a name which holds "%p" stays as it is. */
    static String fill(String rule, String name, String discoveryPrefix, String clientId) {
        return PLACEHOLDER
                .matcher(rule)
                .replaceAll(found -> Matcher.quoteReplacement(
                        switch (found.group()) {
                            case NAME -> name;
                            case CLIENT_ID -> clientId;
                            case "%p" -> discoveryPrefix;
                            default -> "%";
                        }));
    }

    /** The rules of the login with this name. Throws {@link InvalidInputException} if the name would widen one. */
    public TopicRules expand(String name, String discoveryPrefix) {
        LoginNames.check(name);
        grants().forEach(list -> list.forEach(rule -> LoginNames.checkOwnSpace(name, rule, discoveryPrefix)));
        return new TopicRules(this, name, discoveryPrefix);
    }
}
