package dev.millrace.server.internal.devices;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.devices.internal.registry.Registry;
import dev.millrace.server.internal.NotFoundException;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The registry, for those outside this package.
 *
 * @param devices null if discovery is off
 */
public record DeviceAccess(@Nullable Devices devices) {
    private static final int DECISION_SECONDS = 30;

    /** Asks or changes it once every message so far has been read. Empty if discovery is off. */
    public <T> Optional<T> inTurn(Function<Registry, T> work) {
        if (devices == null) {
            return Optional.empty();
        }
        AtomicReference<T> result = new AtomicReference<>();
        try {
            devices.discovery()
                    .decide(registry -> {
                        result.set(work.apply(registry));
                        return Registry.Outcome.DONE;
                    })
                    .orTimeout(DECISION_SECONDS, TimeUnit.SECONDS)
                    .join();
        } catch (CompletionException e) {
            throw new MillraceException(
                    "Discovery is far behind or cannot write to disk, and has not confirmed the change. Try again.", e);
        }
        return Optional.ofNullable(result.get());
    }

    public static NotFoundException noSuchDevice(String id) {
        return new NotFoundException("There is no device with the id " + quote(id) + ".");
    }
}
