// Takes rows back to their tokens. A channel has a run of every rank's tokens. It sends each source
// that source's rows, in the order of their slots and in full messages, and sums a token of its own
// as soon as all its rows are there. No send or receive waits for another.
//
// A token's rows from one peer must fit that peer's slots at once, wherever they begin. So wide rows
// go in parts, one pass for each.
#pragma once

#include "copy.cuh"
#include "fifo.cuh"
#include "floats.cuh"
#include "routing.cuh"

// RoutingLauncher.java
struct CombineArguments : RoutingLaunch {
  u64 rows, output;
  const float* weights;  // Null for ones.
  Type rowType, outputType;
  u32 width, partWidth, elementBytes, rowsPerMessage;
  u32 terms;  // The slots of a sum: a token's, or 1.
};

// The two streams of rows between a channel and one peer. One thread polls them.
struct RowStreams {
  u64 sendSlot;
  u32 nextSent, endSent;  // Among the returned rows.
  u32 sending;            // How many the block is to copy now.
  u32 firstArrival, arrivals, summed;  // Rows.
  u32 arrived, freed;                  // Messages.
  u64 receiveSlots;
  u32 firstSlot;
};

struct SharedCombine {
  RowStreams streams[MAX_RANKS];
  u64 addresses[TILE_SLOTS];  // 0 for a slot with no row.
  u32 ranks[TILE_SLOTS];
  u32 missingIn[TILE_TOKENS];  // The last turn in which a sum lacked a row.
  u32 awaitedPeer;
};

struct CombinePass {
  const CombineArguments& args;
  Channel& channel;
  SharedCombine& shared;
  const u32 firstElement, elements;

  // Returns whether the pass succeeded, and the same on all threads.
  DEVICE bool run() const {
    const Routing& r = args.routing;
    const u32 span = r.slotsPerChannel(r.rank), slots = r.tokensOf(r.rank) * r.topK;
    u32 slot = min(slots, channel.shared.channel * span);
    const u32 end = min(slots, slot + span);
    forEachPeer([&](u32 peer, RowStreams& s) { open(peer, s); });
    forEach(TILE_TOKENS, [&](u32 i) { shared.missingIn[i] = 0; });
    bool ok = true;
#pragma unroll 1
    for (u32 turn = 1;; turn++) {
      bool isLeft = slot < end, sends = false;
      forEachPeer([&](u32 peer, RowStreams& s) {
        isLeft |= s.nextSent < s.endSent;
        sends |= pollSend(peer, s);
        ok &= pollReceive(peer, s);
      });
      if (__syncthreads_or(!ok)) return false;
      if (!__syncthreads_or(isLeft)) break;
      const u32 tile = min(min(TILE_TOKENS, TILE_SLOTS / args.terms), (end - slot) / args.terms);
      forEach(tile * args.terms, [&](u32 i) { locate(slot, i, turn); });
      sends = __syncthreads_or(sends);
      u32 ready = 0;
#pragma unroll 1
      while (ready < tile && shared.missingIn[ready] != turn) ready++;
      if (sends) copyOut();
      sum(slot, ready);
      __syncthreads();
      forEachPeer([&](u32 peer, RowStreams& s) { conclude(peer, s, ready * args.terms); });
      slot += ready * args.terms;
      if (sends || ready > 0) {
        channel.endRound();
      } else if (threadIdx.x == 0) {
        __nanosleep(IDLE_NANOS);
        ok = channel.keepsWaiting(tile > 0 ? shared.awaitedPeer : NO_PEER);
      }
    }
    forEachPeer([&](u32 peer, RowStreams& s) { fifoOf(channel, peer, false).count += s.freed; });
    return true;
  }

 private:
  template <typename Function> DEVICE void forEachPeer(Function visit) const {
    forEach(args.launch.ranks, [&](u32 peer) {
      if (peer != args.routing.rank) visit(peer, shared.streams[peer]);
    });
  }

  DEVICE u32 bytes() const { return elements * args.elementBytes; }

  DEVICE u32 stride() const { return packsIn(bytes()) * ACCESS_BYTES; }

  DEVICE u64 addressOfRow(u32 row) const {
    return args.rows + (u64(row) * args.width + firstElement) * args.elementBytes;
  }

  DEVICE void open(u32 peer, RowStreams& s) const {
    const Routing& r = args.routing;
    const u32 at = r.boundIndex(peer, channel.shared.channel);
    const Fifo& in = fifoOf(channel, peer, false);
    s = {};
    s.nextSent = global(r.returnedBounds + at);
    s.endSent = global(r.returnedBounds + at + 1);
    s.firstArrival = global(r.arrivalBounds + at);
    s.arrivals = global(r.arrivalBounds + at + 1) - s.firstArrival;
    s.receiveSlots = in.slots[BULK];
    s.firstSlot = in.count % SLOTS;
  }

