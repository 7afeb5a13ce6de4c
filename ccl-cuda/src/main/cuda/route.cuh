// Phase one. Each rank counts its choices, all ranks gather them, and each then plans by itself.
// All have the same numbers, so all find the same fault.
#pragma once

#include "routing.cuh"

// Calls visit(slot, isSelected, selected slots before it) on each slot, and returns how many are
// selected. All threads of the block call it.
template <typename Test, typename Visit>
DEVICE u32 numberSlots(u32 slots, u32* counts, Test selects, Visit visit) {
  const u32 span = ceilDiv(slots, blockDim.x);
  const u32 first = min(slots, threadIdx.x * span), end = min(slots, first + span);
  u32 own = 0;
  for (u32 slot = first; slot < end; slot++) own += selects(slot);
  counts[threadIdx.x] = own;
  __syncthreads();
  u32 before = 0, total = 0;
  for (u32 thread = 0; thread < blockDim.x; thread++) {
    before += thread < threadIdx.x ? counts[thread] : 0;
    total += counts[thread];
  }
#pragma unroll 1
  for (u32 slot = first; slot < end; slot++) {
    const bool isSelected = selects(slot);
    visit(slot, isSelected, before);
    before += isSelected;
  }
  __syncthreads();
  return total;
}

// A block takes every so many experts. The one after the last stands for all other numbers.
DEVICE void countChoices(const Routing& r, const int* chosen, u32 tokens) {
  __shared__ u32 counts[MAX_THREADS];
  Summary& summary = Routing::summaryIn(r.own);
#pragma unroll 1
  for (u32 expert = blockIdx.x; expert <= r.experts; expert += gridDim.x) {
    const auto selects = [&](u32 slot) {
      const u32 found = global(chosen + slot);
      return expert < r.experts ? found == expert : found >= r.experts && found != NONE;
    };
    const u32 count =
        numberSlots(tokens * r.topK, counts, selects, [&](u32 slot, bool isSelected, u32 before) {
          if (expert < r.experts) {
            if (isSelected) r.slotIn<Choice>(r.own, slot) = {expert, before};
            return;
          }
          const int found = global(chosen + slot);
          if (u32(found) >= r.experts) r.slotIn<Choice>(r.own, slot) = {NONE, 0};
          if (isSelected && before == 0) summary = {tokens, slot, found, 0};
        });
    if (threadIdx.x != 0) continue;
    if (expert < r.experts) {
      Routing::countIn(r.own, expert) = count;
    } else if (count == 0) {
      summary = {tokens, NONE, 0, 0};
    }
  }
}

struct SharedPlan {
  u32 wanted[MAX_EXPERTS];    // By all ranks.
  u32 firstRow[MAX_EXPERTS];  // Of this rank's experts.
  u32 taken[MAX_EXPERTS];     // The rows that go to the ranks before a source.
  u32 counts[MAX_THREADS];
  bool isFaulty[MAX_RANKS];
};

// Each block lays all rows out, and then plans for every so many peers.
struct Planner {
  const Routing& r;
  const u32 ranks;
  Channel& channel;
  SharedPlan& shared;

  // Returns whether all ranks' choices are valid and fit, and the same on all threads.
  DEVICE bool layOut() const {
    forEach(r.experts, [&](u32 expert) { shared.wanted[expert] = wantedBefore(ranks, expert); });
    __syncthreads();
    bool isFaulty = false;
    forEach(ranks, [&](u32 rank) {
      isFaulty |= shared.isFaulty[rank] = faultOf(rank).reason != NO_REASON;
    });
    const bool ok = !__syncthreads_or(isFaulty);
    if (!ok && threadIdx.x == 0) refuse();
    forEach(r.experts, [&](u32 expert) {
      if (rankOf(expert) == r.rank) shared.firstRow[expert] = rowsBefore(expert, r.rank);
    });
    __syncthreads();
    if (channel.shared.channel == 0 && threadIdx.x == 0) tellCaller(ok);
    return ok;
  }

  DEVICE void planReturnsTo(u32 source) const {
    countTaken(source);
    u32 first = 0;
#pragma unroll 1
    for (u32 expert = 0; expert < r.experts; expert++) {
      first += rankOf(expert) == r.rank ? shared.taken[expert] : 0;
    }
    u32* record = r.recordOf(source);
    forEach(r.tokensOf(source) * r.topK, [&](u32 slot) {
      const Choice choice = r.slotIn<Choice>(record, slot);
      const Target target = r.slotIn<Target>(record, slot) = targetOf(choice);
      if (source != r.rank) return;
      global(r.isDropped + slot) = choice.expert != NONE && target.rank == NONE;
    });
    __syncthreads();
    numberForChannels(
        source, r.returnedBounds + r.boundIndex(source, 0), first,
        [&](u32 slot) { return r.targetOf(source, slot).rank == r.rank; },
        [&](u32 slot, u32 i) { global(r.returnedRows + i) = r.targetOf(source, slot).row; });
  }

