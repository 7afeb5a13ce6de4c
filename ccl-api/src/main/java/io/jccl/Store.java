package io.jccl;

import java.io.IOException;
import java.util.Optional;

/**
 * A key-value service through which ranks meet, such as etcd, Redis or a scheduler's own. Give it
 * to {@link Config.Builder#store}.
 *
 * <p>Jobs that run at the same time must not see each other's keys, so give each a prefix. What an
 * earlier job has left does no harm. Keys and values are printable ASCII, not empty, and under 256
 * characters. The values hold a new secret: whoever can read them can join the job, unless it has a
 * {@code JCCL_SECRET} too.
 *
 * <p>Any thread may call, until the last communicator has closed. A call must not wait for long,
 * since JCCL's timeouts do not interrupt it. After an {@link IOException} it is made again, until
 * the connect timeout; any other exception ends the connect.
 */
public interface Store {
  /** Sets a key's value, in place of any that it had. */
  void put(String key, String value) throws IOException;

  /** Returns a key's value, without waiting for one. */
  Optional<String> get(String key) throws IOException;
}
