package dev.graphmill.integration;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.lang.syntax.ArchRuleDefinition;
import dev.graphmill.passes.resources.LocalizeVarHandles;
import dev.graphmill.passes.serve.ChooseCpuFunctions;
import dev.graphmill.rewrite.UnreviewedSteps;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Who may use whom. */
class ArchitectureTest {
  private static final List<String> MODULES =
      List.of("schemas", "passes", "storage", "udfs", "job");
  private static final JavaClasses PRODUCT =
      new ClassFileImporter().importPaths(MODULES.stream().map(ArchitectureTest::classes).toList());

  /** From the ground up, as in docs/architecture.md. */
  private static final List<String> FLOORS =
      List.of(
          "limits options wire tensor ops graph",
          "io",
          "facts",
          "rewrite",
          "passes",
          "tables",
          "audit",
          "verify engine");

  private static String[] packages(List<String> floors) {
    return floors.stream()
        .flatMap(floor -> Stream.of(floor.split(" ")))
        .map(name -> "dev.graphmill." + name + "..")
        .toArray(String[]::new);
  }

  private static Path classes(String module) {
    return Site.ROOT.resolve(module).resolve("target/classes");
  }

  private static DescribedPredicate<JavaClass> in(List<String> modules) {
    return DescribedPredicate.describe(
        "in " + modules,
        type ->
            type.getSource()
                .filter(
                    source ->
                        modules.stream()
                            .anyMatch(
                                module ->
                                    source.getUri().toString().contains("/" + module + "/target/")))
                .isPresent());
  }

  @Test
  void modulesUseOnlyThoseBeforeThem() {
    for (int next = 1; next < MODULES.size(); next++) {
      noClasses()
          .that(in(MODULES.subList(0, next)))
          .should()
          .dependOnClassesThat(in(MODULES.subList(next, MODULES.size())))
          .check(PRODUCT);
    }
  }

  @Test
  void eachFloorOfTheCoreUsesOnlyThoseBelowIt() {
    for (int next = 1; next < FLOORS.size(); next++) {
      noClasses()
          .that()
          .resideInAnyPackage(packages(FLOORS.subList(0, next)))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(packages(FLOORS.subList(next, FLOORS.size())))
          .check(PRODUCT);
    }
  }

  @Test
  void everyPackageOfTheCoreIsOnAFloor() {
    ArchRuleDefinition.classes()
        .that(in(List.of("passes")))
        .should()
        .resideInAnyPackage(packages(FLOORS))
        .check(PRODUCT);
  }

  @Test
  void everyPackageSaysWhatItIsFor() {
    Stream<Path> folders =
        MODULES.stream()
            .flatMap(
                module ->
                    PRODUCT.that(in(List.of(module))).stream()
                        .map(
                            type ->
                                Site.ROOT
                                    .resolve(module)
                                    .resolve("src/main/java")
                                    .resolve(type.getPackageName().replace('.', '/'))));
    assertThat(folders.distinct())
        .allSatisfy(folder -> assertThat(folder.resolve("package-info.java")).exists());
  }

  @Test
  void packagesFormNoCycle() {
    slices().matching("dev.graphmill.(**)").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void otherPassesChangeEdgesOnlyByReviewedEdits() {
    noClasses()
        .that()
        .resideOutsideOfPackages(
            "..rewrite..",
            "..passes.freeze",
            "..passes.functions",
            "..passes.loops",
            "..passes.mend",
            "..passes.xla")
        .and()
        .doNotBelongToAnyOf(ChooseCpuFunctions.class, LocalizeVarHandles.class)
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(UnreviewedSteps.class)
        .check(PRODUCT);
  }

  @Test
  void schemasUseNoLibrary() {
    noClasses()
        .that(in(List.of("schemas")))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("com..", "org.apache..", "org.tensorflow..")
        .check(PRODUCT);
  }

  @Test
  void coreKnowsNothingOfSparkOrHadoop() {
    noClasses()
        .that(in(List.of("passes")))
        .should()
        .dependOnClassesThat(
            JavaClass.Predicates.resideInAnyPackage("org.apache..", "scala..")
                .and(
                    JavaClass.Predicates.resideOutsideOfPackages(
                        "org.apache.commons.io..", "org.apache.commons.compress..")))
        .check(PRODUCT);
  }

  @Test
  void storageAndWarehouseKnowNothingOfSpark() {
    noClasses()
        .that()
        .resideInAnyPackage("dev.graphmill.storage..", "..warehouse..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache.spark..")
        .check(PRODUCT);
  }

  @Test
  void onlyTheVerifierUsesNativeTensorFlow() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.graphmill.verify")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.tensorflow", "org.tensorflow.internal..", "org.bytedeco..")
        .check(PRODUCT);
  }
}
