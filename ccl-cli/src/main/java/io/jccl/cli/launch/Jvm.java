package io.jccl.cli.launch;

import static java.util.stream.Collectors.joining;

import java.io.File;
import java.lang.module.FindException;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReference;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Builds the command line of a JVM that has the library and native access. */
public final class Jvm {
  private static final String CLI = "io.jccl.cli";
  private static final Set<String> COMMAND_ONLY = Set.of(CLI, "info.picocli", "com.google.gson");

  /** The library, and what it depends on. */
  private static final Pattern OURS = Pattern.compile("(io\\.jccl|jcuda|jcublas)(\\..+)?");

  private final List<String> options;

  /** Takes further options for the JVM, which come last and so prevail. */
  public Jvm(List<String> options) {
    this.options = List.copyOf(options);
  }

  /**
   * Returns the command that runs a user's program, which sees the library's public API alone.
   *
   * @param mayCache whether to use an {@link AotCache}, which this may take seconds to make
   */
  public List<String> command(Program program, List<String> arguments, boolean mayCache) {
    Map<String, Path> modules = library();
    List<String> command = java(modules);
    if (VectorUse.isPossible(program)) {
      command.add("--add-modules=" + VectorUse.MODULE);
    } else if (mayCache) {
      command.addAll(AotCache.options(java(modules), modules.values(), options));
    }
    return finish(
        command, List.of("--class-path", program.classPath(), program.mainClass()), arguments);
  }

  /** Returns the command that runs a main class of the jccl command's own module. */
  public List<String> command(Class<?> main, List<String> arguments) {
    return finish(java(ownModules()), List.of("--module", CLI + "/" + main.getName()), arguments);
  }

  private static List<String> java(Map<String, Path> modules) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("--module-path=" + path(modules));
    command.add("--add-modules=ALL-MODULE-PATH");
    command.add("--enable-native-access=ALL-UNNAMED," + String.join(",", modules.keySet()));
    return command;
  }

  private List<String> finish(List<String> command, List<String> main, List<String> arguments) {
    command.addAll(JitAdvice.options());
    command.addAll(options);
    command.addAll(main);
    command.addAll(arguments);
    return command;
  }

  /** Returns the module path to compile a user's program against. */
  static String libraryPath() {
    return path(library());
  }

  private static String path(Map<String, Path> modules) {
    return modules.values().stream().map(Path::toString).collect(joining(File.pathSeparator));
  }

  private static Map<String, Path> library() {
    Map<String, Path> modules = ownModules();
    modules.keySet().removeAll(COMMAND_ONLY);
    return modules;
  }

  /** Finds our modules by name, whether this JVM has them on its module path or its class path. */
  private static Map<String, Path> ownModules() {
    String path = System.getProperty("jdk.module.path", System.getProperty("java.class.path"));
    Map<String, Path> modules = new TreeMap<>();
    for (String entry : path.split(File.pathSeparator, -1)) {
      for (ModuleReference module : modulesIn(Path.of(entry))) {
        String name = module.descriptor().name();
        if (OURS.matcher(name).matches() || COMMAND_ONLY.contains(name)) {
          modules.putIfAbsent(name, Path.of(module.location().orElseThrow()));
        }
      }
    }
    return modules;
  }

  private static Set<ModuleReference> modulesIn(Path entry) {
    try {
      return ModuleFinder.of(entry).findAll();
    } catch (FindException _) {
      return Set.of(); // A class path may hold jars that are no modules, and so none of ours.
    }
  }
}
