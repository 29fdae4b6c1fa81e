package dev.millrace.devices.internal.registry;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How much of the registry each login takes up. No login may take more than a quarter of anything shared. */
final class Usage {
    enum Limit {
        DEVICES("devices", 10_000, 40_000),
        ENTITIES("entities", 50_000, 200_000),
        CONFIG_TEXT("characters of configs", 16_000_000, 64_000_000),
        /** Bounds the filters that each message is matched against. */
        WILDCARDS("topics with wildcards", 5_000, 20_000),
        RETIRED_NAMES("names of removed entities", 50_000, 200_000),
        HELD_CHANGES("held changes", 2_000, 8_000),
        PROBLEMS("listed problems", 100, 1_000),
        /** Bounds the work of putting a device together again after each change. */
        CONFIGS_OF_DEVICE("configs for one device", 1_000, Long.MAX_VALUE),
        /** Bounds the work and the rows that one small message can cause. */
        ENTITIES_ON_TOPIC("entities on one topic", 1_000, Long.MAX_VALUE);

        final String what;
        final long perLogin;
        final long inAll;

        Limit(String what, long perLogin, long inAll) {
            this.what = what;
            this.perLogin = perLogin;
            this.inAll = inAll;
        }
    }

    /** @param scope the device or topic, for a limit that is per device or per topic */
    record Account(Limit limit, @Nullable String login, String scope) {}

    record Charge(Account account, long amount) {}

    private final Map<Account, Long> byAccount = new HashMap<>();
    private final Map<Limit, Long> totals = new EnumMap<>(Limit.class);

    void add(List<Charge> charges, int sign) {
        for (Charge charge : charges) {
            long amount = sign * charge.amount();
            byAccount.compute(charge.account(), (account, used) -> {
                long sum = amount + (used == null ? 0 : used);
                return sum == 0 ? null : sum;
            });
            totals.merge(charge.account().limit(), amount, Long::sum);
        }
    }

    /** Throws {@link InvalidInputException} if the new charges, in place of the old, would pass a limit. */
    void check(List<Charge> old, List<Charge> wanted) {
        add(old, -1);
        add(wanted, 1);
        try {
            wanted.forEach(charge -> check(charge.account()));
        } finally {
            add(wanted, -1);
            add(old, 1);
        }
    }

    private void check(Account account) {
        Limit limit = account.limit();
        if (byAccount.getOrDefault(account, 0L) > limit.perLogin) {
            String who = account.login() == null ? "anonymous clients" : "the login " + quote(account.login());
            throw tooMany(who, limit.perLogin, limit);
        }
        if (totals.getOrDefault(limit, 0L) > limit.inAll) {
            throw tooMany("a node", limit.inAll, limit);
        }
    }

    private static InvalidInputException tooMany(String who, long most, Limit limit) {
        return new InvalidInputException(
                String.format(Locale.ROOT, "%s may have at most %,d %s", who, most, limit.what));
    }
}
