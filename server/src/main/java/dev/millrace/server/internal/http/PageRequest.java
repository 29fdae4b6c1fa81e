package dev.millrace.server.internal.http;

import dev.millrace.core.internal.settings.InvalidFieldException;
import io.javalin.http.Context;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Which part of a list a request asks for.
 *
 * @param after the key of the last item that the caller has
 */
public record PageRequest(@Nullable String after, int limit) {
    public static final int MAX_LIMIT = 1000;
    private static final String DEFAULT_LIMIT = "100";

    public static PageRequest of(Context request) {
        String limit = Objects.requireNonNullElse(request.queryParam("limit"), DEFAULT_LIMIT);
        if (!limit.matches("[1-9]\\d{0,3}") || Integer.parseInt(limit) > MAX_LIMIT) {
            throw new InvalidFieldException("limit", "limit must be a whole number from 1 to " + MAX_LIMIT + ".");
        }
        String after = request.queryParam("after");
        return new PageRequest(after == null || after.isEmpty() ? null : after, Integer.parseInt(limit));
    }

    /** For a list that is newest first, by a number that grows: the page holds the numbers below this one. */
    public long below() {
        if (after != null && !after.matches("\\d{1,18}")) {
            throw new InvalidFieldException("after", "after must be the value of next in the page before.");
        }
        return after == null ? Long.MAX_VALUE : Long.parseLong(after);
    }

    /** Makes a page of the rows that follow {@link #after}: one more than the limit, if there are that many. */
    public <T> Page<T> answer(List<T> rows, Function<T, String> key) {
        return rows.size() > limit
                ? new Page<>(rows.subList(0, limit), key.apply(rows.get(limit - 1)))
                : new Page<>(rows, null);
    }
}
