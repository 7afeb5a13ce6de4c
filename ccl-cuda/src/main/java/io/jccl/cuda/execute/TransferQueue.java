package io.jccl.cuda.execute;

import io.jccl.cuda.execute.Batch.Message;
import io.jccl.cuda.execute.SlotTransport.SlotTransfer;
import io.jccl.cuda.execute.SlotTransport.Stage;
import io.jccl.runtime.transport.IdleStrategy;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** A batch's messages in one direction. Those of one peer keep their order; others may overtake. */
final class TransferQueue {
  private static final int NONE = -1;

  private final List<Message> messages;
  private final List<SlotTransfer> transfers;
  private final Stage[] stages;
  private final int[] previousOfPeer;
  private int done;

  TransferQueue(List<Message> messages, Function<Message, SlotTransfer> planner) {
    this.messages = messages;
    this.transfers = messages.stream().map(planner).toList();
    this.stages = new Stage[messages.size()];
    Arrays.fill(stages, Stage.BLOCKED);
    this.previousOfPeer = new int[messages.size()];
    Map<Integer, Integer> latest = new HashMap<>();
    for (int i = 0; i < messages.size(); i++) {
      previousOfPeer[i] = latest.getOrDefault(messages.get(i).peer(), NONE);
      latest.put(messages.get(i).peer(), i);
    }
  }

  int size() {
    return transfers.size();
  }

  /** Returns how many of the first messages are all done. */
  int done() {
    return done;
  }

  /** Returns the peer of the first message that is not done. */
  int awaited() {
    return done < size() ? messages.get(done).peer() : IdleStrategy.NOBODY;
  }

  /** Advances those of the first so many messages that can, and returns whether any did. */
  boolean advance(int ready) {
    boolean moved = false;
    for (int i = done; i < ready; i++) {
      int previous = previousOfPeer[i];
      boolean itsTurn = previous == NONE || stages[previous].compareTo(Stage.POSTED) >= 0;
      if (itsTurn && stages[i] != Stage.DONE) {
        Stage stage = transfers.get(i).advance();
        moved |= stage == Stage.MOVED || stage.compareTo(stages[i]) > 0;
        stages[i] = stage;
      }
    }
    while (done < stages.length && stages[done] == Stage.DONE) {
      done++;
    }
    return moved;
  }
}
