package io.jccl.runtime.control;

import io.jccl.runtime.call.Signature;
import io.jccl.runtime.control.LaunchLog.Launch;
import io.jccl.runtime.transport.socket.Message;
import java.util.List;

/** An extract from one rank's {@link Journal}, and words for what it is doing. */
record JournalExtract(
    long entered,
    List<Entry> entries,
    List<Launch> launches,
    Refusal lastRefusal,
    String activity) {
  /** One call, with the fingerprint of all calls up to it. */
  record Entry(long sequence, Signature signature, long fingerprint) {
    @Override
    public String toString() {
      return "in call #" + sequence + ", " + signature;
    }
  }

  record Refusal(long sequence, String reason) {}

  static JournalExtract read(Message.Reader in) {
    return new JournalExtract(
        in.number(),
        in.list(
            _ ->
                new Entry(
                    in.number(),
                    new Signature(in.number(), in.number(), in.number()),
                    in.number())),
        in.list(Launch::read),
        new Refusal(in.number(), in.text()),
        in.text());
  }

  Message writeTo(Message out) {
    return out.number(entered)
        .list(
            entries,
            (_, entry) ->
                out.number(entry.sequence)
                    .number(entry.signature.shape())
                    .number(entry.signature.count())
                    .number(entry.signature.countsHash())
                    .number(entry.fingerprint))
        .list(launches, (_, launch) -> launch.writeTo(out))
        .number(lastRefusal.sequence)
        .text(lastRefusal.reason)
        .text(activity);
  }
}
