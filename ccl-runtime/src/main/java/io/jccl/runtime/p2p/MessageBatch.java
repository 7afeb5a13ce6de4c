package io.jccl.runtime.p2p;

import io.jccl.Batch;
import io.jccl.Buffer;
import io.jccl.Messages;
import io.jccl.Request;
import io.jccl.Status;
import io.jccl.runtime.device.MessageKernels;
import io.jccl.spi.HostBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The {@link Batch}. */
final class MessageBatch implements Batch {
  private final MessageView view;
  private final List<Entry> entries = new ArrayList<>();

  record Entry(boolean receives, Buffer buffer, int peer, int tag) {}

  MessageBatch(MessageView view) {
    this.view = view;
  }

  @Override
  public Batch send(Buffer data, int destination, int tag) {
    entries.add(new Entry(false, data, destination, tag));
    return this;
  }

  @Override
  public Batch receive(Buffer into, int source, int tag) {
    entries.add(new Entry(true, into, source, tag));
    return this;
  }

  @Override
  public List<Status> run() {
    checkAll(true);
    Optional<StreamMessages> onStream = view.onStream();
    if (onStream.isPresent() && entries.size() <= MessageKernels.MOST_MESSAGES) {
      return onStream.get().issue(entries);
    }
    List<MessageRequest> operations = issue(true);
    Request.awaitAll(operations);
    return operations.stream()
        .filter(Receive.class::isInstance)
        .<Status>map(operation -> ((Receive) operation).envelope)
        .toList();
  }

  @Override
  public List<Request> start() {
    checkAll(false);
    return List.copyOf(issue(false));
  }

  private void checkAll(boolean awaited) {
    List<HostBuffer> memory = entries.stream().map(this::check).toList();
    for (int i = 0; i < entries.size(); i++) {
      if (!awaited) {
        MessageView.requireUnconfined(memory.get(i));
      }
      for (int j = 0; j < i; j++) {
        if (conflict(entries.get(i), entries.get(j)) && memory.get(i).overlaps(memory.get(j))) {
          throw new IllegalArgumentException(
              "A buffer that is received into, %s, overlaps another of the same call."
                  .formatted(entries.get(entries.get(i).receives ? i : j).buffer));
        }
      }
    }
  }

  private List<MessageRequest> issue(boolean awaited) {
    List<MessageRequest> operations = entries.stream().map(this::operationOf).toList();
    view.p2p().start(operations, awaited);
    return operations;
  }

  private HostBuffer check(Entry entry) {
    return entry.receives
        ? view.checkReceive(entry.buffer, entry.peer, entry.tag)
        : view.checkSend(entry.buffer, entry.peer, entry.tag);
  }

  private MessageRequest operationOf(Entry entry) {
    return entry.receives
        ? view.newReceive(entry.buffer, entry.peer, entry.tag)
        : view.newSend(entry.buffer, entry.peer, entry.tag, false);
  }

  private static boolean conflict(Entry a, Entry b) {
    return (a.receives || b.receives) && a.peer != Messages.NOBODY && b.peer != Messages.NOBODY;
  }
}
