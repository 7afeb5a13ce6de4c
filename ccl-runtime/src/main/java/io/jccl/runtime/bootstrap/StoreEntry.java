package io.jccl.runtime.bootstrap;

import io.jccl.JcclException;
import io.jccl.Store;
import io.jccl.runtime.bootstrap.BootstrapClient.Target;
import io.jccl.runtime.transport.socket.Sockets;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A key of a program's own {@link Store}, which does what an {@link AddressFile} does. */
record StoreEntry(Store store, String key, String givenSecret) implements AddressRecord {
  @Override
  public Target write(InetSocketAddress address) throws IOException {
    var announcement = Announcement.of(address, Sockets.newSecret());
    put(announcement.encode());
    return announcement.targets(givenSecret, true).getFirst();
  }

  @Override
  public Target read() throws IOException {
    return targetOf(value());
  }

  @Override
  public void deleteIfStill(Target written) {
    try {
      if (read().secret().equals(written.secret())) {
        put(Announcement.WITHDRAWN);
      }
    } catch (IOException | JcclException _) {
      // A stale value does no harm, and the program may have closed its store already.
    }
  }

  Optional<String> value() throws IOException {
    try {
      return store.get(key);
    } catch (RuntimeException e) {
      throw new JcclException("The store's get of " + key + " threw " + e, e);
    }
  }

  Target targetOf(Optional<String> value) throws IOException {
    return Announcement.in(value).targets(givenSecret, true).getFirst();
  }

  /** A store's own equals may look at what it holds, which changes. */
  @Override
  @SuppressWarnings("ReferenceEquality")
  public boolean equals(@Nullable Object other) {
    return other instanceof StoreEntry entry && entry.store == store && entry.key.equals(key);
  }

  @Override
  public int hashCode() {
    return System.identityHashCode(store) ^ key.hashCode();
  }

  @Override
  public String toString() {
    return "the store's key " + key;
  }

  private void put(String value) throws IOException {
    try {
      store.put(key, value);
    } catch (RuntimeException e) {
      throw new JcclException("The store's put of " + key + " threw " + e, e);
    }
  }
}
