// A thread block's life as a channel: its start, its waits, and its reports to the host.
#pragma once

#include "layout.cuh"
#include "ordering.cuh"

constexpr u32 SPINS_BETWEEN_CHECKS = 1024;
constexpr u32 SHARED_RECORDS = 768;
constexpr u32 NO_CHANNEL = ~0u;
constexpr u32 NO_PEER = ~0u;

template <typename T> DEVICE u64 addressOf(T& object) { return reinterpret_cast<u64>(&object); }

// The compiler cannot tell that a pointer from the arguments is to global memory.
template <typename T> DEVICE T& global(T* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return *pointer;
}

// As Signature.mix does on the host.
DEVICE u64 mix(u64 hash, u64 word) {
  const u64 mixed = (hash ^ word) * 0x9e3779b97f4a7c15;
  return (mixed ^ mixed >> 29) + 1;
}

// What the threads of a block share.
struct SharedState {
  uint4 records[SHARED_RECORDS];
  u32 channel;
  u64 launch, history;
  // Set by any one of the threads that find a header of another call.
  u32 mismatchPeer;
};

struct Channel {
  const Arguments& args;
  SharedState& shared;
  u32 spins = 0;

  // Returns whether the call may go ahead.
  DEVICE bool begin() {
    const bool stops = threadIdx.x == 0 && !claim();
    for (u32 i = threadIdx.x; i < min(args.recordCount, SHARED_RECORDS); i += blockDim.x) {
      shared.records[i] = args.longTable ? global(args.longTable + i) : args.records[i];
    }
    return !__syncthreads_or(stops);
  }

  template <typename Record> DEVICE Record record(u32 i) const {
    return reinterpret<Record>(i < SHARED_RECORDS ? shared.records[i] : global(args.longTable + i));
  }

  // Is called in each turn of a spin, and returns false once there is no point in waiting.
  DEVICE bool keepsWaiting(u32 peer) {
    if (++spins % SPINS_BETWEEN_CHECKS != 0) return true;
    beat(peer);
    return !loadRelaxed(addressOf(args.status->abort)) &&
           !loadRelaxed(addressOf(args.state->failed));
  }

  // A launch that ends soon writes nothing to the host before its fences, which would wait for it.
  DEVICE void beat(u32 peer) {
    storeRelaxed(addressOf(status().slowCall), args.call);
    storeRelaxed(addressOf(status().slowLaunch), shared.launch);
    storeRelaxed(addressOf(status().heartbeat), u64(spins) << 32 | peer);
    log();
  }

  // For one thread, after a barrier that all have reached.
  DEVICE void end(bool succeeded) {
    if (shared.channel == NO_CHANNEL) return;
    if (!succeeded) storeRelaxed(addressOf(args.state->failed), 1);
    ChannelState& own = global(&args.state->channels[shared.channel]);
    own.launches = shared.launch;
    own.history = shared.history;
    own.busy = 0;
    fence();
    const u32 outcome = succeeded ? 0 : args.flags & CAPTURED ? FAILED_REPLAY : FAILED;
    storeRelaxed(addressOf(status().ended), shared.launch << 2 | outcome);
    if (!(args.flags & CAPTURED)) {
      storeRelaxed(addressOf(status().endedCall), args.call);
      if (succeeded) storeRelaxed(addressOf(status().succeededCall), args.call);
    }
    log();
  }

  DEVICE ChannelStatus& status() const { return global(&args.status->channels[shared.channel]); }

 private:
  DEVICE void log() const {
    if (shared.channel != 0) return;
    storePacket(addressOf(args.status->log[shared.launch % LOGGED_LAUNCHES * 2]), shared.launch,
                {u32(args.call), u32(shared.history)});
  }

  // Blocks take channels in the order in which they start. Where only some are resident, those are
  // then the lowest channels on every GPU, and can finish.
  DEVICE bool claim() {
    RankState& state = global(args.state);
    // The fingerprint above the ticket gives away another call that draws at the same time.
    const u64 step = args.fingerprint << 8 | 1;
    const u64 drawn = atomicAdd(&state.ticket, step);
    const u32 channel = drawn & 0xff;
    if (channel == gridDim.x - 1) atomicAdd(&state.ticket, -step * gridDim.x);
    shared.mismatchPeer = NO_PEER;
    if (drawn != channel * step || channel >= gridDim.x ||
        atomicExch(&state.channels[channel].busy, 1)) {
      shared.channel = NO_CHANNEL;
      storeRelaxed(addressOf(state.failed), 1);
      storeRelaxed(addressOf(args.status->overlapped), args.call);
      return false;
    }
    shared.channel = channel;
    shared.launch = state.channels[channel].launches + 1;
    shared.history = mix(state.channels[channel].history, args.fingerprint);
    return !loadRelaxed(addressOf(state.failed)) &&
           !(args.flags & CHECKS_ABORT && loadRelaxed(addressOf(args.status->abort)));
  }
};
