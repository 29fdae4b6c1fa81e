package dev.millrace.devices.internal.tasmota;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.devices.internal.format.DeviceNames;
import dev.millrace.devices.internal.format.Findings;
import dev.millrace.devices.internal.format.ReadingDecoder;
import dev.millrace.devices.internal.format.ReadingValue;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Reads a Tasmota device's messages, given the words that it is set to use. */
record TasmotaMessages(String on, String off, String online) {
    static final TasmotaMessages DEFAULTS = new TasmotaMessages("ON", "OFF", "Online");

    /** The last levels of the topics on which a Zigbee or LoRaWAN bridge passes values on. */
    static final Set<String> BRIDGED = Set.of("SENSOR", "ZbReceived", "ZbInfo", "LwReceived", "LwDecoded");

    private static final Pattern RELAY = Pattern.compile("POWER\\d{0,2}");
    private static final Pattern INPUT = Pattern.compile("(?:Switch|Button)\\d{1,2}");
    private static final Pattern SHUTTER = Pattern.compile("Shutter\\d{1,2}");
    private static final Pattern OWN_TOPIC = Pattern.compile("(SHUTTER|SWITCH|BUTTON)(\\d{1,2})");
    private static final Pattern POSITION = Pattern.compile("\\d{1,3}");
    private static final Pattern CHANNEL = Pattern.compile("(?:Channel|Dimmer)\\d");

    /** The firmware's own affairs. Every healthy device sends them, so listing them would bury what matters. */
    private static final Set<String> HOUSEKEEPING = Set.of(
            "Time", "Uptime", "Heap", "SleepMode", "Sleep", "LoadAvg", "MqttCount", "Berry", "Hostname", "IPAddress");

    /** @param leaf the last level of the topic, which with SetOption4 may be the name of any command */
    ReadingDecoder decoder(String leaf) {
        if (leaf.equals("LWT")) {
            return (incoming, report) -> report.online(leaf, incoming.text().equals(online));
        }
        if (BRIDGED.contains(leaf)) {
            return (incoming, report) -> new SensorValues(this, incoming.json(), false, report).read(wrapper(leaf));
        }
        if (RELAY.matcher(leaf).matches()) {
            return (incoming, report) -> {
                if (incoming.text().startsWith("{")) {
                    state(incoming.json(), report);
                } else {
                    relay(leaf, incoming.text(), report);
                }
            };
        }
        Matcher own = OWN_TOPIC.matcher(leaf);
        if (own.matches()) {
            String name = own.group(1).charAt(0) + own.group(1).substring(1).toLowerCase(Locale.ROOT) + own.group(2);
            return (incoming, report) -> ownTopic(name, incoming.json(), incoming.text(), report);
        }
        return (incoming, report) -> state(incoming.json(), report);
    }

    /** For the topic that a bridge has for one of its devices. */
    ReadingDecoder bridged(String leaf) {
        return (incoming, report) -> {
            if (incoming.json().findParent("Device") != null) {
                new SensorValues(this, incoming.json(), true, report).read(wrapper(leaf));
            }
        };
    }

    /** A shutter sends its bare position there, and in older firmware a switch or button its state. */
    private void ownTopic(String name, JsonNode json, String text, Findings report) {
        JsonNode word = json.has("STATE") ? json.path("STATE") : json.path("ACTION");
        if (word.isString()) {
            action(name, word.stringValue(), report);
        } else if (SHUTTER.matcher(name).matches() && POSITION.matcher(text).matches()) {
            // A series of its own, since some firmware leaves it as it is when the shutter is set to be inverted.
            report.found(name, "%", ReadingValue.parse(text));
        } else {
            state(json, report);
        }
    }

    /** SetOption118 moves the outermost key into the topic, and the names stay the same. */
    private static String wrapper(String leaf) {
        return leaf.equals("SENSOR") ? "" : leaf;
    }

    private void state(JsonNode state, Findings report) {
        state.forEachEntry((name, value) -> {
            switch (name) {
                case "StatusSNS" -> new SensorValues(this, value, false, report).read("");
                case "StatusSTS" -> state(value, report);
                case "ZbReceived" -> new SensorValues(this, value, false, report).read(name);
                case "Dimmer", "White" -> report.found(name, "%", ReadingValue.of(value));
                case "CT" -> report.found(name, "mired", ReadingValue.of(value));
                case "Color", "HSBColor" -> report.found(name, null, ReadingValue.typed(value));
                case "FanSpeed" -> report.found(name, null, ReadingValue.of(value));
                case "Vcc" -> report.found(name, "V", ReadingValue.of(value));
                case "UptimeSec" -> report.found(name, "s", ReadingValue.of(value));
                case "IrReceived", "RfReceived" -> received(name, value.path("Data"), report);
                case "Wifi" -> {
                    // What Tasmota calls RSSI is a quality from 0 to 100.
                    report.found("Wifi RSSI", "%", ReadingValue.of(value.path("RSSI")));
                    report.found("Wifi Signal", "dBm", ReadingValue.of(value.path("Signal")));
                }
                default -> numbered(name, value, report);
            }
        });
    }

    private static void received(String receiver, JsonNode code, Findings report) {
        if (code.isValueNode()) {
            report.found(receiver + " Data", null, ReadingValue.typed(code));
        } else {
            report.unreadField(receiver);
        }
    }

    /** Switches and shutters are named as in SENSOR, so that both messages feed one series. */
    private void numbered(String name, JsonNode value, Findings report) {
        if (HOUSEKEEPING.contains(name)) {
            return;
        }
        if (value.isString() && RELAY.matcher(name).matches()) {
            relay(name, value.stringValue(), report);
        } else if (value.path("Action").isString() && value.size() == 1) {
            action(DeviceNames.checked(name), value.path("Action").stringValue(), report);
        } else if (value.isString() && INPUT.matcher(name).matches()) {
            action(name, value.stringValue(), report);
        } else if (value.isObject() && SHUTTER.matcher(name).matches()) {
            new SensorValues(this, value, false, report).read(name);
        } else if (value.isNumber() && CHANNEL.matcher(name).matches()) {
            report.found(name, "%", ReadingValue.of(value));
        } else {
            report.unreadField(name);
        }
    }

    private void action(String input, String word, Findings report) {
        ReadingValue switched = onOff(word);
        report.found(input, null, switched != null ? switched : ReadingValue.ofText(word));
    }

    private void relay(String name, String word, Findings report) {
        ReadingValue switched = onOff(word);
        if (switched != null) {
            report.found(name, null, switched);
        } else {
            report.unread(name, quote(word) + " is neither " + quote(on) + " nor " + quote(off));
        }
    }

    @Nullable
    ReadingValue onOff(String text) {
        return text.equals(on) || text.equals(off) ? ReadingValue.of(text.equals(on)) : null;
    }
}
