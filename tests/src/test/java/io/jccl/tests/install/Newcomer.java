package io.jccl.tests.install;

import io.jccl.tests.cli.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Someone with a home of their own, whose Maven repository has all we have but JCCL. */
record Newcomer(Path home) {
  static final String POM =
      """
      <project xmlns="http://maven.apache.org/POM/4.0.0">
        <modelVersion>4.0.0</modelVersion>
        <groupId>com.example</groupId><artifactId>app</artifactId><version>1</version>
        %s
      </project>
      """;

  /** Clones the checkout's last commit, and installs it with whichever JDK Maven has by default. */
  void install() throws Exception {
    Path ours = Path.of(System.getProperty("localRepository"));
    linkAllBut("io", ours, repository());
    linkAllBut("jccl", ours.resolve("io"), repository().resolve("io"));
    Command.of("git", "clone", "-q", "file://" + Command.ROOT, checkout()).run().lines();
    maven(checkout(), "install", "-DskipTests");
  }

  Path checkout() {
    return home.resolve("clone");
  }

  Path repository() {
    return home.resolve("repository");
  }

  /** Returns the jars of a project with the README's dependencies, and with further modules. */
  String resolve(String... modules) throws Exception {
    String readme = Files.readString(checkout().resolve("README.md"));
    String declared = readme.split("```xml\n")[1].split("```")[0];
    var more = new StringBuilder();
    for (String module : modules) {
      more.append(
          "<dependency><groupId>io.jccl</groupId><artifactId>%s</artifactId></dependency>"
              .formatted(module));
    }
    Path project = Files.createTempDirectory(home, "app");
    Files.writeString(
        project.resolve("pom.xml"),
        POM.formatted(
            new StringBuilder(declared).insert(declared.lastIndexOf("</dependencies>"), more)));
    maven(
        project,
        "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath",
        "-Dmdep.outputFile=jars");
    return Files.readString(project.resolve("jars"));
  }

  void maven(Path project, String... arguments) throws Exception {
    List<String> words = new ArrayList<>(List.of("env", "-u", "JAVA_HOME", "mvn", "-B", "-q"));
    words.add("-Dmaven.repo.local=" + repository());
    words.addAll(List.of(arguments));
    Command.of(words.toArray()).in(project).within(900).run().lines();
  }

  private static void linkAllBut(String name, Path from, Path to) throws IOException {
    Files.createDirectories(to);
    try (Stream<Path> entries = Files.list(from)) {
      for (Path entry : entries.filter(entry -> !entry.endsWith(name)).toList()) {
        Files.createSymbolicLink(to.resolve(entry.getFileName()), entry);
      }
    }
  }
}
