package dev.millrace.pgwire.internal.session;

import dev.millrace.pgwire.internal.catalog.Translation;
import org.jspecify.annotations.Nullable;

/** What a client's statement asks for. */
sealed interface StatementPlan {
    /** With the tag that answers it. */
    enum Verb {
        NOTHING(""),
        BEGIN("BEGIN"),
        COMMIT("COMMIT"),
        ROLLBACK("ROLLBACK"),
        SAVEPOINT("SAVEPOINT"),
        RELEASE("RELEASE"),
        ROLLBACK_TO("ROLLBACK"),
        SET("SET"),
        SET_LOCAL("SET"),
        RESET("RESET"),
        DEALLOCATE("DEALLOCATE"),
        CLOSE("CLOSE CURSOR"),
        UNLISTEN("UNLISTEN"),
        DISCARD("DISCARD ALL");

        private final String tag;

        Verb(String tag) {
            this.tag = tag;
        }

        String tag() {
            return tag;
        }
    }

    /** One that changes only the session. An empty name stands for all. */
    record SessionCommand(Verb verb, String name, @Nullable String value) implements StatementPlan {
        SessionCommand(Verb verb, String name) {
            this(verb, name, null);
        }
    }

    /** An empty name stands for all. */
    record Show(String name) implements StatementPlan {}

    record Select(Translation query) implements StatementPlan {}

    record Declare(String cursor, boolean held, Translation query) implements StatementPlan {}

    record Fetch(String cursor, long rows, boolean move) implements StatementPlan {}
}
