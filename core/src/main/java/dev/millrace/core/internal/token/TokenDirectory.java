package dev.millrace.core.internal.token;

import java.util.Optional;

/** Finds a node's tokens by name. Any thread may ask, and none is kept waiting. */
public interface TokenDirectory {
    Optional<AccessToken> find(String name);
}
