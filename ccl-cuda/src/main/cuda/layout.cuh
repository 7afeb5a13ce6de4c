// What the interpreter shares with the host. Each part names the Java class with the same layout.
#pragma once

#include "arithmetic.cuh"

// Stage.java
constexpr u32 SLOTS = 4;

// FifoLayout.java
constexpr u32 MAX_RANKS = 512;
constexpr u32 HEADER_BYTES = 32;  // A packet with the fingerprint, then a word for the proxy.
constexpr u64 HOLDS_PACKETS = 1;

// One end of a queue of SLOTS slots, from a channel of one rank to the same channel of another.
// KernelMemory.java
struct alignas(16) Fifo {
  u64 headers;    // With the receiver.
  u64 freed;      // With the sender: how many messages the receiver is done with.
  u64 slots[2];   // With the receiver: for large calls, and for small ones. May have HOLDS_PACKETS.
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

// In pinned memory, where the host reads it with no call of the driver. StatusPage.java
struct alignas(128) ChannelStatus {
  // Written as a launch ends, after a fence.
  u64 ended;  // Four times the launches, plus the Outcome of the last.
  u64 endedCall, succeededCall;
  // Written now and then in a launch that takes long.
  u64 slowLaunch, slowCall, heartbeat;
  // Written before that fence. The two counts are what is left of a header without the history.
  u64 mismatchCall, mismatchPeer, expectedCount, foundCount;
};

constexpr u32 LOGGED_LAUNCHES = 32;

struct StatusPage {
  alignas(128) u64 abort;
  alignas(128) u64 overlapped;
  // Packets with a call's number and its history, stamped with the number of the launch.
  alignas(128) u64 log[2 * LOGGED_LAUNCHES];
  ChannelStatus channels[32];
};
static_assert(sizeof(StatusPage) == 38 * 128);

// A table is a list of records of 16 bytes. Each stage has a StageRecord; a MessageRecord for each
// message in, then each message out; and for each move a MoveRecord, and two for each of its
// pieces. OperationTable.java
struct alignas(16) StageRecord {
  u32 receives, sends, moves, unused;
};

struct alignas(16) MessageRecord {
  u32 peer;
  u32 rounds;  // In later ones it has no data, and neither end waits for it.
  u64 privateCount;
};

struct alignas(16) MoveRecord {
  u16 firstReceive, receives, firstSend, sends;  // Among the messages of the stage.
  u16 localPosition;                             // Among the sources; beyond them if all are remote.
  u16 sources;
  u32 pieces;
};

enum Space : u32 { INPUT, OUTPUT, SCRATCH, NOWHERE };

enum PieceFlag : u32 {
  SOURCE_SPACE = 0,  // These two are the shifts of a Space.
  TARGET_SPACE = 2,
  SOURCE_HALVINGS = 16,  // The shift of a number.
  SOURCE_WIDE = 1 << 4,
  SOURCE_ROUNDED = 1 << 5,
  TARGET_WIDE = 1 << 6,
  TARGET_ROUNDED = 1 << 7,
  RECEIVES_WIDE = 1 << 8,
  SENDS_WIDE = 1 << 9,
  FINISHES = 1 << 10,
  COPIES = 1 << 11,  // Nothing is converted, so a NaN keeps its bits.
};

// One block of a move. Round r works on its r-th chunk.
struct alignas(16) PieceRecord {
  u32 flags, chunk;
  i64 length;
};

struct alignas(16) PieceOffsets {
  u64 source, target;
};

constexpr u32 INLINE_RECORDS = 248;

enum LaunchFlag : u32 { SMALL = 1, CAPTURED = 2, CHECKS_ABORT = 4 };

// Interpreter.java
struct Arguments {
  u64 input, output, scratch, scratchBytes;  // The last is each channel's.
  RankState* state;
  Fifo* fifos;  // By channel, by peer, and then the receiving end before the sending one.
  StatusPage* status;
  const uint4* longTable;  // Null if the table is in `records`.
  u64 call, fingerprint;
  u64 finishOperand;  // The factor's bits or the divisor.
  Operator op;
  u32 flags, ranks, rounds, recordCount;
  uint4 records[INLINE_RECORDS];
};
static_assert(sizeof(Arguments) == 112 + 16 * INLINE_RECORDS);
