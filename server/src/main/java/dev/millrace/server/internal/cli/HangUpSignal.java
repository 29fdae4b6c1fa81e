package dev.millrace.server.internal.cli;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import org.slf4j.LoggerFactory;

/** SIGHUP, which log rotation and operators send to ask for a reload, and on which a JVM ends unless told otherwise. */
final class HangUpSignal {
    private HangUpSignal() {}

    /**
     * Runs the action at each SIGHUP, on a thread of its own. The JDK supports {@code sun.misc.Signal} for this, but
     * naming it in source draws a warning from the compiler that cannot be suppressed.
     */
    static void handle(Runnable action) {
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            MethodHandle run = MethodHandles.publicLookup()
                    .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
                    .bindTo(action);
            signal.getMethod("handle", signal, handler)
                    .invoke(
                            null,
                            signal.getConstructor(String.class).newInstance("HUP"),
                            MethodHandleProxies.asInterfaceInstance(
                                    handler, MethodHandles.dropArguments(run, 0, signal)));
        } catch (ReflectiveOperationException e) {
            // Windows has no such signal, and -Xrs withholds it.
            LoggerFactory.getLogger(HangUpSignal.class).debug("SIGHUP cannot be handled here", e);
        }
    }
}