  DEVICE bool pollSend(u32 peer, RowStreams& s) const {
    const Fifo& fifo = fifoOf(channel, peer, true);
    const bool sends = s.nextSent < s.endSent && hasRoom(fifo.freed, fifo.count);
    s.sending = sends ? min(args.rowsPerMessage, s.endSent - s.nextSent) : 0;
    s.sendSlot = slotOf(fifo, BULK, fifo.count);
    return sends;
  }

  DEVICE bool pollReceive(u32 peer, RowStreams& s) const {
    const Fifo& fifo = fifoOf(channel, peer, false);
#pragma unroll 1
    while (s.arrived - s.freed < SLOTS && s.arrived * args.rowsPerMessage < s.arrivals) {
      const u64 n = fifo.count + s.arrived;
      Packet header;
      if (!loadPacket(headerOf(fifo, n), stampOf(n), header)) break;
      if (!belongs(channel, header, peer, 0)) return false;
      acquire(headerOf(fifo, n));
      s.arrived++;
    }
    return true;
  }

  DEVICE void locate(u32 firstSlot, u32 i, u32 turn) const {
    const Routing& r = args.routing;
    const Target target = r.targetOf(r.rank, firstSlot + i);
    shared.ranks[i] = target.rank;
    if (target.rank == NONE || target.rank == r.rank) {
      shared.addresses[i] = target.rank == NONE ? 0 : addressOfRow(target.row);
      return;
    }
    const RowStreams& s = shared.streams[target.rank];
    const u32 arrival = global(r.arrivalOfSlot + firstSlot + i) - s.firstArrival;
    const u32 message = arrival / args.rowsPerMessage;
    const u32 slotBytes = fifoOf(channel, target.rank, false).stride[BULK];
    shared.addresses[i] = s.receiveSlots + (s.firstSlot + message) % SLOTS * slotBytes +
                          arrival % args.rowsPerMessage * stride();
    if (message < s.arrived) return;
    shared.missingIn[i / args.terms] = turn;
    if (i < args.terms) shared.awaitedPeer = target.rank;
  }

  DEVICE void copyOut() const {
    const u32 packs = packsIn(bytes()), ranks = args.launch.ranks, rank = args.routing.rank;
#pragma unroll 1
    for (u32 i = 1; i < ranks; i++) {
      const RowStreams& s = shared.streams[rank + i - (rank + i < ranks ? 0 : ranks)];
      const u32* rows = args.routing.returnedRows + s.nextSent;
      const u64 slot = s.sendSlot;
      copyItems(
          s.sending * packs,
          [&](u32 item) {
            return ByteRun{addressOfRow(global(rows + item / packs)), bytes()}.load(item % packs);
          },
          [&](u32 item, Bytes value) {
            storeAligned(reinterpret_cast<void*>(slot + item * ACCESS_BYTES), value);
          });
    }
  }

  // In slot order, as on the host.
  DEVICE void sum(u32 firstSlot, u32 sums) const {
    const u32 packs = ceilDiv(elements, LANES);
    forEach(sums * packs, [&](u32 item) {
      const u32 first = item / packs * args.terms, element = item % packs * LANES;
      const int count = min(elements - element, LANES);
      Floats total{};
      bool begun = false;
#pragma unroll 1
      for (u32 i = first; i < first + args.terms; i++) {
        const void* row = reinterpret_cast<const void*>(shared.addresses[i]);
        if (!row) continue;
        const float weight = args.weights ? global(args.weights + firstSlot + i) : 1;
        total = weighted(loadFloats(row, args.rowType, {element, count}), weight, begun, total);
        begun = true;
      }
      const i64 at = i64((firstSlot + first) / args.terms) * args.width + firstElement + element;
      storeFloats(reinterpret_cast<void*>(args.output), args.outputType, {at, count}, total);
    });
  }

  DEVICE void conclude(u32 peer, RowStreams& s, u32 summedSlots) const {
    if (s.sending > 0) {
      Message message = nextMessage(channel, fifoOf(channel, peer, true), peer);
      message.bytes = s.sending * stride();
      closeSend(channel, 0, message);
      s.nextSent += s.sending;
    }
#pragma unroll 1
    for (u32 i = 0; i < summedSlots; i++) s.summed += shared.ranks[i] == peer;
    const u32 usedUp = s.summed == s.arrivals ? s.arrived : s.summed / args.rowsPerMessage;
#pragma unroll 1
    for (; s.freed < usedUp; s.freed++) {
      closeReceive(channel, peer, fifoOf(channel, peer, false).count + s.freed);
    }
  }
};
