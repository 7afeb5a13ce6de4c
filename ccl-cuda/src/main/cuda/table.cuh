// What the interpreter is told to do. Each part names the Java class with the same layout.
#pragma once

#include "channel.cuh"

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

// One of the calls of a launch. Interpreter.java
struct alignas(16) CallRecord {
  u64 input, output;
  u64 finishOperand;  // The factor's bits or the divisor.
  Operator op;
  SlotKind slots;
  u32 firstChannel, rounds;
  u32 firstRecord, endRecord;
};

constexpr u32 RECORDS_OF_A_CALL = sizeof(CallRecord) / sizeof(uint4);
constexpr u32 MAX_CALLS = 32;
constexpr u32 INLINE_RECORDS = 251;
constexpr u32 SHARED_RECORDS = 768;

// Interpreter.java
struct Arguments {
  Launch launch;
  u64 scratch, scratchBytes;  // The last is each channel's.
  const uint4* longTable;     // Null if the table follows the calls in `records`.
  u32 callCount, recordCount;
  uint4 records[INLINE_RECORDS];
};
static_assert(sizeof(Arguments) == 4096);

// The calls and the start of the table, in shared memory.
struct SharedTable {
  union {
    CallRecord calls[MAX_CALLS];
    uint4 callRecords[MAX_CALLS * RECORDS_OF_A_CALL];
  };
  uint4 records[SHARED_RECORDS];

  // A barrier must follow.
  DEVICE void load(const Arguments& args) {
    const u32 first = args.callCount * RECORDS_OF_A_CALL;
    forEach(first, [&](u32 i) { callRecords[i] = args.records[i]; });
    forEach(min(args.recordCount, SHARED_RECORDS), [&](u32 i) {
      records[i] = args.longTable ? global(args.longTable + i) : args.records[first + i];
    });
  }

  template <typename Record> DEVICE Record read(const Arguments& args, u32 i) const {
    return reinterpret<Record>(i < SHARED_RECORDS ? records[i] : global(args.longTable + i));
  }
};
