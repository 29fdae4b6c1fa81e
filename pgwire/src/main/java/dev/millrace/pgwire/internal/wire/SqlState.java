package dev.millrace.pgwire.internal.wire;

/** The conditions that we report, with PostgreSQL's codes for them. */
public enum SqlState {
    PROTOCOL_VIOLATION("08P01"),
    FEATURE_NOT_SUPPORTED("0A000"),
    DATA_EXCEPTION("22000"),
    INVALID_ENCODING("22021"),
    INVALID_PARAMETER_VALUE("22023"),
    INVALID_TEXT("22P02"),
    INVALID_BINARY("22P03"),
    READ_ONLY("25006"),
    NO_TRANSACTION("25P01"),
    FAILED_TRANSACTION("25P02"),
    IDLE_TOO_LONG("25P03"),
    NO_SUCH_STATEMENT("26000"),
    NOT_AUTHORIZED("28000"),
    INVALID_PASSWORD("28P01"),
    NO_SUCH_CURSOR("34000"),
    NO_SUCH_SAVEPOINT("3B001"),
    NO_SUCH_DATABASE("3D000"),
    MEANINGLESS("42000"),
    FORBIDDEN("42501"),
    SYNTAX_ERROR("42601"),
    NO_SUCH_COLUMN("42703"),
    NO_SUCH_SETTING("42704"),
    NO_SUCH_FUNCTION("42883"),
    NO_SUCH_TABLE("42P01"),
    NO_SUCH_PARAMETER("42P02"),
    DUPLICATE_CURSOR("42P03"),
    DUPLICATE_STATEMENT("42P05"),
    INSUFFICIENT_RESOURCES("53000"),
    OUT_OF_MEMORY("53200"),
    TOO_MANY_CONNECTIONS("53300"),
    LIMIT_EXCEEDED("54000"),
    FIXED_SETTING("55P02"),
    CANCELLED("57014"),
    SHUT_DOWN("57P01"),
    INTERNAL_ERROR("XX000");

    private final String code;

    SqlState(String code) {
        this.code = code;
    }

    public String code() {
        return code;
    }

    public PgError error(String message) {
        return new PgError(this, message);
    }
}
