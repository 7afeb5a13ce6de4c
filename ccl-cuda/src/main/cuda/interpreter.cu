// Runs collective calls from their table of operations, with one kernel for each type. A thread
// block is a channel. It runs all stages of every C-th round of each call, and waits only for the
// same channel of other ranks. After a change here, run scripts/generate-ptx.

#include "move.cuh"

template <typename Type> struct Interpreter {
  const Arguments& args;
  const SharedTable& table;
  const CallRecord& call;
  Channel& channel;
  Message* messages;
  u32 round;
  u32 next;  // The index of the next record.

  // Returns whether the stage succeeded, and the same on all threads.
  DEVICE bool runStage() {
    const auto stage = read<StageRecord>(next++);
    const u32 first = next;
    next += stage.receives + stage.sends;

    bool ok = true;
    forOwnMessages(stage, first, [&](u32 m, const MessageRecord& record) {
      if (!ok) return;
      ok = m < stage.receives ? openReceive(channel, record.peer, record.privateCount, messages[m])
                              : openSend(channel, record.peer, record.privateCount, messages[m]);
    });
    if (__syncthreads_or(!ok)) return false;
#pragma unroll 1
    for (u32 move = 0; move < stage.moves && ok; move++) ok = runMove();
    if (__syncthreads_or(!ok)) return false;

    forOwnMessages(stage, first, [&](u32 m, const MessageRecord& record) {
      m < stage.receives ? closeReceive(channel, record.peer, messages[m].number)
                         : closeSend(channel, record.privateCount, messages[m]);
    });
    return true;
  }

 private:
  template <typename Function>
  DEVICE void forOwnMessages(const StageRecord& stage, u32 first, Function visit) {
#pragma unroll 1
    for (u32 m = threadIdx.x; m < stage.receives + stage.sends; m += blockDim.x) {
      const auto record = read<MessageRecord>(first + m);
      if (round < record.rounds) visit(m, record);
    }
  }

  DEVICE bool runMove() {
    const auto move = read<MoveRecord>(next++);
    const bool meetsPackets = call.slots == SMALL;
    u32 packs = 0, flags = 0;
#pragma unroll 1
    for (u32 i = 0; i < move.pieces; i++) {
      const auto record = read<PieceRecord>(next++);
      const auto offsets = read<PieceOffsets>(next++);
      const i64 done = i64(round) * record.chunk;
      if (done >= record.length) continue;
      flags = record.flags;
      const u32 count = min(record.length - done, i64(record.chunk));
      const u64 source = locate(flags >> SOURCE_SPACE, offsets.source, done, flags & SOURCE_WIDE);
      const u64 target = locate(flags >> TARGET_SPACE, offsets.target, done, flags & TARGET_WIDE);
      const Piece<Type> piece{channel, messages, call,   call.op, move,
                              flags,   source,   target, count,   packs};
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
    offset += (space & 3) == SCRATCH ? channel.shared.channel * args.scratchBytes
                                     : done * (packBytes<Type>(wide) / Type::LANES);
    switch (space & 3) {
      case INPUT: return call.input + offset;
      case OUTPUT: return call.output + offset;
      case SCRATCH: return args.scratch + offset;
      default: return 0;
    }
  }

  template <typename Record> DEVICE Record read(u32 i) const { return table.read<Record>(args, i); }
};

template <typename Type> DEVICE void interpret(const Arguments& args) {
  if (!args.launch.state) return;
  __shared__ SharedState shared;
  __shared__ SharedTable table;
  __shared__ Message messages[2 * MAX_RANKS];
  Channel channel{args.launch, shared};
  table.load(args);
  bool ok = channel.begin();
#pragma unroll 1
  for (u32 i = 0; ok && i < args.callCount; i++) {
    const CallRecord& call = table.calls[i];
    channel.slots = call.slots;
    u32 round = shared.channel - call.firstChannel;
    if (shared.channel < call.firstChannel) round += gridDim.x;
#pragma unroll 1
    for (; ok && round < call.rounds; round += gridDim.x) {
      Interpreter<Type> interpreter{args, table, call, channel, messages, round, call.firstRecord};
#pragma unroll 1
      while (ok && interpreter.next < call.endRecord) ok = interpreter.runStage();
      channel.endRound();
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
