// The accesses that order memory between GPUs and the host: the release and acquire patterns of
// the PTX memory model. All have the scope .sys, since .gpu orders nothing for a peer.
#pragma once

#include "pack.cuh"

DEVICE u64 loadRelaxed(u64 address) {
  u64 value;
  asm volatile("ld.relaxed.sys.global.u64 %0, [%1];" : "=l"(value) : "l"(address) : "memory");
  return value;
}

DEVICE u64 loadAcquire(u64 address) {
  u64 value;
  asm volatile("ld.acquire.sys.global.u64 %0, [%1];" : "=l"(value) : "l"(address) : "memory");
  return value;
}

DEVICE void storeRelaxed(u64 address, u64 value) {
  asm volatile("st.relaxed.sys.global.u64 [%0], %1;" : : "l"(address), "l"(value) : "memory");
}

DEVICE void storeRelease(u64 address, u64 value) {
  asm volatile("st.release.sys.global.u64 [%0], %1;" : : "l"(address), "l"(value) : "memory");
}

DEVICE void fence() { asm volatile("fence.acq_rel.sys;" : : : "memory"); }

// Eight bytes of data, as two words that each have four of them below a stamp. Only a word is
// indivisible, so a packet is there when both of its stamps are.
struct Packet {
  u32 low, high;
};

constexpr int PACKET_BYTES = 16;

DEVICE void storePacket(u64 address, u32 stamp, Packet packet) {
  asm volatile("st.relaxed.sys.global.v2.u64 [%0], {%1, %2};"
               :
               : "l"(address), "l"(u64(stamp) << 32 | packet.low),
                 "l"(u64(stamp) << 32 | packet.high)
               : "memory");
}

// Returns whether the packet has the stamp.
DEVICE bool loadPacket(u64 address, u32 stamp, Packet& packet) {
  u64 first, second;
  asm volatile("ld.relaxed.sys.global.v2.u64 {%0, %1}, [%2];"
               : "=l"(first), "=l"(second)
               : "l"(address)
               : "memory");
  packet = {u32(first), u32(second)};
  return (first >> 32 == stamp) & (second >> 32 == stamp);
}
