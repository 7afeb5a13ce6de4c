package io.jccl.cuda.driver;

import static java.lang.constant.ConstantDescs.CD_String;
import static java.lang.constant.ConstantDescs.CD_void;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.util.Objects.requireNonNull;

import io.jccl.JcclException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.Set;
import jcuda.JCudaVersion;
import jcuda.LibUtils;

/**
 * Loads JCuda's native libraries. Left to itself, JCuda loads whatever has a fixed name in the
 * temporary folder: a file that another rank is still writing, or one that another user put there.
 */
final class Natives {
  private static final String TEMP = "java.io.tmpdir";
  private static final Set<PosixFilePermission> PRIVATE =
      PosixFilePermissions.fromString("rwx------");
  private static final String TEMP_FIX =
      "Set -Djava.io.tmpdir to a folder that you can write and run programs in.";
  static final String ACCESS_FIX =
      "Pass --enable-native-access=io.jccl.cuda,jcuda,jcublas to java, or =ALL-UNNAMED on the"
          + " class path.";

  private static final Set<String> LOADERS = Set.of("<clinit>", "initialize");

  private Natives() {}

  /** Returns one of NVIDIA's libraries, if the dynamic linker finds it. */
  @SuppressWarnings("restricted")
  static Optional<SymbolLookup> find(String soname) {
    String platform = System.getProperty("os.name") + " on " + System.getProperty("os.arch");
    if (!platform.equals("Linux on amd64")) {
      throw new JcclException(
          "JCuda's native libraries are for Linux on x86-64, and this is %s. Use host buffers."
              .formatted(platform));
    }
    try {
      return Optional.of(SymbolLookup.libraryLookup(soname, Arena.global()));
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    } catch (IllegalCallerException e) {
      throw new JcclException("native access is denied. " + ACCESS_FIX, e);
    }
  }

  /**
   * Initialises a class of JCuda's, which loads the library that is named after it. The only way to
   * tell JCuda a folder is the JVM's own {@code java.io.tmpdir}, so its call is redirected instead.
   *
   * @param sibling another class of the same package, since naming the binding would load it as is
   */
  static synchronized void load(Class<?> sibling, String binding) {
    String name =
        System.mapLibraryName(
            LibUtils.createPlatformLibraryName(binding + "-" + JCudaVersion.get()));
    Path library = unpack(name, Path.of(System.getProperty(TEMP)).toAbsolutePath()).resolve(name);
    try (InputStream in = requireNonNull(sibling.getResourceAsStream(binding + ".class"))) {
      Lookup lookup = MethodHandles.privateLookupIn(sibling, MethodHandles.lookup());
      try {
        lookup.defineClass(loading(library, in.readAllBytes()));
      } catch (LinkageError _) {
        // The application has the class already, and loads the library in its own way.
      }
      lookup.ensureInitialized(lookup.findClass(sibling.getPackageName() + "." + binding));
    } catch (IOException | ReflectiveOperationException | LinkageError | IllegalCallerException e) {
      boolean denied =
          e instanceof IllegalCallerException || e.getCause() instanceof IllegalCallerException;
      throw new JcclException(
          "%s does not load. %s".formatted(library, denied ? ACCESS_FIX : TEMP_FIX), e);
    }
  }

  /** Returns a class file in which JCuda's {@code loadLibrary} is {@code System.load(library)}. */
  private static byte[] loading(Path library, byte[] original) {
    CodeTransform redirect =
        (code, element) -> {
          if (element instanceof InvokeInstruction call
              && call.name().equalsString("loadLibrary")) {
            call.typeSymbol().parameterList().forEach(_ -> code.pop());
            code.ldc(library.toString())
                .invokestatic(
                    ClassDesc.of("java.lang.System"),
                    "load",
                    MethodTypeDesc.of(CD_void, CD_String));
          } else {
            code.with(element);
          }
        };
    ClassFile files = ClassFile.of();
    return files.transformClass(
        files.parse(original),
        ClassTransform.transformingMethodBodies(
            method -> LOADERS.contains(method.methodName().stringValue()), redirect));
  }

  /** Puts the library, all at once, into a folder of this user's alone, and returns the folder. */
  static Path unpack(String library, Path temp) {
    try (InputStream in = LibUtils.class.getClassLoader().getResourceAsStream("lib/" + library)) {
      if (in == null) {
        throw new JcclException(
            library + " is in no jar. Add JCuda's natives with the classifier linux-x86_64.");
      }
      Path draft = Files.createTempFile(temp, "jccl-", ".so");
      try {
        try (OutputStream out = Files.newOutputStream(draft)) {
          in.transferTo(out);
        }
        Path folder = privateFolderBeside(draft, temp);
        Files.move(draft, folder.resolve(library), ATOMIC_MOVE);
        return folder;
      } finally {
        Files.deleteIfExists(draft);
      }
    } catch (IOException e) {
      throw new JcclException(
          "%s cannot be unpacked in %s (%s). %s".formatted(library, temp, e, TEMP_FIX), e);
    }
  }

  private static Path privateFolderBeside(Path ownFile, Path temp) throws IOException {
    Path folder = temp.resolve("jccl-natives-" + Files.getAttribute(ownFile, "unix:uid"));
    try {
      return Files.createDirectory(folder, PosixFilePermissions.asFileAttribute(PRIVATE));
    } catch (FileAlreadyExistsException e) {
      var found = Files.readAttributes(folder, PosixFileAttributes.class, NOFOLLOW_LINKS);
      boolean ours =
          found.isDirectory()
              && found.owner().equals(Files.getOwner(ownFile))
              && found.permissions().equals(PRIVATE);
      return ours ? folder : Files.createTempDirectory(temp, "jccl-natives-");
    }
  }
}
