package io.jccl.ucx;

import io.jccl.JcclException;
import io.jccl.ucx.generated.Ucp;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Loads libucp, once per process. Nothing may touch the bindings before {@link #require}. */
final class Library {
  /** The bindings ask for this name, and so get whichever copy was loaded here. */
  private static final String SONAME = "libucp.so.0";

  private static final String FIX =
      "Install UCX 1.13 or later (Debian's libucx0, or conda-forge's ucx in the active"
          + " environment), or put its folder in LD_LIBRARY_PATH. JCCL_NET=tcp needs no UCX.";

  private static final Outcome OUTCOME = attempt();

  private sealed interface Outcome {}

  private record Loaded(Version version) implements Outcome {}

  private record Failed(String reason, String fix) implements Outcome {}

  private Library() {}

  /** Returns the version of the library, or throws why there is none. */
  static Version require() {
    return switch (OUTCOME) {
      case Loaded(Version version) -> version;
      case Failed(String reason, String fix) ->
          throw new JcclException("UCX cannot be loaded: " + reason + ". " + fix);
    };
  }

  /** Is for a function that has no binding. */
  @SuppressWarnings("restricted")
  static SymbolLookup lookup(Arena arena) {
    return SymbolLookup.libraryLookup(SONAME, arena);
  }

  /** Returns what to load, best first: LD_LIBRARY_PATH's, then conda's, then the system's. */
  static List<String> candidates(Map<String, String> environment) {
    String conda = environment.getOrDefault("CONDA_PREFIX", "");
    boolean onLibraryPath =
        Arrays.stream(environment.getOrDefault("LD_LIBRARY_PATH", "").split(":"))
            .anyMatch(folder -> !folder.isEmpty() && Files.exists(Path.of(folder, SONAME)));
    Path inConda = Path.of(conda, "lib", SONAME);
    return conda.isEmpty() || onLibraryPath || !Files.exists(inConda)
        ? List.of(SONAME)
        : List.of(inConda.toString(), SONAME);
  }

  private static Outcome attempt() {
    try {
      Libc libc = new Libc();
      Tuning.processDefaults(System.getenv()).forEach(libc::setDefault);
      // A second copy would be linked against the first one's libucs and libuct.
      List<String> candidates =
          libc.isLoaded(SONAME) ? List.of(SONAME) : candidates(System.getenv());
      List<String> reasons = new ArrayList<>();
      for (String candidate : candidates) {
        Optional<String> refusal = libc.load(candidate);
        if (refusal.isEmpty()) {
          return checkVersion();
        }
        reasons.add(refusal.get());
      }
      return new Failed(String.join("; ", reasons), FIX);
    } catch (IllegalCallerException e) {
      return new Failed(
          "native access is denied",
          "Pass --enable-native-access=io.jccl.ucx to java, or =ALL-UNNAMED on the class path.");
    } catch (RuntimeException | LinkageError e) {
      return new Failed(String.valueOf(e.getCause() == null ? e : e.getCause()), FIX);
    }
  }

  private static Outcome checkVersion() {
    Version version = new Version(Ucp.ucp_get_version_string().getString(0));
    return version.isAtLeast(Ucp.UCP_API_MAJOR(), Ucp.UCP_API_MINOR())
        ? new Loaded(version)
        : new Failed("version " + version + " is too old", FIX);
  }
}
