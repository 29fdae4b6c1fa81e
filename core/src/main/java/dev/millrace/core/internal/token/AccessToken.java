package dev.millrace.core.internal.token;

/** A token, without its secret. One that is removed and added again under its name is another token. */
public interface AccessToken {
    String name();

    Role role();

    /** The first call may take some milliseconds. */
    ScramVerifier verifier();

    /** Ends when the token is removed. Whatever the token has opened must end with it. */
    Lifetime lifetime();
}
