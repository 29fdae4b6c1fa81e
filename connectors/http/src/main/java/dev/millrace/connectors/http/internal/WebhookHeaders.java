package dev.millrace.connectors.http.internal;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.destination.InvalidSettingException;
import dev.millrace.core.internal.destination.TargetRequest;
import dev.millrace.core.internal.http.HttpPeer;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.template.TextTemplate;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** The headers that the user gave. A record can fill in their values, and can neither end one nor add one. */
final class WebhookHeaders {
    private static final int MAX_LENGTH = 8192;
    private static final Pattern NAME = Pattern.compile("[\\w!#$%&'*+.^`|~-]+");
    private static final Pattern NOT_PRINTABLE = Pattern.compile("[^ -~]+");
    private static final Pattern OURS = Pattern.compile(
            "(?i)connection|content-length|expect|host|transfer-encoding|upgrade|idempotency-key|webhook-(id|timestamp|signature)");

    private final Map<String, TextTemplate> templates = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    WebhookHeaders(TargetRequest request) {
        request.settings().get(WebhookDestination.HEADERS).forEach((name, value) -> {
            // A whole header may have been written in place of its name, so that is not shown.
            if (!NAME.matcher(name).matches()) {
                throw invalid("has a name with a space, a colon or another character that a header's name cannot have");
            }
            if (OURS.matcher(name).matches()) {
                throw invalid("cannot set " + name + ", which Millrace sets itself");
            }
            if (NOT_PRINTABLE.matcher(value.strip()).find()) {
                throw invalid("has a value for " + name + " that is not one line of ASCII");
            }
            if (templates.put(name, parse(name, value.strip(), request)) != null) {
                throw invalid("has " + name + " twice");
            }
        });
    }

    private static TextTemplate parse(String name, String value, TargetRequest request) {
        try {
            return request.template(value);
        } catch (InvalidInputException e) {
            throw invalid("is wrong at " + name + ": " + e.getMessage());
        }
    }

    private static InvalidSettingException invalid(String problem) {
        return new InvalidSettingException(WebhookDestination.HEADERS, problem);
    }

    Map<String, String> of(DataRecord record) {
        Map<String, String> headers = new LinkedHashMap<>();
        templates.forEach((header, template) -> headers.put(header, template.render(record, (before, name, value) -> {
            String plain = NOT_PRINTABLE
                    .matcher(Printable.cut(value, MAX_LENGTH))
                    .replaceAll(found -> HttpPeer.escape(found.group()));
            if (before.length() + plain.length() > MAX_LENGTH) {
                throw new BadEntryException(
                        "the header " + header + " would be longer than " + MAX_LENGTH + " characters");
            }
            return plain;
        })));
        return headers;
    }
}
