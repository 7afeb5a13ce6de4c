package io.jccl.cuda.kernel;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.jccl.JcclException;
import io.jccl.cuda.driver.Context;
import io.jccl.cuda.driver.PtxModule;
import io.jccl.cuda.driver.Releases;
import io.jccl.cuda.driver.Resources;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The PTX files in this jar. Each is loaded once for a GPU and shared by its communicators, since a
 * load waits for running kernels, and those may be waiting for the rank that loads.
 */
public final class Ptx {
  private static final Map<Key, Ptx> KNOWN = new ConcurrentHashMap<>();

  private final Resources loaded = new Resources();
  private final String file;
  private volatile @Nullable PtxModule module;
  private int users;

  private record Key(int gpu, String file) {}

  private Ptx(String file) {
    this.file = file;
  }

  /** Returns a module, which stays loaded until the resources are closed. May synchronise. */
  public static PtxModule load(Context context, String file, Resources resources) {
    Ptx ptx = KNOWN.computeIfAbsent(new Key(context.gpu().ordinal(), file), _ -> new Ptx(file));
    if (ptx.module == null) {
      Releases.awaitIdle(context.gpu());
    }
    return resources.add(ptx.acquire(context), _ -> ptx.release());
  }

  private synchronized PtxModule acquire(Context user) {
    PtxModule known = module;
    if (known == null) {
      try {
        Context context = loaded.add(user.gpu().retainContext(), Context::close);
        known = loaded.add(new PtxModule(context, text()), PtxModule::close);
      } catch (RuntimeException e) {
        try (loaded) {
          throw e;
        }
      }
      module = known;
    }
    users++;
    return known;
  }

  private synchronized void release() {
    if (--users == 0) {
      module = null;
      loaded.close();
    }
  }

  private String text() {
    try (InputStream in = Ptx.class.getResourceAsStream(file)) {
      if (in == null) {
        throw new JcclException(file + " is missing from the jar of ccl-cuda.");
      }
      return new String(in.readAllBytes(), US_ASCII);
    } catch (IOException e) {
      throw new JcclException(file + " cannot be read from the jar of ccl-cuda.", e);
    }
  }
}
