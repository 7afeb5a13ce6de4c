// The protocol of a FIFO. Message n takes slot n mod SLOTS. In a bulk slot the data goes first,
// then a fence, then the header. In a slot of packets each word has a stamp, and needs no fence.
#pragma once

#include "channel.cuh"

// Stamps go from 1 to 2^31, so zeroed memory has none. The masks are spelt out in PTX, where a test
// shortens them.
DEVICE u32 stampOf(u64 n) {
  u32 period;
  asm("and.b32 %0, %1, 0x7fffffff;" : "=r"(period) : "r"(u32(n)));
  return period + 1;
}

// Twice in each period of the stamps the receiver zeroes its packets, lest an old one match again.
DEVICE bool clearsPackets(u64 n) {
  u32 untilWrap;
  asm("and.b32 %0, %1, 0x3fffffff;" : "=r"(untilWrap) : "r"(~u32(n)));
  return untilWrap < SLOTS;
}

DEVICE Fifo& fifoOf(const Launch& launch, u32 channel, u32 peer, bool sends) {
  return global(launch.fifos + ((channel * launch.ranks + peer) * 2 + sends));
}

DEVICE u64 headerOf(const Fifo& fifo, u64 n) { return fifo.headers + n % SLOTS * HEADER_BYTES; }

DEVICE u64 slotOf(const Fifo& fifo, SlotKind kind, u64 n) {
  return fifo.slots[kind] + n % SLOTS * fifo.stride[kind];
}

DEVICE bool hasRoom(u64 freed, u64 n) { return n - loadAcquire(freed) < SLOTS; }

// Follows a barrier, by which its release covers the stores of the whole block.
DEVICE void publish(u64 header, u64 n, SlotKind kind, u32 bytes, u64 fingerprint) {
  storeRelaxed(header + PACKET_BYTES, u64(kind) << 32 | bytes);
  fence();
  storePacket(header, stampOf(n), reinterpret<Packet>(fingerprint));
}

// Reading a header again acquires as a fence would, without waiting for this thread's stores.
DEVICE void acquire(u64 header) { loadAcquire(header); }

// A message that a block is working on, in shared memory. One thread opens and closes it.
struct Message {
  u64 slot;  // May have HOLDS_PACKETS.
  u64 number;
  u32 stamp;
  u32 bytes;
  u32 peer;
};

DEVICE Fifo& fifoOf(const Channel& channel, u32 peer, bool sends) {
  return fifoOf(channel.args, channel.shared.channel, peer, sends);
}

DEVICE Message nextMessage(const Channel& channel, Fifo& fifo, u32 peer) {
  const u64 n = fifo.count++;
  return {slotOf(fifo, channel.slots, n), n, stampOf(n), 0, peer};
}

// Waits for a free slot. Returns false if the call has to stop. A private count is one that only
// the two ends know.
DEVICE bool openSend(Channel& channel, u32 peer, u64 privateCount, Message& message) {
  Fifo& fifo = fifoOf(channel, peer, true);
  const Message opened = message = nextMessage(channel, fifo, peer);
  const u64 freed = fifo.freed;
#pragma unroll 1
  while (!hasRoom(freed, opened.number)) {
    if (!channel.keepsWaiting(peer)) return false;
  }
  if (opened.slot & HOLDS_PACKETS) {
    storePacket(headerOf(fifo, opened.number), opened.stamp,
                reinterpret<Packet>(channel.shared.history + privateCount));
  }
  return true;
}

// Compares a header before any of its data is touched.
DEVICE bool belongs(Channel& channel, Packet header, u32 peer, u64 privateCount) {
  const u64 foundCount = reinterpret<u64>(header) - channel.shared.history;
  if (foundCount != privateCount) channel.noteMismatch(peer, privateCount, foundCount);
  return foundCount == privateCount;
}

DEVICE bool openReceive(Channel& channel, u32 peer, u64 privateCount, Message& message) {
  Fifo& fifo = fifoOf(channel, peer, false);
  const Message opened = message = nextMessage(channel, fifo, peer);
  const u64 header = headerOf(fifo, opened.number);
  Packet found;
#pragma unroll 1
  while (!loadPacket(header, opened.stamp, found)) {
    if (!channel.keepsWaiting(peer)) return false;
  }
  if (!belongs(channel, found, peer, privateCount)) return false;
  if (!(opened.slot & HOLDS_PACKETS)) acquire(header);
  return true;
}

// These two follow a barrier, by which their release covers the accesses of the whole block.

DEVICE void closeSend(const Channel& channel, u64 privateCount, const Message& message) {
  if (message.slot & HOLDS_PACKETS) return;
  publish(headerOf(fifoOf(channel, message.peer, true), message.number), message.number,
          channel.slots, message.bytes, channel.shared.history + privateCount);
}

DEVICE void closeReceive(const Channel& channel, u32 peer, u64 n) {
  const Fifo fifo = fifoOf(channel, peer, false);
  if (clearsPackets(n) && fifo.slots[SMALL] & HOLDS_PACKETS) {
    const u64 slot = slotOf(fifo, SMALL, n) - HOLDS_PACKETS;
#pragma unroll 1
    for (u32 at = 0; at < fifo.stride[SMALL]; at += PACKET_BYTES) storePacket(slot + at, 0, {});
  }
  storeRelease(fifo.freed, n + 1);
}
