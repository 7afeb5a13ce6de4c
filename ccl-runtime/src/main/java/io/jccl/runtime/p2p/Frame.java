package io.jccl.runtime.p2p;

import org.jspecify.annotations.Nullable;

/**
 * A frame to be sent.
 *
 * @param data of which so many bytes, from the first on, follow the words
 */
record Frame(long header, long[] words, @Nullable Payload data, long first, int bytes) {
  static final Frame FLUSH = of(FrameKind.FLUSH.header(0, 0));

  static Frame of(long header, long... words) {
    return new Frame(header, words, null, 0, 0);
  }
}
