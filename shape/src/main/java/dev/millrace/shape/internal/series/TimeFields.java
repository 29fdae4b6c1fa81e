package dev.millrace.shape.internal.series;

import dev.millrace.core.internal.destination.TargetRequest;
import dev.millrace.core.internal.record.ShapeSettings;
import dev.millrace.shape.internal.expression.ExpressionNames;
import dev.millrace.shape.internal.expression.ShapeExpression;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Finds the fields of a record's content that hold its time, which differs in every record and so is never compared. */
final class TimeFields {
    private static final List<List<String>> OWN_TIMES = List.of(List.of("time"), List.of("ts"));

    private TimeFields() {}

    static List<List<String>> of(TargetRequest request) {
        ShapeSettings shape = request.shape();
        ExpressionNames names = ExpressionNames.of(request);
        List<List<String>> sources = new ArrayList<>(OWN_TIMES);
        if (shape.time() != null) {
            sources.addAll(ShapeExpression.compile("time", shape.time(), names).pathsRead());
        }
        List<List<String>> fields = new ArrayList<>();
        if (shape.columns().isEmpty()) {
            addBelow(List.of(shape.each() == null ? "payload" : "item"), List.of(), sources, fields);
        }
        shape.columns().forEach((name, text) -> {
            List<String> path = ShapeExpression.compile(name, text, names).plainPath();
            if (text.strip().equals(shape.time()) || (path != null && sources.contains(path))) {
                fields.add(List.of(name));
            } else if (path != null) {
                addBelow(path, List.of(name), sources, fields);
            }
        });
        return fields;
    }

    /** Adds those of the sources that lie within an object, which the content holds at that place. */
    private static void addBelow(
            List<String> object, List<String> place, List<List<String>> sources, List<List<String>> fields) {
        for (List<String> source : sources) {
            if (source.size() > object.size()
                    && source.subList(0, object.size()).equals(object)) {
                fields.add(Stream.concat(place.stream(), source.stream().skip(object.size()))
                        .toList());
            }
        }
    }
}
