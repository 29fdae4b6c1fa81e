package dev.millrace.shape.internal.expression;

import com.dashjoin.jsonata.JException;

/** A failure in our own words. It is of the library's type because that loses any other inside {@code and} and {@code or}. */
final class EvaluationFailure extends JException {
    private static final long serialVersionUID = 1L;

    EvaluationFailure(String reason) {
        super(reason);
    }
}
