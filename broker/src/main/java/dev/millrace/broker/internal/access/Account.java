package dev.millrace.broker.internal.access;

import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

/** A login, and what slow checks have shown about its password. A new password gets a new account. */
final class Account {
    private volatile Login login;
    private volatile byte @Nullable [] rightDigest;
    private volatile byte @Nullable [] lastWrongDigest;

    Account(Login login) {
        this.login = login;
    }

    Login login() {
        return login;
    }

    boolean isGenerated() {
        return login.hash().isGenerated();
    }

    /** Takes on an edit of the login. False if it is another login, or has another password. */
    boolean follow(Login edited) {
        boolean same = edited.id().equals(login.id()) && edited.credential() == login.credential();
        if (same) {
            login = edited;
        }
        return same;
    }

    boolean isKnownRight(LoginAttempt attempt) {
        return MessageDigest.isEqual(attempt.digest(), rightDigest);
    }

    /** A device with an outdated password offers the same one for ever, and should cost one check. */
    boolean isKnownWrong(LoginAttempt attempt) {
        return (rightDigest != null && !isKnownRight(attempt))
                || MessageDigest.isEqual(attempt.digest(), lastWrongDigest);
    }

    /** Hashes the password, which is slow, and remembers the outcome. */
    boolean check(LoginAttempt attempt) {
        boolean right = login.hash().matches(attempt.password());
        if (right) {
            rightDigest = attempt.digest();
        } else {
            lastWrongDigest = attempt.digest();
        }
        return right;
    }
}
