package dev.millrace.server.internal.settings;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.server.internal.Failures;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;
import org.snakeyaml.engine.v2.schema.CoreSchema;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** A settings file as a tree that knows its lines. Scalars stay as written, so the password 007 keeps its zeros. */
final class YamlFile {
    private static final int MAX_BYTES = 4 << 20;
    private static final int MAX_VALUES = 200_000;
    private static final int MAX_DEPTH = 16;

    private final Path file;
    private final Map<String, Integer> lines = new HashMap<>();
    private final JsonNode root;

    YamlFile(Path file) {
        this.file = file;
        this.root = compose(read())
                .filter(node -> !node.getTag().equals(Tag.NULL))
                .map(node -> convert(node, "", 0))
                .orElseGet(JsonNodeFactory.instance::objectNode);
        if (!root.isObject()) {
            throw new InvalidInputException(file + " must hold keys and their values, such as data_dir: ./data");
        }
    }

    JsonNode root() {
        return root;
    }

    Map<String, Integer> lines() {
        return lines;
    }

    private byte[] read() {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw new InvalidInputException(file + " is larger than " + Units.showSize(MAX_BYTES) + ".");
            }
            return bytes;
        } catch (IOException e) {
            throw new InvalidInputException("Cannot read the settings in " + file + ": " + Failures.reason(e) + ".", e);
        }
    }

    private Optional<Node> compose(byte[] bytes) {
        try {
            LoadSettings settings = LoadSettings.builder()
                    .setSchema(new CoreSchema())
                    .setBufferSize(bytes.length + 1)
                    .setCodePointLimit(MAX_BYTES)
                    .setMaxAliasesForCollections(MAX_VALUES)
                    .build();
            return new Compose(settings).composeInputStream(new ByteArrayInputStream(bytes));
        } catch (MarkedYamlEngineException e) {
            // The library's own message shows the line, which may hold a password.
            throw invalid(
                    e.getProblemMark(), "This is not valid YAML: " + e.getProblem() + bareBrace(e) + noBreakSpace(e));
        } catch (YamlEngineException e) {
            throw new InvalidInputException(
                    e.getCause() instanceof CharacterCodingException
                            ? Failures.notUtf8(file, bytes)
                            : file + " is not valid YAML: " + e.getMessage() + ".",
                    e);
        } catch (StackOverflowError e) {
            throw new InvalidInputException(file + " is nested too deeply.", e);
        }
    }

    /** Inside brackets or braces, YAML takes the brace of a named level or of a reference for its own. */
    private static String bareBrace(MarkedYamlEngineException failure) {
        return String.valueOf(failure.getProblem()).endsWith("but got {")
                ? ". Put a value that holds {name} or ${env:NAME} in quotes"
                : "";
    }

    /** Text copied from a web page has them. They look like spaces, and the parser stumbles only on a later line. */
    private static String noBreakSpace(MarkedYamlEngineException failure) {
        int[] text = failure.getProblemMark().map(Mark::getBuffer).orElse(new int[0]);
        int line = 1;
        for (int character : text) {
            if (character == '\u00A0') {
                return ". Line " + line + " has a no-break space; type a plain one";
            }
            line += character == '\n' ? 1 : 0;
        }
        return "";
    }

    private JsonNode convert(Node node, String path, int depth) {
        // A few aliases can stand for a tree of any size.
        if (depth > MAX_DEPTH || lines.size() > MAX_VALUES) {
            throw invalid(node.getStartMark(), "The settings are nested too deeply, or hold too many values");
        }
        if (node instanceof MappingNode mapping) {
            return convertMapping(mapping, path.isEmpty() ? "" : path + ".", depth);
        }
        if (node instanceof SequenceNode sequence) {
            ArrayNode array = JsonNodeFactory.instance.arrayNode();
            for (Node item : sequence.getValue()) {
                String itemPath = path + "[" + array.size() + "]";
                lines.put(itemPath, line(item.getStartMark()));
                array.add(convert(item, itemPath, depth + 1));
            }
            return array;
        }
        if (!node.getTag().getValue().startsWith(Tag.PREFIX) && !node.getTag().equals(Tag.ENV_TAG)) {
            throw invalid(node.getStartMark(), "A value that starts with ! needs quotes");
        }
        return node.getTag().equals(Tag.NULL)
                ? JsonNodeFactory.instance.nullNode()
                : JsonNodeFactory.instance.stringNode(((ScalarNode) node).getValue());
    }

    private ObjectNode convertMapping(MappingNode mapping, String prefix, int depth) {
        ObjectNode object = JsonNodeFactory.instance.objectNode();
        for (NodeTuple entry : mapping.getValue()) {
            if (!(entry.getKeyNode() instanceof ScalarNode key)) {
                throw invalid(entry.getKeyNode().getStartMark(), "A key must be plain text");
            }
            String path = prefix + key.getValue();
            if (object.has(key.getValue())) {
                throw invalid(key.getStartMark(), quote(path) + " is already set on line " + lines.get(path));
            }
            lines.put(path, line(key.getStartMark()));
            object.set(key.getValue(), convert(entry.getValueNode(), path, depth + 1));
        }
        return object;
    }

    private static int line(Optional<Mark> mark) {
        return mark.map(Mark::getLine).orElse(0) + 1;
    }

    private InvalidInputException invalid(Optional<Mark> mark, String problem) {
        return new InvalidInputException(file + ", line " + line(mark) + ": " + problem + ".");
    }
}
