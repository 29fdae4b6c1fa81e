package dev.millrace.databases.duckdb.internal.bounds;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.sql.internal.TestDestination;
import org.junit.jupiter.api.Test;

class FunctionSizesTest {
    @Test
    void everyFunctionOfDuckDbIsClassified() {
        try (TestDestination target = TestDestination.inFile("duckdb")) {
            FunctionSizes sizes = target.destination().transaction(FunctionSizes::of);
            assertThat(sizes.names())
                    .contains("repeat", "median", "list_sum")
                    .filteredOn(name -> sizes.kindOf(name) == FunctionSizes.Kind.UNCLASSIFIED)
                    .as("functions to look at: can one return much more than its arguments?")
                    .isEmpty();
        }
    }
}