  // Another block may be turning this rank's gathered choices into targets.
  DEVICE void planArrivalsFrom(u32 peer) const {
    countTaken(r.rank);
    numberForChannels(
        r.rank, r.arrivalBounds + r.boundIndex(peer, 0), 0,
        [&](u32 slot) { return targetOf(r.slotIn<Choice>(r.own, slot)).rank == peer; },
        [&](u32 slot, u32 i) { global(r.arrivalOfSlot + slot) = i; });
  }

 private:
  DEVICE u32 rankOf(u32 expert) const { return global(r.rankOfExpert + expert); }

  DEVICE u32 keptOf(u32 expert) const { return min(shared.wanted[expert], r.capacity); }

  DEVICE u32 wantedBefore(u32 source, u32 expert) const {
    u32 sum = 0;
#pragma unroll 1
    for (u32 rank = 0; rank < source; rank++) sum += Routing::countIn(r.recordOf(rank), expert);
    return sum;
  }

  DEVICE u64 rowsBefore(u32 end, u32 rank) const {
    u64 rows = 0;
#pragma unroll 1
    for (u32 expert = 0; expert < end; expert++) {
      if (rankOf(expert) == rank) rows += ceilDiv(keptOf(expert), r.rowMultiple) * r.rowMultiple;
    }
    return rows;
  }

  DEVICE Refusal faultOf(u32 rank) const {
    const Summary summary = Routing::summaryIn(r.recordOf(rank));
    if (summary.badSlot != NONE) {
      const u64 tokenAndSlot = u64(summary.badSlot / r.topK) << 32 | summary.badSlot % r.topK;
      return {BAD_EXPERT, {rank, tokenAndSlot, u64(i64(summary.badExpert)), r.experts}};
    }
    const u64 rows = rowsBefore(r.experts, rank);
    return {rows > r.maxRows ? TOO_MANY_ROWS : NO_REASON, {rank, rows, r.maxRows}};
  }

  DEVICE void refuse() const {
    u32 rank = 0;
#pragma unroll 1
    while (!shared.isFaulty[rank]) rank++;
    channel.refuse(faultOf(rank));
  }

  // After a fault there are no rows, lest the caller's kernels run past the end of theirs.
  DEVICE void tellCaller(bool ok) const {
    u32 local = 0, dropped = 0;
#pragma unroll 1
    for (u32 expert = 0; expert < r.experts; expert++) {
      dropped += shared.wanted[expert] - keptOf(expert);
      if (rankOf(expert) != r.rank) continue;
      global(r.firstRows + local) = ok ? shared.firstRow[expert] : 0;
      global(r.rowCounts + local++) = ok ? keptOf(expert) : 0;
    }
    global(r.firstRows + local) = ok ? rowsBefore(r.experts, r.rank) : 0;
    global(r.dropped) = dropped;
  }

  DEVICE void countTaken(u32 source) const {
    forEach(r.experts,
            [&](u32 e) { shared.taken[e] = min(wantedBefore(source, e), r.capacity); });
    __syncthreads();
  }

  DEVICE Target targetOf(Choice choice) const {
    if (choice.expert == NONE) return {NONE, 0};
    const u32 place = shared.taken[choice.expert] + choice.place;
    const u32 rank = place < r.capacity ? rankOf(choice.expert) : NONE;
    return {rank, rank == r.rank ? shared.firstRow[choice.expert] + place : 0};
  }

  // Numbers some of a source's slots from `first` on, and notes the number at each channel's start.
  template <typename Test, typename Visit>
  DEVICE void numberForChannels(u32 source, u32* bounds, u32 first, Test selects,
                                Visit visit) const {
    const u32 slots = r.tokensOf(source) * r.topK, span = r.slotsPerChannel(source);
    const u32 total = numberSlots(slots, shared.counts, selects, [&](u32 slot, bool is, u32 i) {
      if (slot % span == 0) global(bounds + slot / span) = first + i;
      if (is) visit(slot, first + i);
    });
    forEach(r.channels + 1, [&](u32 c) {
      if (c * span >= slots) global(bounds + c) = first + total;
    });
  }
};
