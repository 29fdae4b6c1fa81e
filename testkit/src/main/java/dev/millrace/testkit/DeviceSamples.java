package dev.millrace.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.InputStream;
import java.util.Base64;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * MQTT messages in the shapes that real devices send. They are model-written from the devices' public documentation and
 * source, with invented values; they are not captures. The empty payloads, and Tasmota's bare {@code nan}, are meant.
 */
public final class DeviceSamples {
    /** One message. {@code device} names the kind of sender, such as "tasmota". */
    public record Sample(String device, String topic, byte[] payload, boolean retain) {
        public String text() {
            return new String(payload, UTF_8);
        }
    }

    private DeviceSamples() {}

    public static List<Sample> all() {
        return Unchecked.get(() -> {
            try (InputStream lines = requireNonNull(DeviceSamples.class.getResourceAsStream("devices.jsonl"))) {
                return new String(lines.readAllBytes(), UTF_8)
                        .lines()
                        .map(DeviceSamples::parse)
                        .toList();
            }
        });
    }

    public static List<Sample> of(String device) {
        List<Sample> samples =
                all().stream().filter(sample -> sample.device().equals(device)).toList();
        if (samples.isEmpty()) {
            throw new IllegalArgumentException("There are no samples of " + device);
        }
        return samples;
    }

    private static Sample parse(String line) {
        JsonNode json = JsonMapper.shared().readTree(line);
        String payload = json.get("payload").asString();
        return new Sample(
                json.get("device").asString(),
                json.get("topic").asString(),
                json.has("encoding") ? Base64.getDecoder().decode(payload) : payload.getBytes(UTF_8),
                json.get("retain").asBoolean());
    }
}
