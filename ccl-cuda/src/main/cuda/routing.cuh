// The tables of one routing, in device memory. RoutingTables.java has the same layout.
#pragma once

#include "channel.cuh"

constexpr u32 MAX_EXPERTS = 2048;
constexpr u32 NONE = ~0u;

// A block works on so many tokens at once, and on so many of their slots.
constexpr u32 TILE_TOKENS = 32;
constexpr u32 TILE_SLOTS = 1024;

// What a rank tells all others: this, a count for each expert, and a Choice for each slot.
struct Summary {
  u32 tokens;
  u32 badSlot;  // The first whose expert is out of range, or NONE.
  int badExpert;
  u32 unused;
};

struct alignas(8) Choice {
  u32 expert;  // Or NONE.
  u32 place;   // Among this rank's slots that have the same expert.
};

// What the plan makes of a Choice, in the same memory.
struct alignas(8) Target {
  u32 rank;  // NONE if the slot has no expert, or was dropped.
  u32 row;   // Known only to that rank.
};

struct Routing {
  u32* own;       // This rank's summary, counts and choices.
  u32* gathered;  // Those of all ranks.
  const u32 *rankOfExpert, *nodeOfRank;
  const u32* steps;  // See dispatch.cuh.

  // Rows go back to each source in the order of its slots. The bounds say, by rank and then by
  // channel, where in that order a channel's share of the tokens begins.
  u32 *returnedRows, *returnedBounds;  // This rank's rows, for one source after another.
  u32 *arrivalOfSlot, *arrivalBounds;  // For this rank's slots, a number among their rank's.

  // For the caller. The first rows end with the number of all rows.
  u32 *firstRows, *rowCounts, *dropped, *isDropped;

  u32 rank, experts, localExperts, topK, capacity, rowMultiple, maxRows, recordWords, stepWords;
  u32 channels;

  DEVICE u32* recordOf(u32 source) const { return gathered + u64(source) * recordWords; }

  static DEVICE Summary& summaryIn(u32* record) {
    return global(reinterpret_cast<Summary*>(record));
  }

  static DEVICE u32& countIn(u32* record, u32 expert) {
    return global(record + sizeof(Summary) / sizeof(u32) + expert);
  }

  template <typename Slot> DEVICE Slot& slotIn(u32* record, u32 slot) const {
    return global(reinterpret_cast<Slot*>(&countIn(record, experts + experts % 2)) + slot);
  }

  DEVICE u32 tokensOf(u32 source) const { return summaryIn(recordOf(source)).tokens; }

  DEVICE Target targetOf(u32 source, u32 slot) const {
    return slotIn<Target>(recordOf(source), slot);
  }

  DEVICE u32 slotsPerChannel(u32 source) const {
    return ceilDiv(tokensOf(source), channels) * topK;
  }

  DEVICE u32 boundIndex(u32 peer, u32 channel) const { return peer * (channels + 1) + channel; }
};
static_assert(sizeof(Routing) == 144);

// The start of the arguments of all kernels of experts.cu.
struct RoutingLaunch {
  Launch launch;
  Routing routing;
  u64 tokens;  // This rank's, as the host has checked the buffers for.

  // A graph may have routed other tokens since the host last did, or have yet to route these.
  DEVICE bool begin(Channel& channel) const {
    if (!channel.begin()) return false;
    const u32 routed = routing.tokensOf(routing.rank);
    if (routed != tokens && threadIdx.x == 0) channel.refuse({OTHER_TOKENS, {tokens, routed}});
    return routed == tokens;
  }
};
