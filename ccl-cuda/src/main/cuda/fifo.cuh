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

// A message of the present stage, in shared memory. One thread opens and closes it.
struct Message {
  u64 slot;    // May have HOLDS_PACKETS.
  u64 number;  // Or, in one that does not match, the fingerprint that was found.
  u32 stamp;
  u32 bytes;
  u32 peer;
};

DEVICE Fifo& fifoOf(const Channel& channel, u32 peer, bool sends) {
  const Arguments& args = channel.args;
  return global(args.fifos + ((channel.shared.channel * args.ranks + peer) * 2 + sends));
}

DEVICE u64 headerOf(const Fifo& fifo, u64 n) { return fifo.headers + n % SLOTS * HEADER_BYTES; }

DEVICE void storeHeader(const Channel& channel, const Fifo& fifo, const Message& message,
                        const MessageRecord& record) {
  const u64 fingerprint = channel.shared.history + record.privateCount;
  storePacket(headerOf(fifo, message.number), message.stamp,
              reinterpret<Packet>(fingerprint));
}

DEVICE Message nextMessage(const Channel& channel, Fifo& fifo, u32 peer) {
  const u32 kind = channel.args.flags & SMALL;
  const u64 n = fifo.count++;
  return {fifo.slots[kind] + n % SLOTS * fifo.stride[kind], n, stampOf(n), 0, peer};
}

// Waits for a free slot. Returns false if the call has to stop.
DEVICE bool openSend(Channel& channel, const MessageRecord& record, Message& message) {
  Fifo& fifo = fifoOf(channel, record.peer, true);
  const Message opened = message = nextMessage(channel, fifo, record.peer);
  const u64 freed = fifo.freed;
#pragma unroll 1
  while (opened.number - loadAcquire(freed) >= SLOTS) {
    if (!channel.keepsWaiting(record.peer)) return false;
  }
  if (opened.slot & HOLDS_PACKETS) storeHeader(channel, fifo, opened, record);
  return true;
}

// Waits for a header, and compares it before any of the data is touched.
DEVICE bool openReceive(Channel& channel, const MessageRecord& record, Message& message) {
  Fifo& fifo = fifoOf(channel, record.peer, false);
  const Message opened = message = nextMessage(channel, fifo, record.peer);
  const u64 header = headerOf(fifo, opened.number);
  Packet found;
#pragma unroll 1
  while (!loadPacket(header, opened.stamp, found)) {
    if (!channel.keepsWaiting(record.peer)) return false;
  }
  if (reinterpret<u64>(found) != channel.shared.history + record.privateCount) {
    message.number = reinterpret<u64>(found);
    channel.shared.mismatchPeer = record.peer;
    // The other threads of the block may be waiting for a header that never comes.
    storeRelaxed(addressOf(channel.args.state->failed), 1);
    return false;
  }
  // Reading the header again acquires as a fence would, without waiting for this thread's stores.
  if (!(opened.slot & HOLDS_PACKETS)) loadAcquire(header);
  return true;
}

// These two follow a barrier, by which their release covers the accesses of the whole block.

DEVICE void closeSend(const Channel& channel, const MessageRecord& record, const Message& message) {
  if (message.slot & HOLDS_PACKETS) return;
  const Fifo fifo = fifoOf(channel, record.peer, true);
  storeRelaxed(headerOf(fifo, message.number) + PACKET_BYTES,
               u64(channel.args.flags & SMALL) << 32 | message.bytes);
  fence();
  storeHeader(channel, fifo, message, record);
}

DEVICE void closeReceive(const Channel& channel, const Message& message) {
  const Fifo fifo = fifoOf(channel, message.peer, false);
  if (clearsPackets(message.number) && fifo.slots[SMALL] & HOLDS_PACKETS) {
    const u64 slot = fifo.slots[SMALL] - HOLDS_PACKETS + message.number % SLOTS * fifo.stride[SMALL];
#pragma unroll 1
    for (u32 at = 0; at < fifo.stride[SMALL]; at += PACKET_BYTES) storePacket(slot + at, 0, {});
  }
  storeRelease(fifo.freed, message.number + 1);
}
