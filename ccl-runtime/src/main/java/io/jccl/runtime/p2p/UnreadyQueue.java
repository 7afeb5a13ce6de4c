package io.jccl.runtime.p2p;

import io.jccl.Messages;
import java.util.ArrayList;
import java.util.List;

/** Requests that wait for a stream and, to keep their order, those issued after them. */
final class UnreadyQueue {
  private final List<MessageRequest> requests = new ArrayList<>();

  /** How many of them no kernel stands for. */
  private volatile int onHost;

  boolean isEmpty() {
    return requests.isEmpty();
  }

  /** Any thread may call this. */
  int countOnHost() {
    return onHost;
  }

  /** Returns whether a new request could overtake none of these. */
  boolean admits(MessageRequest request) {
    return !isHeldBack(request, requests.size());
  }

  /** Returns whether a receive among these could take a message. */
  boolean awaits(int source, int tag) {
    return requests.stream().anyMatch(each -> each instanceof Receive && meets(each, source, tag));
  }

  void add(MessageRequest request) {
    requests.add(request);
    count(request, 1);
  }

  boolean remove(MessageRequest request) {
    boolean wasHere = requests.remove(request);
    count(request, wasHere ? -1 : 0);
    return wasHere;
  }

  /** Begins those whose turn has come, and returns whether there were any. */
  boolean beginThoseDue(P2pState state) {
    boolean moved = false;
    for (int i = 0; i < requests.size(); ) {
      MessageRequest request = requests.get(i);
      if (request.canBegin() && !isHeldBack(request, i)) {
        count(requests.remove(i), -1);
        request.begin(state);
        moved = true;
      } else if (hasKernel(request)) {
        i++;
      } else {
        // Asking the driver about every later one would cost too much.
        i = nextWithKernel(i);
      }
    }
    return moved;
  }

  private int nextWithKernel(int after) {
    int next = after + 1;
    while (next < requests.size() && !hasKernel(requests.get(next))) {
      next++;
    }
    return next;
  }

  private boolean isHeldBack(MessageRequest request, int earlier) {
    for (int i = 0; i < earlier; i++) {
      if (mustPrecede(requests.get(i), request)) {
        return true;
      }
    }
    return false;
  }

  /** A kernel that waits holds its stream up, so it waits only where it could overtake. */
  private static boolean mustPrecede(MessageRequest earlier, MessageRequest later) {
    if (!hasKernel(earlier) && !hasKernel(later)) {
      return true;
    }
    return earlier instanceof Send == later instanceof Send
        && meets(earlier, later.peer, hasKernel(later) ? later.tag : Messages.ANY_TAG);
  }

  private static boolean meets(MessageRequest request, int peer, int tag) {
    return (request.peer == peer || Math.min(request.peer, peer) == Messages.ANY_SOURCE)
        && (request.tag == tag || request.tag == Messages.ANY_TAG || tag == Messages.ANY_TAG);
  }

  private static boolean hasKernel(MessageRequest request) {
    return request.payload instanceof KernelPayload;
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only the holder of the engine's lock writes it.
  private void count(MessageRequest request, int change) {
    onHost += hasKernel(request) ? 0 : change;
  }
}
