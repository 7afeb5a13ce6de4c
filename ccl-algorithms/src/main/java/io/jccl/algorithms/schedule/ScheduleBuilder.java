package io.jccl.algorithms.schedule;

import io.jccl.algorithms.schedule.Operand.Remote;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The primitives in which algorithms are written. They say only which blocks go to whom. The
 * builder infers what must wait for what, and {@link Lowering} decides where each block is kept.
 *
 * <p>Messages between two ranks match in the order written. A message of no blocks is left out.
 */
public final class ScheduleBuilder {
  private static final int NOBODY = -1;

  private final Blocks blocks;
  private final List<Draft> drafts = new ArrayList<>();
  private final Map<Integer, Value> inputs = new HashMap<>();
  private final Map<Integer, Value> current = new HashMap<>();
  private final Map<Integer, Draft> lastSendTo = new HashMap<>();
  private final Map<Integer, Draft> lastReceiveFrom = new HashMap<>();
  private final List<Draft> sends = new ArrayList<>();
  private int sendWindow = Integer.MAX_VALUE;
  private int alreadyFull = NOBODY;

  public ScheduleBuilder(Blocks blocks) {
    this.blocks = blocks;
    for (int id : blocks.inputs()) {
      var value = new Value(id, blocks.inputForm(), null);
      inputs.put(blocks.inputIndex(id), value);
      current.put(id, value);
    }
  }

  public Blocks blocks() {
    return blocks;
  }

  /** Sends blocks whose reduction, if they are part of one, is complete. */
  public void send(int peer, int[] ids) {
    if (peer != alreadyFull) {
      finish(ids);
      contribute(peer, ids, Form.RESULT);
    }
  }

  /** Receives what the peer {@link #send sends}. */
  public void receive(int peer, int[] ids) {
    if (blocks.rank() != alreadyFull) {
      replace(new Remote(peer, Form.RESULT), ids);
    }
  }

  /** Sends this rank's part of a reduction. */
  public void contribute(int peer, int[] ids) {
    contribute(peer, ids, Form.PARTIAL);
  }

  /** Sends this rank's part of a reduction, in a form that both ends know. */
  public void contribute(int peer, int[] ids, Form form) {
    if (ids.length == 0) {
      return;
    }
    Draft send = add(new Remote(peer, form));
    readOwn(send, ids);
    send.follows(lastSendTo.put(peer, send));
    if (sends.size() >= sendWindow) {
      send.follows(sends.get(sends.size() - sendWindow));
    }
    sends.add(send);
  }

  /** Combines what the peer {@link #contribute contributes} with this rank's part. */
  public void receiveAndReduce(int peer, int[] ids) {
    reduce(new int[] {peer, blocks.rank()}, ids, Form.PARTIAL);
  }

  /** Folds the contributions of several ranks, this one among them, in the order given. */
  public void reduce(int[] ranks, int[] ids, Form form) {
    if (ids.length == 0 || ranks.length == 1) {
      return;
    }
    Draft fold = add(null);
    for (int rank : ranks) {
      if (rank == blocks.rank()) {
        readOwn(fold, ids);
      } else {
        readRemote(fold, new Remote(rank, form));
      }
    }
    write(fold, ids, Form.PARTIAL);
  }

  /** Receives a contribution that already includes this rank's part. */
  public void takeOver(int peer, int[] ids) {
    replace(new Remote(peer, Form.PARTIAL), ids);
  }

  /** From here on, keeps at most so many sends in flight. */
  public void limitSendsInFlight(int window) {
    sendWindow = window;
  }

  /** Writes steps that leave out all results sent to a rank, because it has them all. */
  public void sparing(int fullRank, Runnable steps) {
    alreadyFull = fullRank;
    steps.run();
    alreadyFull = NOBODY;
  }

  public Schedule build() {
    int[] outputs = blocks.outputs();
    finish(outputs);
    List<Value> results = new ArrayList<>(outputs.length);
    for (int id : outputs) {
      results.add(valueOf(id));
    }
    return new Lowering(blocks, drafts, inputs).lower(results);
  }

  /** Makes results of blocks: in the operation that made them, unless it has other readers. */
  private void finish(int[] ids) {
    List<Integer> separately = new ArrayList<>();
    for (int id : ids) {
      Value value = valueOf(id);
      if (value.producer != null && value.readers.isEmpty()) {
        value.form = Form.RESULT;
      } else if (value.form != Form.RESULT) {
        separately.add(id);
      }
    }
    if (!separately.isEmpty()) {
      int[] unfinished = separately.stream().mapToInt(id -> id).toArray();
      Draft copy = add(null);
      readOwn(copy, unfinished);
      write(copy, unfinished, Form.RESULT);
    }
  }

  private void replace(Remote source, int[] ids) {
    if (ids.length > 0) {
      Draft receive = add(null);
      readRemote(receive, source);
      write(receive, ids, source.form());
    }
  }

  private Draft add(@Nullable Remote destination) {
    var draft = new Draft(drafts.size(), destination);
    drafts.add(draft);
    return draft;
  }

  private void readOwn(Draft draft, int[] ids) {
    draft.sources.add(null);
    for (int id : ids) {
      draft.reads(valueOf(id));
    }
  }

  private void readRemote(Draft draft, Remote source) {
    draft.sources.add(source);
    draft.follows(lastReceiveFrom.put(source.peer(), draft));
  }

  private void write(Draft draft, int[] ids, Form form) {
    for (int id : ids) {
      var value = new Value(id, form, draft);
      draft.written.add(value);
      current.put(id, value);
    }
  }

  private Value valueOf(int id) {
    Value value = current.get(id);
    if (value == null) {
      throw new IllegalStateException(
          "Rank %s uses block %s before it has it.".formatted(blocks.rank(), id));
    }
    return value;
  }
}
