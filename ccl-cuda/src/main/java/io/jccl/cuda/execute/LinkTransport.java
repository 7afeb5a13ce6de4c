package io.jccl.cuda.execute;

import io.jccl.cuda.execute.Batch.Message;
import io.jccl.runtime.collective.host.ForeignFrameException;
import io.jccl.runtime.transport.Links;
import io.jccl.spi.Link;
import java.lang.foreign.MemorySegment;

/** Moves slots in host memory as frames on the host's links. It makes no call of the driver. */
final class LinkTransport implements SlotTransport {
  private final Links links;
  private final MemorySegment slots;

  LinkTransport(Links links, MemorySegment slots) {
    this.links = links;
    this.slots = slots;
  }

  @Override
  public SlotTransfer send(Message message, long fingerprint) {
    return new Frames(message) {
      @Override
      long move(Link link, long offset, long left) {
        int bytes = (int) Math.min(left, link.payloadFor(left));
        long at = link.claim(bytes);
        if (at == Link.NOT_READY) {
          return at;
        }
        MemorySegment.copy(slots, offset, link.outbox(), at, bytes);
        link.commit(fingerprint);
        return bytes;
      }
    };
  }

  @Override
  public SlotTransfer receive(Message message, long fingerprint) {
    return new Frames(message) {
      @Override
      long move(Link link, long offset, long left) {
        long at = link.peek();
        if (at == Link.NOT_READY) {
          return at;
        }
        int bytes = link.length();
        if (link.fingerprint() != fingerprint || bytes > left) {
          throw new ForeignFrameException(message.peer(), fingerprint, link.fingerprint());
        }
        MemorySegment.copy(link.inbox(), at, slots, offset, bytes);
        link.release();
        return bytes;
      }
    };
  }

  @Override
  public boolean progress() {
    return links.progress();
  }

  /**
   * A transfer of one frame or more, taken one at a time so that other transfers get their turn.
   */
  private abstract class Frames implements SlotTransfer {
    private final Message message;
    private final Link link;
    private long moved;

    Frames(Message message) {
      this.message = message;
      this.link = links.to(message.peer());
    }

    /** Moves a frame, and returns its length or {@link Link#NOT_READY}. */
    abstract long move(Link link, long offset, long left);

    @Override
    public Stage advance() {
      long bytes = move(link, message.offset() + moved, message.bytes() - moved);
      if (bytes == Link.NOT_READY) {
        return Stage.BLOCKED;
      }
      moved += bytes;
      return moved == message.bytes() ? Stage.DONE : Stage.MOVED;
    }
  }
}
