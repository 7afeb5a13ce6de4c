// The data path of the interpreter: targets = finish(s0 op s1 op ... sk), for one chunk of a block.
// A message holds its move's chunks back to back, each padded to whole packs.
#pragma once

#include "element_types.cuh"
#include "fifo.cuh"
#include "table.cuh"

template <typename Type> struct Piece {
  using Values = typename Type::Values;

  // So many packs are in flight for each thread, which it takes to saturate a link.
  static constexpr int UNROLL = 16 / Values::WORDS;

  Channel& channel;
  const Message* messages;
  const CallRecord& call;
  const Operator op;
  const MoveRecord move;
  const u32 flags;
  const u64 source, target;
  const u32 count;
  const u32 packsBefore;

  // A thread reads all of its elements before it writes any, so the target may be a source.
  DEVICE bool run(bool meetsPackets) const {
    u32 first = 0;
    if (!meetsPackets && (source | target) % ACCESS_BYTES == 0) {
      const u32 step = blockDim.x * UNROLL;
#pragma unroll 1
      for (; first + step <= count / Type::LANES; first += step) runAligned(first + threadIdx.x);
    }
#pragma unroll 1
    for (u32 pack = first + threadIdx.x; pack * Type::LANES < count; pack += blockDim.x) {
      if (!runAny(pack)) return false;
    }
    return true;
  }

 private:
  DEVICE bool has(u32 flag) const { return flags & flag; }

  DEVICE bool isWide(u32 flag) const { return Type::WIDENS && has(flag); }

  // Values that are only copied pass as if they were float32 already.
  DEVICE Storage storage(u32 wide, u32 rounded) const {
    return {has(wide | COPIES), has(rounded), flags >> SOURCE_HALVINGS};
  }

  DEVICE Storage storageOfSource(u32 s) const {
    return s == move.localPosition ? storage(SOURCE_WIDE, SOURCE_ROUNDED)
                                   : storage(RECEIVES_WIDE, 0);
  }

  DEVICE const Message& messageOfSource(u32 s) const {
    return messages[move.firstReceive + s - (s > move.localPosition)];
  }

  DEVICE bool hasTarget() const { return (flags >> TARGET_SPACE & 3) != NOWHERE; }

  DEVICE void runAligned(u32 first) const {
    Values result[UNROLL] = {};
#pragma unroll 1
    for (u32 s = 0; s < move.sources; s++) {
      const bool local = s == move.localPosition;
      const u64 from = local ? source : messageOfSource(s).slot;
      const u32 pack = first + (local ? 0 : packsBefore);
      const bool wide = isWide(local ? SOURCE_WIDE : RECEIVES_WIDE);
      Values values[UNROLL];
      unrolled([&](int u) { values[u] = loadPack<Type>(from, pack + u * blockDim.x, wide); });
      unrolled([&](int u) {
        const Values decoded = Type::decode(values[u], storageOfSource(s));
        result[u] = s == 0 ? decoded : combine(op, result[u], decoded);
      });
    }
    if (has(FINISHES)) {
      unrolled([&](int u) { result[u] = finish(result[u], call.finishOperand); });
    }
    if (move.sends > 0) {
      Values stored[UNROLL];
      unrolled([&](int u) { stored[u] = Type::encode(result[u], storage(SENDS_WIDE, 0)); });
#pragma unroll 1
      for (u32 m = move.firstSend; m < move.firstSend + move.sends; m++) {
        const u64 to = messages[m].slot;
        unrolled([&](int u) {
          storePack<Type>(to, packsBefore + first + u * blockDim.x, isWide(SENDS_WIDE), stored[u]);
        });
      }
    }
    if (hasTarget()) {
      unrolled([&](int u) {
        storePack<Type>(target, first + u * blockDim.x, isWide(TARGET_WIDE),
                        Type::encode(result[u], storage(TARGET_WIDE, TARGET_ROUNDED)));
      });
    }
  }

  // Takes packets, odd addresses and the end of the chunk as well.
  DEVICE bool runAny(u32 pack) const {
    const Share share{pack * Type::LANES, int(min(count - pack * Type::LANES, Type::LANES))};
    Values result{};
#pragma unroll 1
    for (u32 s = 0; s < move.sources; s++) {
      Values stored;
      if (s == move.localPosition) {
        stored = loadElements<Type>(reinterpret_cast<const void*>(source), share, has(SOURCE_WIDE));
      } else if (!receive(messageOfSource(s), packsBefore + pack, stored)) {
        return false;
      }
      const Values decoded = Type::decode(stored, storageOfSource(s));
      result = s == 0 ? decoded : combine(op, result, decoded);
    }
    if (has(FINISHES)) result = finish(result, call.finishOperand);
    if (move.sends > 0) {
      const Values stored = Type::encode(result, storage(SENDS_WIDE, 0));
#pragma unroll 1
      for (u32 m = move.firstSend; m < move.firstSend + move.sends; m++) {
        send(messages[m], packsBefore + pack, stored);
      }
    }
    if (hasTarget()) {
      storeElements<Type>(reinterpret_cast<void*>(target), share, has(TARGET_WIDE),
                          Type::encode(result, storage(TARGET_WIDE, TARGET_ROUNDED)));
    }
    return true;
  }

  DEVICE bool receive(const Message& message, u32 pack, Values& stored) const {
    const bool wide = isWide(RECEIVES_WIDE);
    if (!(message.slot & HOLDS_PACKETS)) {
      stored = loadPack<Type>(message.slot, pack, wide);
      return true;
    }
    stored = {};
#pragma unroll 1
    do {
      bool complete = true;
      forEachPacket(message, pack, wide, [&](u64 address, u32 stamp, int word) {
        Packet packet;
        complete &= loadPacket(address, stamp, packet);
        stored.words[word] = packet.low;
        stored.words[word + 1] = packet.high;
      });
      if (complete) return true;
    } while (channel.keepsWaiting(message.peer));
    return false;
  }

  DEVICE void send(const Message& message, u32 pack, const Values& stored) const {
    const bool wide = isWide(SENDS_WIDE);
    if (!(message.slot & HOLDS_PACKETS)) return storePack<Type>(message.slot, pack, wide, stored);
    forEachPacket(message, pack, wide, [&](u64 address, u32 stamp, int word) {
      storePacket(address, stamp, {stored.words[word], stored.words[word + 1]});
    });
  }

  template <typename Function>
  static DEVICE void forEachPacket(const Message& message, u32 pack, bool wide, Function visit) {
    const u64 first = message.slot - HOLDS_PACKETS + 2 * pack * packBytes<Type>(wide);
    const u32 stamp = message.stamp;
#pragma unroll
    for (int word = 0; word < Values::WORDS; word += 2) {
      if (word < Type::Codes::WORDS || wide) visit(first + word / 2 * PACKET_BYTES, stamp, word);
    }
  }

  template <typename Function> static DEVICE void unrolled(Function step) {
#pragma unroll
    for (int u = 0; u < UNROLL; u++) step(u);
  }
};
