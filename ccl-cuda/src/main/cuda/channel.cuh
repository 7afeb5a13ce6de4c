// A thread block's life as a channel: its start, its waits, and its reports to the host.
#pragma once

#include "layout.cuh"
#include "ordering.cuh"

constexpr u32 SPINS_BETWEEN_CHECKS = 1024;
constexpr u32 ROUNDS_BETWEEN_BEATS = 16;
constexpr u32 IDLE_NANOS = 100;  // For a block that polls many things, and has found nothing.
constexpr int MAX_THREADS = 512;
constexpr u32 NO_CHANNEL = ~0u;
constexpr u32 NO_PEER = ~0u;

template <typename T> DEVICE u64 addressOf(T& object) { return reinterpret_cast<u64>(&object); }

// The compiler cannot tell that a pointer from the arguments is to global memory.
template <typename T> DEVICE T& global(T* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return *pointer;
}

// Deals so many items out among the threads of a block.
template <typename Function> DEVICE void forEach(u32 items, Function visit) {
#pragma unroll 1
  for (u32 i = threadIdx.x; i < items; i += blockDim.x) visit(i);
}

DEVICE u32 ceilDiv(u32 a, u32 b) { return (a + b - 1) / b; }

// As Signature.mix does on the host.
DEVICE u64 mix(u64 hash, u64 word) {
  const u64 mixed = (hash ^ word) * 0x9e3779b97f4a7c15;
  return (mixed ^ mixed >> 29) + 1;
}

// What the threads of a block share.
struct SharedState {
  u32 channel;
  u64 launch, history;
  // Set by the first thread to find a header of another call, or a bad argument.
  u32 hasFinding;
  u32 mismatchPeer;
  u64 expectedCount, foundCount;
  Refusal refusal;
};

struct Channel {
  const Launch& args;
  SharedState& shared;
  SlotKind slots = BULK;
  u32 spins = 0, rounds = 0;

  // Returns whether the call may go ahead.
  DEVICE bool begin() { return !__syncthreads_or(threadIdx.x == 0 && !claim()); }

  DEVICE void noteMismatch(u32 peer, u64 expectedCount, u64 foundCount) {
    if (!isFirstToFind()) return;
    shared.mismatchPeer = peer;
    shared.expectedCount = expectedCount;
    shared.foundCount = foundCount;
  }

  DEVICE void refuse(const Refusal& refusal) {
    if (isFirstToFind()) shared.refusal = refusal;
  }

  // Shows now and then that a launch which never waits is alive.
  DEVICE void endRound() {
    if (++rounds % ROUNDS_BETWEEN_BEATS != 0 || threadIdx.x != 0) return;
    spins++;
    beat(NO_PEER);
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
    if (!succeeded) reportFailure();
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
  DEVICE bool isFirstToFind() {
    // The other threads of the block may be waiting for a header that never comes.
    storeRelaxed(addressOf(args.state->failed), 1);
    return !atomicExch(&shared.hasFinding, 1);
  }

  DEVICE void reportFailure() const {
    storeRelaxed(addressOf(args.state->failed), 1);
    if (!shared.hasFinding) return;
    ChannelStatus& own = status();
    own.failedCall = args.call;
    own.mismatchPeer = shared.mismatchPeer;
    own.expectedCount = shared.expectedCount;
    own.foundCount = shared.foundCount;
    own.refusal = shared.refusal;
  }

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
    shared.hasFinding = 0;
    shared.refusal.reason = NO_REASON;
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
