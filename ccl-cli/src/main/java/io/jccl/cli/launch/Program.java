package io.jccl.cli.launch;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import java.util.zip.ZipException;

/** A user's compiled program. */
public record Program(String classPath, String mainClass) {
  /** Makes the directory for the classes of a .java file. */
  public interface Output {
    Path create() throws IOException;
  }

  /**
   * Finds a class, a jar or a .java file, so that a mistake is reported once and not by every rank.
   */
  public static Program resolve(String name, String classPath, Output output) throws IOException {
    List<String> entries = expand(classPath);
    String mainClass = name;
    if (name.endsWith(".java")) {
      Path source = existing(name);
      Path classes = output.create();
      mainClass = SourceFile.compile(source, join(entries), classes);
      entries.addFirst(classes.toString());
    } else if (name.endsWith(".jar")) {
      mainClass = mainClassOf(existing(name));
      entries.addFirst(name);
    } else if (!holdsClass(entries, name)) {
      throw new IllegalArgumentException(
          "There is no class %s on the class path '%s'. Give its place with -cp, or name a jar or a .java file."
              .formatted(name, classPath));
    }
    return new Program(join(entries), mainClass);
  }

  private static String join(List<String> entries) {
    return String.join(File.pathSeparator, entries);
  }

  /** Expands lib/* as the java command does, which the compiler's API does not. */
  private static List<String> expand(String classPath) throws IOException {
    List<String> entries = new ArrayList<>();
    for (String entry : classPath.split(File.pathSeparator, -1)) {
      Path directory = Path.of(entry).toAbsolutePath().getParent();
      if (Path.of(entry).endsWith("*") && directory != null && Files.isDirectory(directory)) {
        try (Stream<Path> files = Files.list(directory)) {
          files.map(Path::toString).filter(f -> f.endsWith(".jar")).sorted().forEach(entries::add);
        }
      } else {
        entries.add(entry);
      }
    }
    return entries;
  }

  private static Path existing(String name) {
    Path file = Path.of(name);
    if (!Files.isRegularFile(file)) {
      throw new IllegalArgumentException("There is no file " + file.toAbsolutePath() + ".");
    }
    return file;
  }

  private static String mainClassOf(Path file) throws IOException {
    try (var jar = new JarFile(file.toFile())) {
      Manifest manifest = jar.getManifest();
      String name =
          manifest == null
              ? null
              : manifest.getMainAttributes().getValue(Attributes.Name.MAIN_CLASS);
      if (name == null) {
        throw new IllegalArgumentException(
            "%s names no Main-Class. Run it as -cp %s CLASS.".formatted(file, file));
      }
      return name.strip();
    } catch (ZipException damaged) {
      throw new IllegalArgumentException(
          file + " is not a jar: " + damaged.getMessage() + ".", damaged);
    }
  }

  private static boolean holdsClass(List<String> entries, String name) throws IOException {
    URL[] urls = new URL[entries.size()];
    for (int i = 0; i < urls.length; i++) {
      urls[i] = Path.of(entries.get(i)).toUri().toURL();
    }
    try (var loader = new URLClassLoader(urls, null)) {
      return loader.findResource(name.replace('.', '/') + ".class") != null;
    }
  }
}
