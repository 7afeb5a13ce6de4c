package io.jccl.ucx;

/**
 * The frames sent in one direction that have not been credited back. UCX queues unexpected messages
 * without limit, so the sender stops when this is full. The receiver keeps a window too, to know
 * when that may happen. Counters wrap.
 */
final class Window {
  static final int MAX_FRAMES = 32;

  private static final int LEAST_SLOTS = 8;

  /** Half a window must last a round trip, with the receiver's delay in returning credit. */
  private static final double WINDOW_SECONDS = 40e-6;

  /** For each frame in the window, and the next: the bytes of all frames before it. */
  private final int[] bytesBefore = new int[2 * MAX_FRAMES];

  private final int maxBytes;
  private int added;
  private int credited;

  Window(int slots) {
    this.maxBytes = slots * Frame.MAX_PAYLOAD;
  }

  /** Returns how many full frames keep a link of some speed busy. */
  static int slotsFor(double bytesPerSecond) {
    return Math.clamp(
        (long) Math.ceil(bytesPerSecond * WINDOW_SECONDS / Frame.MAX_PAYLOAD),
        LEAST_SLOTS,
        MAX_FRAMES);
  }

  void add(int bytes) {
    bytesBefore[index(added + 1)] = bytesBefore[index(added)] + bytes;
    added++;
  }

  /** Takes note that the first {@code frames} are released. Old news is ignored. */
  void credit(int frames) {
    if (frames - credited > 0) {
      credited = frames;
    }
  }

  int added() {
    return added;
  }

  int credited() {
    return credited;
  }

  int bytes() {
    return bytesBefore[index(added)] - bytesBefore[index(credited)];
  }

  boolean hasRoomFor(int bytes) {
    return added - credited < MAX_FRAMES && bytes() + bytes <= maxBytes;
  }

  /** Is true of any window that lacks room for a frame. */
  boolean isHalfFull() {
    return added - credited >= MAX_FRAMES / 2 || bytes() >= maxBytes / 2;
  }

  private static int index(int frame) {
    return frame & (2 * MAX_FRAMES - 1);
  }
}
