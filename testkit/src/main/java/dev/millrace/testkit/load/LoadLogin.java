package dev.millrace.testkit.load;

/** What a client logs in with. */
public record LoadLogin(String username, String password) {}
