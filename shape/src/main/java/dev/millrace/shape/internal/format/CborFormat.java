package dev.millrace.shape.internal.format;

import dev.millrace.core.internal.payload.PayloadJson;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.shape.internal.tree.FieldSelection;
import dev.millrace.shape.internal.tree.TreeBudget;
import dev.millrace.shape.internal.tree.TreeReader;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.dataformat.cbor.CBORFactory;
import tools.jackson.dataformat.cbor.CBORMapper;

/** One CBOR document. */
public final class CborFormat implements PayloadFormat {
    private static final FieldSelection ALL = FieldSelection.all();
    private static final CBORMapper CBOR = new CBORMapper(CBORFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(PayloadJson.MAX_DEPTH)
                    .build())
            .disable(TokenStreamFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
            .build());

    @Override
    public void read(byte[] payload, TreeBudget budget, Parts parts) {
        if (payload.length > 0) {
            parts.add(document(payload, budget), null);
        }
    }

    private static @Nullable Object document(byte[] payload, TreeBudget budget) {
        try (JsonParser parser = CBOR.createParser(payload)) {
            if (parser.nextToken() == null) {
                throw new StreamReadException(parser, "it holds no value");
            }
            return TreeReader.read(parser, ALL, budget);
        } catch (StreamConstraintsException e) {
            throw new BadEntryException("the payload's CBOR is nested more than " + PayloadJson.MAX_DEPTH
                    + " deep, or has a key or a number that is too long");
        } catch (JacksonException | NumberFormatException | ArithmeticException e) {
            throw new BadEntryException("the payload is not one valid CBOR document");
        }
    }
}
