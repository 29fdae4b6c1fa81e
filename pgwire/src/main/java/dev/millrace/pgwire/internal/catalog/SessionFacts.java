package dev.millrace.pgwire.internal.catalog;

import java.util.Map;

/**
 * What a statement may ask about its session.
 *
 * @param settings by their names in PostgreSQL, which are matched in any case
 */
public record SessionFacts(String user, int processId, Map<String, String> settings) {
    public static final String DATABASE = "millrace";

    /** The release whose catalogs we follow. Clients choose their statements by it. */
    public static final int POSTGRES_RELEASE = 15;
}
