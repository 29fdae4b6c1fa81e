package dev.millrace.devices.internal.format;

/** Says what one message means for one device. */
public interface ReadingDecoder {
    void decode(Incoming incoming, Findings report);
}
