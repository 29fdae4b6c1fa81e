package dev.millrace.devices.internal.jinja;

import tools.jackson.databind.JsonNode;

/**
 * A compiled expression. Jinja's undefined is the missing node, and None is the null node. A {@link Moment} or a
 * duration is held in a POJO node.
 */
interface Expression {
    JsonNode evaluate(Scope scope);
}
