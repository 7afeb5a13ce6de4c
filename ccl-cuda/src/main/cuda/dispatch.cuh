// Phase two. A round takes one tile of every rank's tokens, or a part of one wide token, and channel
// c of C takes rounds c, c + C and so on. A round is a list of steps, each for one source: its
// tokens are read once, from the caller's buffer or from a slot, and stored to all their targets.
//
// A step's words are the source, the rank from which its tokens come, the number of ranks to which
// they go on, and those ranks. DispatchSteps.java makes them.
#pragma once

#include "copy.cuh"
#include "fifo.cuh"
#include "routing.cuh"

struct TokenData {
  u64 tokens, rows, bytes;  // The last is each token's.
};

// RoutingLauncher.java
struct DispatchArguments : RoutingLaunch {
  TokenData main, side;  // A token travels as the packs of the first and then of the second.
  u32 sideIsPerSlot;     // The side has a word for each slot, and a row gets only its own.
  u32 tileTokens, partPacks;
};

struct SharedDispatch {
  Target targets[TILE_SLOTS];
  u32 nodes[TILE_SLOTS];
  // First the incoming message. Each holds the tokens whose bits are set, back to back.
  Message messages[MAX_RANKS];
  u32 masks[MAX_RANKS];
};

struct DispatchRound {
  const DispatchArguments& args;
  Channel& channel;
  SharedDispatch& shared;
  const u32 firstToken, firstPack, packs;

  // Returns whether the step succeeded, and the same on all threads.
  DEVICE bool runStep(const u32* step) const {
    const Routing& r = args.routing;
    const u32 source = global(step), messages = 1 + global(step + 2);
    if (firstToken >= r.tokensOf(source)) return true;
    const u32 tokens = min(args.tileTokens, r.tokensOf(source) - firstToken);
    forEach(tokens * r.topK, [&](u32 i) {
      const Target target = shared.targets[i] = r.targetOf(source, firstToken * r.topK + i);
      shared.nodes[i] = target.rank == NONE ? NONE : nodeOf(target.rank);
    });
    __syncthreads();

    const bool isOwn = source == r.rank;
    bool ok = true;
    forEach(messages, [&](u32 m) {
      const u32 peer = global(step + (m == 0 ? 1 : 2 + m));
      const bool crosses = nodeOf(peer) != nodeOf(r.rank);
      const u32 mask = shared.masks[m] =
          m == 0 && isOwn ? ~0u : tokensFor(m == 0 ? r.rank : peer, crosses, tokens);
      if (!ok || mask == 0 || (m == 0 && isOwn)) return;
      ok = m == 0 ? openReceive(channel, peer, 0, shared.messages[m])
                  : openSend(channel, peer, 0, shared.messages[m]);
      shared.messages[m].bytes = __popc(mask) * packs * ACCESS_BYTES;
    });
    if (__syncthreads_or(!ok)) return false;

    copyItems(
        tokens * packs, [&](u32 item) { return read(isOwn, item / packs, item % packs); },
        [&](u32 item, Bytes value) { write(messages, item / packs, item % packs, value); });
    __syncthreads();

    forEach(messages, [&](u32 m) {
      const Message& message = shared.messages[m];
      if (shared.masks[m] == 0 || (m == 0 && isOwn)) return;
      m == 0 ? closeReceive(channel, message.peer, message.number) : closeSend(channel, 0, message);
    });
    return true;
  }

 private:
  DEVICE u32 nodeOf(u32 rank) const { return global(args.routing.nodeOfRank + rank); }

  // A rank of another node gets the tokens of all its neighbours too.
  DEVICE u32 tokensFor(u32 rank, bool withNeighbours, u32 tokens) const {
    const u32 node = withNeighbours ? nodeOf(rank) : NONE - 1;
    u32 mask = 0;
#pragma unroll 1
    for (u32 i = 0; i < tokens * args.routing.topK; i++) {
      if (shared.targets[i].rank == rank || shared.nodes[i] == node) {
        mask |= 1u << i / args.routing.topK;
      }
    }
    return mask;
  }

  DEVICE bool holds(u32 m, u32 token) const { return shared.masks[m] >> token & 1; }

