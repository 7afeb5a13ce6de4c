package io.jccl.runtime.control;

import io.jccl.runtime.control.ControlMessage.Answers;
import io.jccl.runtime.control.ControlMessage.Inquiry;
import io.jccl.runtime.control.ControlMessage.Query;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Asks all ranks a question, over the {@link Overlay}'s tree. However many ranks want to know, the
 * root asks once in a while, and equal answers travel as one. A rank that does not answer hides
 * those below it. It is a state machine, with no thread, socket or clock of its own.
 */
final class Survey {
  /** How long a leaf has for its answer, and how soon after a survey the next may start. */
  private static final long LEAST_NANOS = 250_000_000;

  private static final long LEVEL_NANOS = 30_000_000;
  private static final long NO_TOPIC = Long.MAX_VALUE;

  private final int rank;
  private final int size;
  private final BitSet gone;
  private final ControlMessage.Sender network;
  private final Subject subject;
  private long wanted = NO_TOPIC;
  private long nextRequest;
  private long serials;
  private @Nullable Round round;

  interface Subject {
    byte[] answer(long topic);

    /** Takes the answers by rank, at the root. */
    void conclude(SortedMap<Integer, byte[]> answers, BitSet silent);
  }

  private record Round(int asker, long deadline, Set<Integer> awaited, Answers answers) {}

  /** Takes a set of ranks that the caller keeps up to date. */
  Survey(int rank, int size, BitSet gone, ControlMessage.Sender network, Subject subject) {
    this.rank = rank;
    this.size = size;
    this.gone = gone;
    this.network = network;
    this.subject = subject;
  }

  /** Has a survey made soon. Of several topics, the least is taken. */
  void request(long topic) {
    wanted = Math.min(wanted, topic);
  }

  boolean isBusy() {
    return wanted != NO_TOPIC || round != null;
  }

  /** Passes a message down the tree. */
  void broadcast(ControlMessage message) {
    Overlay.children(rank, size, gone).forEach(child -> network.send(child, message));
  }

  void receive(int from, ControlMessage message, long now) {
    switch (message) {
      case Inquiry(long topic) -> request(topic);
      case Query query -> start(from, query, now);
      case Answers more -> add(from, more);
      default -> {}
    }
    advance(now);
  }

  void advance(long now) {
    if (wanted != NO_TOPIC && now >= nextRequest) {
      int parent = Overlay.parent(rank, gone);
      if (parent != Overlay.NONE) {
        network.send(parent, new Inquiry(wanted));
        noteRequest(now);
      } else if (round == null) {
        int levels = Integer.SIZE - Integer.numberOfLeadingZeros(size);
        var query = new Query(++serials * size + rank, wanted, LEAST_NANOS + levels * LEVEL_NANOS);
        noteRequest(now);
        start(rank, query, now);
      }
    }
    Round open = round;
    if (open != null) {
      open.awaited.removeIf(gone::get);
      if (open.awaited.isEmpty() || now >= open.deadline) {
        round = null;
        finish(open);
      }
    }
  }

  private void noteRequest(long now) {
    wanted = NO_TOPIC;
    nextRequest = now + LEAST_NANOS;
  }

  private void start(int asker, Query query, long now) {
    var answers = new Answers(query.serial(), new HashMap<>(), new BitSet());
    answers
        .ranks()
        .computeIfAbsent(ByteBuffer.wrap(subject.answer(query.topic())), _ -> new BitSet())
        .set(rank);
    round =
        new Round(
            asker,
            now + query.budget(),
            new HashSet<>(Overlay.children(rank, size, gone)),
            answers);
    broadcast(new Query(query.serial(), query.topic(), query.budget() - LEVEL_NANOS));
  }

  private void add(int from, Answers more) {
    Round open = round;
    if (open != null && more.serial() == open.answers.serial() && open.awaited.remove(from)) {
      open.answers.silent().or(more.silent());
      more.ranks()
          .forEach(
              (answer, ranks) ->
                  open.answers.ranks().computeIfAbsent(answer, _ -> new BitSet()).or(ranks));
    }
  }

  @SuppressWarnings("ByteBufferBackingArray") // Each answer wraps a whole array.
  private void finish(Round ended) {
    ended.awaited.forEach(ended.answers.silent()::set);
    if (ended.asker != rank) {
      network.send(ended.asker, ended.answers);
      return;
    }
    SortedMap<Integer, byte[]> byRank = new TreeMap<>();
    ended
        .answers
        .ranks()
        .forEach((answer, ranks) -> ranks.stream().forEach(r -> byRank.put(r, answer.array())));
    subject.conclude(byRank, ended.answers.silent());
  }
}
