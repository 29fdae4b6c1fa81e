package dev.millrace.connectors.http.internal;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.connector.Uris;
import dev.millrace.core.internal.destination.TargetRequest;
import dev.millrace.core.internal.http.HttpPeer;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.template.TextTemplate;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A webhook's URL, in which a record can choose parts of the path and the query, and nothing else. */
final class WebhookUrl {
    private static final int MAX_LENGTH = 8192;
    private static final int MAX_PORT = 65_535;
    private static final Pattern PARTS = Pattern.compile("(?is)\\s*(https?://)(?:([^/?#]*)@)?([^/?#]*)(.*)");
    private static final Pattern HOST = Pattern.compile("(?:[\\w.-]+|\\[[\\p{XDigit}:.]+])(?::\\d+)?");
    private static final Pattern DOT_SEGMENT = Pattern.compile("/\\.\\.?(?:/|$)");

    /** What a browser would escape in a URL that was pasted into it. */
    private static final Pattern UNESCAPED = Pattern.compile("[^\\w.~!$&'()*+,;=:@/?%-]|%(?!\\p{XDigit}{2})");

    private final URI origin;
    private final String login;
    private final String rest;
    private final TextTemplate template;

    WebhookUrl(String text, TargetRequest request) {
        Matcher parts = PARTS.matcher(text);
        if (!parts.matches()) {
            throw new InvalidInputException("must start with https:// or http://");
        }
        this.login = Objects.requireNonNullElse(parts.group(2), "");
        if ((login + parts.group(3)).contains("${")) {
            throw new InvalidInputException("may have placeholders in its path and its query, but not before them");
        }
        this.origin = origin(parts.group(1).toLowerCase(Locale.ROOT) + parts.group(3));
        this.rest = parts.group(4);
        if (rest.contains("#")) {
            throw new InvalidInputException("has a #, and what follows that is never sent; write it as %23");
        }
        this.template = request.template(rest);
    }

    private static URI origin(String text) {
        try {
            URI origin = new URI(text);
            if (origin.getHost() != null && origin.getPort() != 0 && origin.getPort() <= MAX_PORT) {
                return origin;
            }
        } catch (URISyntaxException e) {
            throw noHost();
        }
        throw noHost();
    }

    private static InvalidInputException noHost() {
        return new InvalidInputException(
                "must have a host of letters, digits, - and ., and perhaps a port, as in https://example.com:8443/hook");
    }

    /** Many services take the path for the password. What is no host may be a part of a login. */
    static String redact(String text) {
        Matcher parts = PARTS.matcher(text);
        if (!parts.matches() || !HOST.matcher(parts.group(3)).matches()) {
            return text.replaceFirst("(?s)(?<=://).+", Uris.HIDDEN);
        }
        String rest = parts.group(4);
        return parts.group(1)
                + (parts.group(2) == null ? "" : Uris.HIDDEN + "@")
                + parts.group(3)
                + (rest.isEmpty() || rest.equals("/") ? rest : "/" + Uris.HIDDEN);
    }

    URI origin() {
        return origin;
    }

    /** The name, or with 1 the password, of the login in front of the host. It may be empty. */
    String login(int part) {
        String[] parts = login.split(":", 2);
        return part < parts.length ? Uris.decode(parts[part]) : "";
    }

    /** The path and the query, as they were written. */
    String rest() {
        return rest;
    }

    /** A record that would lead to another path than was meant is at fault: the 404 would hold up all the others. */
    URI of(DataRecord record) {
        String filled = template.render(record, (before, name, value) -> {
            if (before.indexOf("?") < 0
                    && (value.isEmpty() || DOT_SEGMENT.matcher("/" + value).matches())) {
                throw new BadEntryException(
                        "${" + name + "} is " + (value.isEmpty() ? "empty" : value) + ", which cannot stand in a path");
            }
            return HttpPeer.escape(Printable.cut(value, MAX_LENGTH));
        });
        String escaped = UNESCAPED.matcher(filled).replaceAll(found -> HttpPeer.escape(found.group()));
        if (escaped.length() > MAX_LENGTH) {
            throw new BadEntryException("the URL would be longer than " + MAX_LENGTH + " characters");
        }
        return URI.create(origin + (escaped.startsWith("/") ? "" : "/") + escaped);
    }
}