  DEVICE void* addressIn(u32 m, u32 token, u32 pack) const {
    const u32 before = __popc(shared.masks[m] & ((1u << token) - 1));
    return reinterpret_cast<void*>(shared.messages[m].slot + (before * packs + pack) * ACCESS_BYTES);
  }

  DEVICE Bytes read(bool isOwn, u32 token, u32 pack) const {
    if (!isOwn) return holds(0, token) ? loadAligned<Bytes>(addressIn(0, token, pack)) : Bytes{};
    const auto [data, index] = locate(pack);
    return ByteRun{data.tokens + (firstToken + token) * data.bytes, u32(data.bytes)}.load(index);
  }

  DEVICE void write(u32 messages, u32 token, u32 pack, Bytes value) const {
    if (!holds(0, token)) return;
#pragma unroll 1
    for (u32 m = 1; m < messages; m++) {
      if (holds(m, token)) storeAligned(addressIn(m, token, pack), value);
    }
    const auto [data, index] = locate(pack);
    const bool isPerSlot = args.sideIsPerSlot && firstPack + pack >= packsIn(args.main.bytes);
#pragma unroll 1
    for (u32 k = 0; k < args.routing.topK; k++) {
      const Target target = shared.targets[token * args.routing.topK + k];
      if (target.rank != args.routing.rank) continue;
      if (!isPerSlot) {
        ByteRun{data.rows + target.row * data.bytes, u32(data.bytes)}.store(index, value);
      } else if (k / Bytes::WORDS == index) {
        const u32* w = value.words;
        const u32 word = k & 2 ? (k & 1 ? w[3] : w[2]) : (k & 1 ? w[1] : w[0]);
        global(reinterpret_cast<u32*>(data.rows) + target.row) = word;
      }
    }
  }

  struct Located {
    TokenData data;
    u32 pack;
  };

  DEVICE Located locate(u32 pack) const {
    const u32 mainPacks = packsIn(args.main.bytes), index = firstPack + pack;
    const bool isMain = index < mainPacks;
    return {{isMain ? args.main.tokens : args.side.tokens, isMain ? args.main.rows : args.side.rows,
             isMain ? args.main.bytes : args.side.bytes},
            isMain ? index : index - mainPacks};
  }
};

DEVICE void clearPadding(const Routing& r, u32 channel, u64 rows, u32 bytes) {
#pragma unroll 1
  for (u32 local = 0; local < r.localExperts; local++) {
    const u32 first = global(r.firstRows + local) + global(r.rowCounts + local);
#pragma unroll 1
    for (u32 row = first + channel; row < global(r.firstRows + local + 1); row += gridDim.x) {
      const ByteRun run{rows + u64(row) * bytes, bytes};
      forEach(packsIn(bytes), [&](u32 pack) { run.store(pack, {}); });
    }
  }
}

DEVICE bool dispatchAll(const DispatchArguments& args, Channel& channel, SharedDispatch& shared) {
  const Routing& r = args.routing;
  u32 mostTokens = 0;
#pragma unroll 1
  for (u32 rank = 0; rank < args.launch.ranks; rank++) {
    mostTokens = max(mostTokens, r.tokensOf(rank));
  }
  const u32 packs = packsIn(args.main.bytes) + packsIn(args.side.bytes);
  const u32 parts = ceilDiv(packs, args.partPacks);
  const u64 rounds = u64(ceilDiv(mostTokens, args.tileTokens)) * parts;
#pragma unroll 1
  for (u64 i = channel.shared.channel; i < rounds; i += gridDim.x) {
    const u32 firstToken = i / parts * args.tileTokens, firstPack = i % parts * args.partPacks;
    const DispatchRound round{args,       channel,   shared,
                              firstToken, firstPack, min(args.partPacks, packs - firstPack)};
#pragma unroll 1
    for (u32 at = 0; at < r.stepWords; at += 3 + global(r.steps + at + 2)) {
      if (!round.runStep(r.steps + at)) return false;
    }
    channel.endRound();
  }
  clearPadding(r, channel.shared.channel, args.main.rows, args.main.bytes);
  clearPadding(r, channel.shared.channel, args.side.rows,
               args.sideIsPerSlot ? sizeof(u32) : args.side.bytes);
  return true;
}
