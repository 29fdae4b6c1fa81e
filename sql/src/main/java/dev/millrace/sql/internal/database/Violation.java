package dev.millrace.sql.internal.database;

/** The ways in which a row breaks a table's constraints, in the same words for every database. */
public enum Violation {
    KEY("the table has a row with this key already"),
    NOT_NULL("a column that needs a value got none"),
    CHECK("the row fails a check of the table"),
    REFERENCE("the row would break a reference between tables");

    private final String words;

    Violation(String words) {
        this.words = words;
    }

    /** The detail is the database's, which alone can name the constraint. */
    public Fault fault(String detail, String code) {
        return new Fault(Fault.Kind.ROW, words + ": " + detail, code);
    }
}
