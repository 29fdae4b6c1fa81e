package dev.millrace.server;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Holds the arrows between modules, on every module that the server ships with. */
class ArchitectureTest {
    private static final String ROOT = "dev.millrace.";

    /** A connector's module is {@code connectors.<name>}, so none may use another. */
    private static final Map<String, Set<String>> MAY_USE = Map.of(
            "core",
            Set.of(),
            "log",
            Set.of(),
            "broker",
            Set.of("core", "log"),
            "sql",
            Set.of("core"),
            "connectors",
            Set.of("core"),
            "shape",
            Set.of("core"),
            "devices",
            Set.of("core", "shape"),
            "integrations",
            Set.of("core", "shape"),
            "server",
            Set.of("core", "integrations", "shape", "log", "broker", "sql", "devices"));

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("/dev/millrace/testkit/"))
            .importPackages("dev.millrace");

    private static String module(JavaClass type) {
        String[] names = type.getPackageName().substring(ROOT.length()).split("\\.", -1);
        return names[0].equals("connectors") ? names[0] + "." + names[1] : names[0];
    }

    private static boolean isAllowed(Dependency dependency) {
        String from = module(dependency.getOriginClass());
        String to = module(dependency.getTargetClass());
        return from.equals(to) || MAY_USE.get(from.split("\\.", -1)[0]).contains(to);
    }

    @Test
    void modulesUseOnlyWhatLiesBeneathThem() {
        assertThat(CLASSES.stream().map(ArchitectureTest::module)).contains("core", "broker", "server");
        assertThat(CLASSES.stream()
                        .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                        .filter(dependency ->
                                dependency.getTargetClass().getPackageName().startsWith(ROOT))
                        .filter(dependency -> !isAllowed(dependency)))
                .isEmpty();
    }

    @Test
    void onlyEmbeddingAndMainArePublicApi() {
        classes()
                .that()
                .arePublic()
                .and()
                .doNotHaveFullyQualifiedName(Main.class.getName())
                .should()
                .resideInAnyPackage("..internal..", "dev.millrace.broker")
                .check(CLASSES);
    }
}
