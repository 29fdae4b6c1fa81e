package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.settings.Fields;
import dev.millrace.server.internal.integrations.Definition.Home;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/**
 * What takes a node's integrations to those that are declared, at a start and at a reload alike.
 *
 * @param all one for each integration that the node has, changed or not
 */
record Reconciliation(List<Redeclaration> all, List<Definition> additions) {
    static Reconciliation of(List<Definition> existing, List<Definition> declared) {
        Map<String, Definition> unseen = new LinkedHashMap<>();
        declared.forEach(definition -> unseen.put(definition.name(), definition));
        List<Redeclaration> all = new ArrayList<>();
        for (Definition was : existing) {
            all.add(new Redeclaration(was, Objects.requireNonNullElseGet(unseen.remove(was.name()), () -> gone(was))));
        }
        return new Reconciliation(
                        all,
                        unseen.values().stream()
                                .filter(Reconciliation::needsAPlace)
                                .toList())
                .withRenames();
    }

    private static Definition gone(Definition stored) {
        return stored.home() == Home.FILE ? new Definition(stored.settings(), Home.REMOVED_FROM_FILE, null) : stored;
    }

    /** History that was never on has no place in the log to keep. */
    private static boolean needsAPlace(Definition definition) {
        return definition.isEnabled() || definition.home() != Home.BUILT_IN;
    }

    /** One that goes and one that comes are the same integration, if each resembles only the other. */
    private Reconciliation withRenames() {
        List<Redeclaration> renamed = new ArrayList<>();
        List<Definition> left = new ArrayList<>(additions);
        for (Redeclaration change : all) {
            List<Definition> alike = change.isRemoval()
                    ? additions.stream().filter(change::resembles).toList()
                    : List.of();
            boolean isRename = alike.size() == 1
                    && all.stream()
                                    .filter(other -> other.resembles(alike.get(0)))
                                    .count()
                            == 1;
            renamed.add(isRename ? new Redeclaration(change.was(), alike.get(0)) : change);
            if (isRename) {
                left.remove(alike.get(0));
            }
        }
        return new Reconciliation(renamed, left);
    }

    /** Those that give topics up come last, since a message at QoS 0 is logged only while some integration wants it. */
    List<Redeclaration> changes() {
        return all.stream()
                .filter(Redeclaration::isChange)
                .sorted(Comparator.comparing(Redeclaration::isRemoval).thenComparing(Redeclaration::mayNarrow))
                .toList();
    }

    /** Whether it has to land what waits for it before the change, or messages would be passed over or written twice. */
    boolean mustArrive(Redeclaration change) {
        return change.mayNarrow()
                || additions.stream().anyMatch(change::isSucceededBy)
                || all.stream().anyMatch(other -> other.takesOverFrom(change) || change.takesOverFrom(other));
    }

    /** A disabled one that would go on from where it once stopped, into the table that this one has written since. */
    Optional<Definition> returnsInPlaceOf(Redeclaration change) {
        return all.stream()
                .filter(other -> other.isReturn() && change.isSucceededBy(other.now()))
                .map(Redeclaration::now)
                .findFirst();
    }

    /**
     * The part that a start can apply at once. Those that must first land their backlog keep their stored settings, and
     * those that follow them are left for the {@link Handover}.
     */
    Reconciliation withoutHandovers() {
        List<Redeclaration> kept = all.stream()
                .filter(change -> change.was().isEnabled()
                        && change.was().settings().readsTheLog()
                        && (mustArrive(change) || returnsInPlaceOf(change).isPresent()))
                .toList();
        List<Redeclaration> first = new ArrayList<>();
        for (Redeclaration change : all) {
            if (kept.contains(change)) {
                first.add(new Redeclaration(change.was(), withSecrets(change)));
            } else if (change.isReturn() && succeedsOneOf(kept, change.now())) {
                first.add(new Redeclaration(change.was(), change.was()));
            } else {
                first.add(change);
            }
        }
        return new Reconciliation(
                first,
                additions.stream().filter(added -> !succeedsOneOf(kept, added)).toList());
    }

    private static boolean succeedsOneOf(List<Redeclaration> changes, Definition other) {
        return changes.stream().anyMatch(change -> change.isSucceededBy(other));
    }

    /** The file's secrets are not stored, so they come from whichever takes its place at the same destination. */
    private Definition withSecrets(Redeclaration change) {
        Definition was = change.was();
        ObjectNode json = was.settings().toJson();
        Stream<Definition> heirs = change.isRemoval()
                ? Stream.concat(additions.stream(), all.stream().map(Redeclaration::now))
                        .filter(other -> other.home() == Home.FILE && change.isSucceededBy(other))
                : Stream.of(change.now());
        heirs.map(Definition::settings)
                .filter(heir -> heir.toJsonWithoutSecrets().path("to").equals(json.path("to")))
                .findFirst()
                .ifPresent(heir -> {
                    ObjectNode shown = heir.toJsonWithoutSecrets();
                    heir.toJson().forEachEntry((field, value) -> {
                        if (field.equals("username") || (!field.equals("from") && !value.equals(shown.get(field)))) {
                            json.set(field, value);
                        }
                    });
                });
        return new Definition(IntegrationSettings.read(Fields.of(json)), was.home(), null);
    }
}
