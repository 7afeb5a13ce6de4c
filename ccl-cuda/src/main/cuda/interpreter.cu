// Runs a collective call from its table of operations, with one kernel for each type. A thread
// block is a channel: channel c of C runs all stages on rounds c, c + C and so on, and waits only
// for the same channel of other ranks. After a change here, run scripts/generate-ptx.

#include "move.cuh"

constexpr int MAX_THREADS = 512;
constexpr u32 ROUNDS_BETWEEN_BEATS = 16;

template <typename Type> struct Interpreter {
  Channel& channel;
  Message* messages;
  u32 round;
  u32 next;  // The index of the next record.

  // Returns whether the stage succeeded, and the same on all threads.
  DEVICE bool runStage() {
    const auto stage = channel.record<StageRecord>(next++);
    const u32 first = next;
    next += stage.receives + stage.sends;

    bool ok = true;
    forOwnMessages(stage, first, [&](u32 m, const MessageRecord& record) {
      if (!ok) return;
      ok = m < stage.receives ? openReceive(channel, record, messages[m])
                              : openSend(channel, record, messages[m]);
    });
    if (__syncthreads_or(!ok)) {
      recordMismatch(stage, first);
      return false;
    }
#pragma unroll 1
    for (u32 move = 0; move < stage.moves && ok; move++) ok = runMove();
    if (__syncthreads_or(!ok)) return false;

    forOwnMessages(stage, first, [&](u32 m, const MessageRecord& record) {
      m < stage.receives ? closeReceive(channel, messages[m])
                         : closeSend(channel, record, messages[m]);
    });
    return true;
  }

 private:
  template <typename Function>
  DEVICE void forOwnMessages(const StageRecord& stage, u32 first, Function visit) {
#pragma unroll 1
    for (u32 m = threadIdx.x; m < stage.receives + stage.sends; m += blockDim.x) {
      const auto record = channel.record<MessageRecord>(first + m);
      if (round < record.rounds) visit(m, record);
    }
  }

  DEVICE bool runMove() {
    const auto move = channel.record<MoveRecord>(next++);
    const bool meetsPackets = channel.args.flags & SMALL;
    u32 packs = 0, flags = 0;
#pragma unroll 1
    for (u32 i = 0; i < move.pieces; i++) {
      const auto record = channel.record<PieceRecord>(next++);
      const auto offsets = channel.record<PieceOffsets>(next++);
      const i64 done = i64(round) * record.chunk;
      if (done >= record.length) continue;
      flags = record.flags;
      const u32 count = min(record.length - done, i64(record.chunk));
      const u64 source = locate(flags >> SOURCE_SPACE, offsets.source, done, flags & SOURCE_WIDE);
      const u64 target = locate(flags >> TARGET_SPACE, offsets.target, done, flags & TARGET_WIDE);
      const Piece<Type> piece{channel, messages, move, flags, source, target, count, packs};
      if (!piece.run(meetsPackets)) return false;
      packs += (count + Type::LANES - 1) / Type::LANES;
    }
#pragma unroll 1
    for (u32 m = move.firstSend + threadIdx.x; m < move.firstSend + move.sends; m += blockDim.x) {
      messages[m].bytes = packs * packBytes<Type>(flags & SENDS_WIDE);
    }
    return true;
  }

  DEVICE u64 locate(u32 space, u64 offset, i64 done, bool wide) const {
    const Arguments& args = channel.args;
    offset += (space & 3) == SCRATCH ? channel.shared.channel * args.scratchBytes
                                     : done * (packBytes<Type>(wide) / Type::LANES);
    switch (space & 3) {
      case INPUT: return args.input + offset;
      case OUTPUT: return args.output + offset;
      case SCRATCH: return args.scratch + offset;
      default: return 0;
    }
  }

  // The first thread does it, so that the fence at the channel's end covers it.
  DEVICE void recordMismatch(const StageRecord& stage, u32 first) const {
    if (threadIdx.x != 0) return;
#pragma unroll 1
    for (u32 m = 0; m < stage.receives; m++) {
      const auto record = channel.record<MessageRecord>(first + m);
      if (record.peer != channel.shared.mismatchPeer) continue;
      ChannelStatus& status = channel.status();
      status.mismatchCall = channel.args.call;
      status.mismatchPeer = record.peer;
      status.expectedCount = record.privateCount;
      status.foundCount = messages[m].number - channel.shared.history;
    }
  }
};

template <typename Type> DEVICE void interpret(const Arguments& args) {
  __shared__ SharedState shared;
  __shared__ Message messages[2 * MAX_RANKS];
  Channel channel{args, shared};
  bool ok = channel.begin();
#pragma unroll 1
  for (u32 round = shared.channel, own = 1; ok && round < args.rounds; round += gridDim.x, own++) {
    Interpreter<Type> interpreter{channel, messages, round, 0};
#pragma unroll 1
    while (ok && interpreter.next < args.recordCount) ok = interpreter.runStage();
    if (own % ROUNDS_BETWEEN_BEATS == 0 && threadIdx.x == 0) {
      channel.spins++;
      channel.beat(NO_PEER);
    }
  }
  if (threadIdx.x == 0) channel.end(ok);
}

#define KERNEL(name, Type)                                                     \
  extern "C" __global__ __launch_bounds__(MAX_THREADS, 1) void interpret_##name( \
      const Arguments args) {                                                  \
    interpret<Type>(args);                                                     \
  }

FOR_EACH_TYPE(KERNEL)
