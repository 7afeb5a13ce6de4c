package io.jccl.runtime.bootstrap;

import io.jccl.runtime.bootstrap.BootstrapClient.Target;
import java.io.IOException;
import java.net.InetSocketAddress;

/** Where a process leaves its address and a new secret, for others to find. */
sealed interface AddressRecord permits AddressFile, StoreEntry {
  /** Replaces what is there, and returns the target that it now describes. */
  Target write(InetSocketAddress address) throws IOException;

  Target read() throws IOException;

  /** Removes it, unless another process has replaced it. */
  void deleteIfStill(Target written);
}
