package io.jccl.runtime.collective.engine;

import io.jccl.Buffer;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.device.KernelPath.Member;
import io.jccl.spi.HostBuffer;
import io.jccl.spi.Packing;
import io.jccl.spi.RecordType;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Runs a group on the host. Small calls that differ only in their buffers become one, each of whose
 * blocks is their blocks back to back.
 */
record Coalescer(Issuer issuer, int ranks) {
  /** Beyond this, two more copies cost more than a call's latency. */
  private static final long LARGEST_BYTES = 8 << 10;

  private record Likeness(CallKind kind, DataType type, ReduceOp op, int root) {}

  /** Takes each call twice: as given, and checked. */
  void run(List<Arguments> given, List<Member> checked) {
    Map<Likeness, List<Call>> small = new LinkedHashMap<>();
    for (int i = 0; i < given.size(); i++) {
      Call call = checked.get(i).call();
      if (call.kind().counts() == CallKind.Counts.EQUAL
          && call.bytes() <= LARGEST_BYTES
          && !call.isCustom()) {
        var likeness = new Likeness(call.kind(), call.lane(), call.op(), call.root());
        small.computeIfAbsent(likeness, _ -> new ArrayList<>()).add(call);
      } else {
        given.get(i).runOn(issuer);
      }
    }
    small.forEach(this::runAsOne);
  }

  private void runAsOne(Likeness likeness, List<Call> calls) {
    CallKind kind = likeness.kind;
    long count = calls.stream().mapToLong(Call::count).sum();
    boolean isRoot = calls.getFirst().rank() == likeness.root;
    int inBlocks = kind.readsAllBlocks() ? ranks : 1;
    int outBlocks = kind.writesAllBlocks() ? ranks : 1;
    Buffer in = allocate(likeness.type, inBlocks * count);
    Buffer out = kind == CallKind.BROADCAST ? in : allocate(likeness.type, outBlocks * count);
    long offset = 0;
    for (Call call : calls) {
      copyBlocks(call.in(), in, offset, inBlocks, true);
      offset += call.count();
    }
    new Arguments(kind, in, out, likeness.op, likeness.root).runOn(issuer);
    offset = 0;
    for (Call call : kind == CallKind.BROADCAST && isRoot ? List.<Call>of() : calls) {
      copyBlocks(call.out(), out, offset, outBlocks, false);
      offset += call.count();
    }
  }

  /** Copies one call's blocks to or from the joint ones. A buffer that a rank lacks is empty. */
  private static void copyBlocks(
      HostBuffer own, Buffer joint, long offset, int blocks, boolean packs) {
    long count = own.count() / blocks;
    for (int block = 0; block < blocks && count > 0; block++) {
      Buffer part = own.slice(block * count, count);
      Buffer place = joint.slice(block * (joint.count() / blocks) + offset, count);
      copy(packs ? part : place, packs ? place : part);
    }
  }

  private static void copy(Buffer from, Buffer to) {
    long bytes = from.count() * Packing.of(from.type()).bytes();
    RecordType ofSource = ((HostBuffer) from).padded();
    RecordType ofTarget = ((HostBuffer) to).padded();
    if (ofSource != null) {
      ofSource.pack(from.segment(), 0, to.segment(), 0, bytes);
    } else if (ofTarget != null) {
      ofTarget.unpack(to.segment(), 0, from.segment(), 0, bytes);
    } else {
      to.segment().copyFrom(from.segment());
    }
  }

  private static Buffer allocate(DataType type, long count) {
    long bytes = count * type.byteSize();
    long[] words = new long[Math.toIntExact(Math.ceilDiv(bytes, Long.BYTES))];
    return Buffer.of(MemorySegment.ofArray(words).asSlice(0, bytes), type);
  }
}
