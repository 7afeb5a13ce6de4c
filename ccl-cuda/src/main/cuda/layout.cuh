// What all kernels that talk to peers share with the host. Each part names the Java class with the same layout.
#pragma once

#include "arithmetic.cuh"

// Stage.java
constexpr u32 SLOTS = 4;

// FifoLayout.java
constexpr u32 MAX_RANKS = 512;
constexpr u32 HEADER_BYTES = 32;  // A packet with the fingerprint, then a word for the proxy.
constexpr u64 HOLDS_PACKETS = 1;
enum SlotKind : u32 { BULK, SMALL };

// One end of a queue of SLOTS slots, from a channel of one rank to the same channel of another.
// KernelMemory.java
struct alignas(16) Fifo {
  u64 headers;    // With the receiver.
  u64 freed;      // With the sender: how many messages the receiver is done with.
  u64 slots[2];   // With the receiver, by SlotKind. May have HOLDS_PACKETS.
  u64 count;      // How many messages this end has begun.
  u32 stride[2];  // From one slot to the next.
};
static_assert(sizeof(Fifo) == 48);

// A launch finds its counters here and not in its arguments, so a replay is just the next call.
// KernelMemory.java
struct alignas(128) ChannelState {
  u64 launches;
  u64 history;  // A hash of the fingerprints of those launches.
  u32 busy;
};

struct RankState {
  alignas(128) unsigned long long ticket;
  alignas(128) u64 failed;
  ChannelState channels[32];
};
static_assert(sizeof(RankState) == 34 * 128);

enum Outcome : u32 { FAILED = 1, FAILED_REPLAY = 2 };

// A bad argument that only the GPU can see. KernelFault.java has the meaning of the values.
enum Reason : u64 {
  NO_REASON,
  BAD_EXPERT,
  TOO_MANY_ROWS,
  OTHER_TOKENS,
  BAD_SEND,
  BAD_RECEIVE,
  BLOCKS_OVERLAP
};

struct Refusal {
  Reason reason;
  u64 values[4];
};

// In pinned memory, where the host reads it with no call of the driver. StatusPage.java
struct alignas(128) ChannelStatus {
  // Written as a launch ends, after a fence.
  u64 ended;  // Four times the launches, plus the Outcome of the last.
  u64 endedCall, succeededCall;
  // Written now and then in a launch that takes long.
  u64 slowLaunch, slowCall, heartbeat;
  // Written before that fence. The two counts are what is left of a header without the history.
  u64 failedCall, mismatchPeer, expectedCount, foundCount;
  Refusal refusal;
};

constexpr u32 LOGGED_LAUNCHES = 32;

struct StatusPage {
  alignas(128) u64 abort;
  u64 abortMessages;  // They outlive a collective call that a closed peer has left undone.
  alignas(128) u64 overlapped;
  // Packets with a call's number and its history, stamped with the number of the launch.
  alignas(128) u64 log[2 * LOGGED_LAUNCHES];
  ChannelStatus channels[32];
};
static_assert(sizeof(StatusPage) == 38 * 128);

enum LaunchFlag : u32 { CAPTURED = 2, CHECKS_ABORT = 4 };

// The start of every such kernel's arguments. KernelArguments.java
struct Launch {
  RankState* state;  // Null in the launch that only loads the kernel.
  Fifo* fifos;       // By channel, by peer, and then the receiving end before the sending one.
  StatusPage* status;
  u64 call, fingerprint;
  u32 flags, ranks;
};
static_assert(sizeof(Launch) == 48);
