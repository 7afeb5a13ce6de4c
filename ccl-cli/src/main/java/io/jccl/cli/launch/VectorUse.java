package io.jccl.cli.launch;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.classfile.constantpool.Utf8Entry;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Finds whether a program needs the incubating Vector API. Ranks get that module only then, since
 * an {@link AotCache} does little in a JVM that has it.
 */
final class VectorUse {
  static final String MODULE = "jdk.incubator.vector";

  /** A program of more classes gets the module unseen. */
  private static final int MOST_CLASSES = 2000;

  private VectorUse() {}

  /** Follows the references of the main class through the class path. */
  static boolean isPossible(Program program) {
    Set<String> seen = new HashSet<>();
    Deque<String> unread = new ArrayDeque<>(List.of(program.mainClass().replace('.', '/')));
    try (var loader = new URLClassLoader(urlsOf(program), null)) {
      for (int classes = 0; !unread.isEmpty(); ) {
        URL file = loader.findResource(unread.pop() + ".class");
        for (PoolEntry entry : file == null ? List.<PoolEntry>of() : constantsOf(file)) {
          if (entry instanceof Utf8Entry text
              && text.stringValue().replace('/', '.').contains(MODULE)) {
            return true;
          }
          if (entry instanceof ClassEntry other && seen.add(other.asInternalName())) {
            unread.add(other.asInternalName());
          }
        }
        if (file != null && ++classes > MOST_CLASSES) {
          return true;
        }
      }
      return false;
    } catch (IOException | IllegalArgumentException _) {
      return true; // The ranks will tell what is wrong with it.
    }
  }

  private static Iterable<PoolEntry> constantsOf(URL file) throws IOException {
    try (InputStream in = file.openStream()) {
      return ClassFile.of().parse(in.readAllBytes()).constantPool();
    }
  }

  private static URL[] urlsOf(Program program) throws IOException {
    List<URL> urls = new ArrayList<>();
    for (String entry : program.classPath().split(File.pathSeparator, -1)) {
      urls.add(Path.of(entry).toUri().toURL());
    }
    return urls.toArray(URL[]::new);
  }
}
