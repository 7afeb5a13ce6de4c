package io.jccl.tests;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.jccl");

  /** A fat jar keeps only one file of a name. */
  @Test
  void noTwoModulesHaveTheSameResource() throws IOException {
    List<Path> resources = new ArrayList<>();
    try (var modules = Files.newDirectoryStream(Path.of(".."), "ccl-*")) {
      for (Path module : modules) {
        Path root = module.resolve("src/main/resources");
        try (Stream<Path> files = Files.exists(root) ? Files.walk(root) : Stream.empty()) {
          files.filter(Files::isRegularFile).map(root::relativize).forEach(resources::add);
        }
      }
    }
    assertThat(resources).isNotEmpty().doesNotHaveDuplicates();
  }

  @Test
  void modulesUseOnlyThoseBelowThem() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .layer("api")
        .definedBy("io.jccl", "io.jccl.spi")
        .layer("topology")
        .definedBy("io.jccl.topology..")
        .layer("algorithms")
        .definedBy("io.jccl.algorithms..")
        .layer("selector")
        .definedBy("io.jccl.selector..")
        .layer("runtime")
        .definedBy("io.jccl.runtime..")
        .layer("ucx")
        .definedBy("io.jccl.ucx..")
        .layer("cuda")
        .definedBy("io.jccl.cuda..")
        .layer("train")
        .definedBy("io.jccl.train..")
        .layer("parallel")
        .definedBy("io.jccl.parallel..")
        .layer("cli")
        .definedBy("io.jccl.cli..")
        .whereLayer("api")
        .mayNotAccessAnyLayer()
        .whereLayer("topology")
        .mayOnlyAccessLayers("api")
        .whereLayer("algorithms")
        .mayOnlyAccessLayers("api")
        .whereLayer("selector")
        .mayOnlyAccessLayers("api", "topology", "algorithms")
        .whereLayer("runtime")
        .mayOnlyAccessLayers("api", "topology", "algorithms", "selector")
        .whereLayer("cuda")
        .mayOnlyAccessLayers("api", "algorithms", "selector", "runtime")
        .whereLayer("train")
        .mayOnlyAccessLayers("api")
        .whereLayer("parallel")
        .mayOnlyAccessLayers("api")
        .whereLayer("ucx")
        .mayOnlyAccessLayers("api")
        .ensureAllClassesAreContainedInArchitecture()
        .check(PRODUCT);
  }

  /** The arrows of docs/packages.svg. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          context           | bootstrap collective.host control device observe p2p settings transport..
          bootstrap         | bootstrap.store control observe settings transport..
          bootstrap.store   | settings transport.socket
          collective.engine | call collective.host collective.plan control device local observe p2p transport
          rma               | call control kernel p2p transport..
          p2p               | call control device kernel transport
          device            | call collective.plan control local transport
          collective.host   | call collective.plan kernel transport
          collective.plan   | call kernel settings
          control           | call observe settings transport.socket
          info              | bootstrap device kernel settings transport.shm
          local             | kernel
          observe           | call
          transport..       | ''
          call              | ''
          kernel            | ''
          settings          | ''
          """)
  void theRuntimesArrowsPointDown(String name, String below) {
    String[] allowed =
        Stream.of((name + " " + below).strip().split(" "))
            .map(each -> "io.jccl.runtime." + each)
            .toArray(String[]::new);
    noClasses()
        .that()
        .resideInAPackage(allowed[0])
        .should()
        .dependOnClassesThat(
            resideInAPackage("io.jccl.runtime..").and(resideOutsideOfPackages(allowed)))
        .check(PRODUCT);
  }

  @Test
  void theRuntimesPackagesHaveNoCycles() {
    slices().matching("io.jccl.runtime.(**)").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void algorithmsHaveNoInputOutputOrThreads() {
    noClasses()
        .that()
        .resideInAPackage("io.jccl.algorithms..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("java.io", "java.nio..", "java.net..", "java.util.concurrent..")
        .orShould()
        .dependOnClassesThat()
        .areAssignableTo(Thread.class)
        .check(PRODUCT);
  }

  @Test
  void theLibraryIsAGuestInItsJvm() {
    noClasses()
        .that()
        .resideOutsideOfPackages("io.jccl.cli..", "..generated..")
        .should()
        .callMethod(System.class, "exit", int.class)
        .orShould()
        .accessField(System.class, "out")
        .orShould()
        .dependOnClassesThat()
        .areAssignableTo(java.io.ObjectInputStream.class)
        .check(PRODUCT);
  }

  @Test
  void nothingNeedsAnIncubatingModule() {
    noClasses().should().dependOnClassesThat().resideInAPackage("jdk.incubator..").check(PRODUCT);
  }
}
