package dev.millrace.flink;

import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

/** The server's own test of this cannot see a module that it does not ship with. */
class FlinkArchitectureTest {
    @Test
    void packagesFormNoCycle() {
        slices().matching("dev.millrace.(**)")
                .should()
                .beFreeOfCycles()
                .check(new ClassFileImporter()
                        .withImportOption(new ImportOption.DoNotIncludeTests())
                        .importPackages("dev.millrace.flink"));
    }
}
