package dev.millrace.sql.internal.database;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.InvalidInputException;
import java.net.URLDecoder;

/**
 * How the URI of a database's server is written. Its errors never quote the URI, which may hold a password.
 *
 * @param database as users call it
 */
public record ServerUriForm(String database, String scheme) {
    /** Of one part of the URI. A plus stays a plus. */
    public String decode(String text) {
        String decoded;
        try {
            decoded = URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException e) {
            // The cause quotes the text.
            throw malformed();
        }
        // It would end the value in the login packet, and what follows would be read as further settings.
        if (decoded.indexOf(0) >= 0) {
            throw new InvalidInputException("a " + database + " URI cannot hold a NUL character");
        }
        return decoded;
    }

    public InvalidInputException repeated(String parameter) {
        return new InvalidInputException("the " + database + " URI gives " + parameter + " more than once");
    }

    public InvalidInputException malformed() {
        return new InvalidInputException("a " + database + " URI reads " + scheme
                + "://user:password@host:port/database?name=value, with any / ? & or % in a password percent-encoded");
    }
}
