package dev.millrace.devices.internal.homeassistant;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.core.internal.value.Values;
import dev.millrace.devices.internal.format.DeviceNames;
import dev.millrace.devices.internal.jinja.Python;
import java.nio.charset.Charset;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * An object in a config, read by its keys' full names.
 *
 * @param parent the enclosing config, from which it inherits {@code ~} and the shared options
 */
record EntityOptions(JsonNode json, @Nullable EntityOptions parent) {
    /** Only the options that bear on state: commands are never read. */
    private static final Map<String, String> ABBREVIATIONS = Stream.of("""
            action_template=act_tpl action_topic=act_t availability=avty availability_template=avty_tpl
            availability_topic=avty_t brightness_state_topic=bri_stat_t brightness_template=bri_tpl
            brightness_value_template=bri_val_tpl components=cmps connections=cns
            current_humidity_template=curr_hum_tpl current_humidity_topic=curr_hum_t
            current_temperature_template=curr_temp_tpl current_temperature_topic=curr_temp_t device=dev
            fan_mode_state_template=fan_mode_stat_tpl fan_mode_state_topic=fan_mode_stat_t identifiers=ids
            manufacturer=mf migrate_discovery=migr_discvry mode_state_template=mode_stat_tpl
            mode_state_topic=mode_stat_t model=mdl payload_available=pl_avail payload_not_available=pl_not_avail
            payload_off=pl_off payload_on=pl_on percentage_state_topic=pct_stat_t
            percentage_value_template=pct_val_tpl platform=p position_template=pos_tpl position_topic=pos_t
            preset_mode_state_topic=pr_mode_stat_t preset_mode_value_template=pr_mode_val_tpl state_off=stat_off
            state_on=stat_on state_template=stat_tpl state_topic=stat_t state_value_template=stat_val_tpl
            target_humidity_state_template=hum_state_tpl target_humidity_state_topic=hum_stat_t
            temperature_high_state_template=temp_hi_stat_tpl temperature_high_state_topic=temp_hi_stat_t
            temperature_low_state_template=temp_lo_stat_tpl temperature_low_state_topic=temp_lo_stat_t
            temperature_state_template=temp_stat_tpl temperature_state_topic=temp_stat_t temperature_unit=temp_unit
            tilt_status_template=tilt_status_tpl tilt_status_topic=tilt_status_t topic=t unique_id=uniq_id
            unit_of_measurement=unit_of_meas value_template=val_tpl
            availability_mode=avty_mode brightness_scale=bri_scl device_class=dev_cla event_types=evt_typ
            max_humidity=max_hum min_humidity=min_hum options=ops payload_home=pl_home payload_not_home=pl_not_home
            payload_reset=pl_rst payload_reset_humidity=pl_rst_hum payload_reset_mode=pl_rst_mode
            payload_reset_percentage=pl_rst_pct payload_reset_preset_mode=pl_rst_pr_mode position_closed=pos_clsd
            position_open=pos_open preset_modes=pr_modes reports_position=pos speed_range_max=spd_rng_max
            speed_range_min=spd_rng_min state_class=stat_cla state_closed=stat_clsd state_closing=stat_closing
            state_jammed=stat_jam state_locked=stat_locked state_locking=stat_locking state_open=stat_open
            state_opening=stat_opening state_stopped=stat_stopped state_unlocked=stat_unlocked
            state_unlocking=stat_unlocking suggested_display_precision=sug_dsp_prc tilt_command_topic=tilt_cmd_t
            encoding=e pattern=ptrn rgb_state_topic=rgb_stat_t rgb_value_template=rgb_val_tpl
            rgbw_state_topic=rgbw_stat_t rgbw_value_template=rgbw_val_tpl rgbww_state_topic=rgbww_stat_t
            rgbww_value_template=rgbww_val_tpl""".split("\\s+"))
            .map(pair -> pair.split("="))
            .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));

    /** Keys, full or abbreviated, of the topics on which a device reports rather than takes commands. */
    private static final Pattern REPORTING =
            Pattern.compile("(?!set_|avty|availability|.*(?:cmd|command))(?:\\w{1,40}_)?t(?:opic)?");

    private static final String BASE = "~";
    private static final Set<String> SHARED = Set.of(
            BASE,
            "state_topic",
            "encoding",
            "availability",
            "availability_mode",
            "availability_topic",
            "availability_template",
            "payload_available",
            "payload_not_available");

    EntityOptions {
        if (!json.isObject() && !json.isMissingNode() && !json.isNull()) {
            throw new InvalidInputException("an object was expected in place of " + quote(json.toString()));
        }
    }

    JsonNode get(String key) {
        JsonNode value = json.has(key) ? json.path(key) : json.path(ABBREVIATIONS.getOrDefault(key, key));
        return value.isMissingNode() && parent != null && SHARED.contains(key) ? parent.get(key) : value;
    }

    boolean has(String key) {
        return !get(key).isMissingNode() && !get(key).isNull();
    }

    boolean flag(String key) {
        return Set.of("true", "1", "yes", "on", "enable")
                .contains(get(key).asString("").toLowerCase(Locale.ROOT));
    }

    double number(String key, double fallback) {
        String text = text(key);
        Double number = text == null ? Double.valueOf(fallback) : Values.reading(text);
        if (number == null) {
            throw new InvalidInputException(key + " must be a number, and is " + quote(text));
        }
        return number;
    }

    /** Throws {@link InvalidInputException} for one that Java does not know. */
    Charset encoding() {
        String name = Objects.requireNonNullElse(text("encoding"), "utf-8").replace('_', '-');
        try {
            return Charset.forName(name.replaceFirst("(?i)^latin-", "latin"));
        } catch (IllegalArgumentException e) {
            throw new InvalidInputException("the encoding " + quote(name) + " is not supported");
        }
    }

    /** A list's elements, as a template would print them. */
    Set<String> words(String key) {
        return list(key).stream().map(word -> Printed.of(word).text()).collect(Collectors.toUnmodifiableSet());
    }

    /** An option that may be a list or, for short, its one element. */
    List<JsonNode> list(String key) {
        JsonNode value = get(key);
        if (value.isMissingNode() || value.isNull()) {
            return List.of();
        }
        return value.isArray() ? List.copyOf(value.values()) : List.of(value);
    }

    @Nullable
    String text(String key) {
        return DeviceNames.of(get(key));
    }

    /** A payload to compare with what a template prints, so a JSON {@code true} is {@code True}. */
    String payload(String key, String fallback) {
        String text = text(key);
        return text == null ? fallback : get(key).isBoolean() ? Python.text(get(key)) : text;
    }

    @Nullable
    String template(String key) {
        JsonNode value = get(key);
        return value.isString() && !value.stringValue().isBlank() ? value.stringValue() : text(key);
    }

    /** By key, leaving out those that are no topics. */
    Map<String, String> reportingTopics() {
        Map<String, String> topics = new LinkedHashMap<>();
        for (String key : json.propertyNames()) {
            try {
                String topic = REPORTING.matcher(key).matches() ? topic(key) : null;
                if (topic != null) {
                    topics.put(key, topic);
                }
            } catch (InvalidInputException noTopic) {
                // Nothing can arrive there, and an option that is not read must not cost the others.
            }
        }
        return topics;
    }

    /** May hold wildcards. */
    @Nullable
    String topic(String key) {
        if (text(key) == null) {
            return null;
        }
        // Space at either end is part of a topic.
        String topic = get(key).asString();
        String base = text(BASE);
        if (base != null && topic.startsWith(BASE)) {
            topic = base + topic.substring(1);
        } else if (base != null && topic.endsWith(BASE)) {
            topic = topic.substring(0, topic.length() - 1) + base;
        }
        return TopicFilter.parse(DeviceNames.checked(topic)).toString();
    }
}
