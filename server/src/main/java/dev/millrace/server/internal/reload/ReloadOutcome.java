package dev.millrace.server.internal.reload;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * What a reload did. It names keys and never values, which may be secrets.
 *
 * @param integrations added, changed or removed, by name
 * @param needsRestart the keys that differ from those that the node started with, and are not yet in force
 */
public record ReloadOutcome(List<String> applied, Map<String, String> integrations, List<String> needsRestart) {
    List<String> lines() {
        List<String> lines = new ArrayList<>();
        lines.add("Reloaded the settings.");
        if (!applied.isEmpty()) {
            lines.add("Applied: " + String.join(", ", applied) + ".");
        }
        integrations.forEach((name, change) -> lines.add("Integration " + name + " was " + change + "."));
        if (!needsRestart.isEmpty()) {
            lines.add("Needs a restart: " + String.join(", ", needsRestart) + ".");
        }
        if (lines.size() == 1) {
            lines.add("Nothing had changed.");
        }
        return lines;
    }
}
