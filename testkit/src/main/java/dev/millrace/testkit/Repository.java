package dev.millrace.testkit;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Supplier;

/** The checkout that holds the working directory, or that the property millrace.repository names. */
public final class Repository {
    private static final String PROPERTY = "millrace.repository";

    private Repository() {}

    public static Path root() {
        Path start = Path.of(System.getProperty(PROPERTY, "")).toAbsolutePath();
        for (Path at = start; at != null; at = at.getParent()) {
            if (Files.exists(at.resolve("testkit/programs"))) {
                return at;
            }
        }
        throw new IllegalStateException("Run this from inside the Millrace repository.");
    }

    /** Does the work with another checkout's build. Meanwhile that is the root for every thread. */
    public static <T> T within(Path checkout, Supplier<T> work) {
        String before = System.getProperty(PROPERTY, "");
        System.setProperty(PROPERTY, checkout.toString());
        try {
            return work.get();
        } finally {
            System.setProperty(PROPERTY, before);
        }
    }
}
