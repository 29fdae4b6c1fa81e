package dev.millrace.server.internal.logging;

import org.slf4j.ILoggerFactory;
import org.slf4j.IMarkerFactory;
import org.slf4j.helpers.BasicMarkerFactory;
import org.slf4j.helpers.NOPMDCAdapter;
import org.slf4j.spi.MDCAdapter;
import org.slf4j.spi.SLF4JServiceProvider;

/** Gives SLF4J our {@link LineLogger}. */
public final class LineLogging implements SLF4JServiceProvider {
    /** Also shows Millrace's debug lines, and what libraries have to say. */
    public static void beVerbose() {
        LineLogger.verbose = true;
    }

    /** While it is hushed, the log has only warnings and errors, unless it is verbose. */
    public static void hush(boolean hushed) {
        LineLogger.hushed = hushed;
    }

    @Override
    public ILoggerFactory getLoggerFactory() {
        return LineLogger::new;
    }

    @Override
    public IMarkerFactory getMarkerFactory() {
        return new BasicMarkerFactory();
    }

    @Override
    public MDCAdapter getMDCAdapter() {
        return new NOPMDCAdapter();
    }

    @Override
    public String getRequestedApiVersion() {
        return "2.0.99";
    }

    @Override
    public void initialize() {}
}
