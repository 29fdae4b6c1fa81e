package dev.millrace.server.internal.relay;

/**
 * One end of a client's connection, as the other end sees it: a socket, a server, or the link that leads to either. Both
 * ends belong to one event loop. An end that has closed tells the other, once.
 */
interface RelayEnd {
    /** Takes no further piece until it has run {@code done}, which it may do at once. That is the back-pressure. */
    void write(byte[] piece, Runnable done);

    /** False if it is a socket that has closed, though what was read from it may still be on its way. */
    default boolean isConnected() {
        return true;
    }

    /** No more will be written. The end closes once it has answered what it has. */
    default void finish() {
        close();
    }

    /** The client's handshake or frames could not be read. */
    default void fail(String reason) {
        close();
    }

    /** The link between two members has ended. */
    default void strand() {
        close();
    }

    /** A piece that is not done may be lost. */
    void close();
}
