package dev.millrace.devices.internal.homeassistant;

import dev.millrace.devices.internal.format.ReadingValue;
import org.jspecify.annotations.Nullable;

/** A component's step after the template: from what was printed to a state. */
interface Interpreter {
    /** Null for no value. Throws {@link Printed.NoSuchState} for one that the component does not have. */
    @Nullable
    ReadingValue read(Printed printed, Siblings siblings);

    /** The component's other values, for the few states that depend on them. */
    interface Siblings {
        /** That of a facet which {@link Facet#kept keeps} it: from this message, or else the last before. */
        @Nullable
        String latest(String label);
    }
}
