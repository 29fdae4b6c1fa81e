package dev.millrace.core.internal.destination;

import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.settings.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** An integration's {@code to} and {@code delivery}, and the fields that its destination declares. Each is sound by itself. */
public final class DestinationSettings {
    private static final int MAX_URI_LENGTH = 8192;

    private final String uri;
    private final Delivery delivery;
    private final List<Setting<?>> declared;
    private final ObjectNode values;
    private final List<String> warnings;

    private DestinationSettings(
            String uri, Delivery delivery, List<Setting<?>> declared, ObjectNode values, List<String> warnings) {
        this.uri = uri;
        this.delivery = delivery;
        this.declared = declared;
        this.values = values;
        this.warnings = warnings;
    }

    /** The defaults. */
    public static DestinationSettings of(String uri) {
        return of(uri, Map.of());
    }

    public static DestinationSettings of(String uri, Map<String, String> settings) {
        ObjectNode json = JsonNodeFactory.instance.objectNode().put("to", uri);
        settings.forEach(json::put);
        return read(Fields.of(json));
    }

    /** A URI that no destination takes passes here, so that a misspelled key can be reported first. */
    public static DestinationSettings read(Fields fields) {
        String uri = fields.text("to", "").strip();
        if (uri.length() > MAX_URI_LENGTH) {
            throw fields.invalid("to", "must be at most " + MAX_URI_LENGTH + " characters long");
        }
        List<Setting<?>> all = Destinations.settings();
        List<Setting<?>> declared =
                Destinations.find(uri).map(found -> found.spec().settings()).orElse(all);
        ObjectNode values = JsonNodeFactory.instance.objectNode();
        declared.forEach(setting -> values.set(setting.name(), setting.normalized(fields)));
        List<String> warnings = new ArrayList<>();
        for (Setting<?> other : all) {
            if (!values.has(other.name()) && other.isChangedIn(fields)) {
                String problem = "is only for " + Destinations.taking(other);
                if (!other.isHarmlessElsewhere()) {
                    throw fields.invalid(other.name(), problem);
                }
                warnings.add(other.name() + " has no effect here: it " + problem);
            }
        }
        return new DestinationSettings(
                uri, fields.choice("delivery", Delivery.AUTO), declared, values, List.copyOf(warnings));
    }

    /** With its secrets. */
    public String uri() {
        return uri;
    }

    /** The URI without its secrets. */
    public String shownUri() {
        return Destinations.redact(uri);
    }

    /** The guarantee that was asked for. */
    public Delivery delivery() {
        return delivery;
    }

    public DestinationSettings with(Delivery other) {
        return new DestinationSettings(uri, other, declared, values, warnings);
    }

    /** The default, unless the destination declares the setting and the user has set it. */
    public <T> T get(Setting<T> setting) {
        return setting.read(Fields.of(values));
    }

    /** Null in place of an empty text. */
    public @Nullable String text(Setting<String> setting) {
        String text = get(setting);
        return text.isEmpty() ? null : text;
    }

    /** The names of the secret fields that are set. */
    public List<String> secrets() {
        return declared.stream()
                .filter(Setting::isSecret)
                .map(Setting::name)
                .filter(values::hasNonNull)
                .toList();
    }

    /** Of fields that were set to no effect. */
    public List<String> warnings() {
        return warnings;
    }

    /** Every field, secrets too, as {@link #read} takes them. */
    public ObjectNode toJson() {
        return JsonNodeFactory.instance
                .objectNode()
                .put("to", uri)
                .put("delivery", Units.show(delivery))
                .setAll(values.deepCopy());
    }

    public ObjectNode toJsonWithoutSecrets() {
        return toJson().put("to", shownUri())
                .remove(declared.stream()
                        .filter(Setting::isSecret)
                        .map(Setting::name)
                        .toList());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof DestinationSettings settings && toJson().equals(settings.toJson());
    }

    @Override
    public int hashCode() {
        return toJson().hashCode();
    }

    @Override
    public String toString() {
        return toJsonWithoutSecrets().toString();
    }
}
