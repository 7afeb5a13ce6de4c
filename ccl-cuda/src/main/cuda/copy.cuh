// Copies that a whole block makes together.
#pragma once

#include "channel.cuh"

using Bytes = Pack<u8, ACCESS_BYTES>;

// So many loads are in flight for each thread, which it takes to saturate a link.
constexpr int LOADS = 4;

DEVICE u32 packsIn(u32 bytes) { return ceilDiv(bytes, ACCESS_BYTES); }

// One of the packs of a run of bytes, of any alignment.
struct ByteRun {
  u64 address;
  u32 bytes;

  DEVICE Bytes load(u32 pack) const {
    return ::load<u8, ACCESS_BYTES>(reinterpret_cast<const void*>(address), shareOf(pack));
  }

  DEVICE void store(u32 pack, Bytes value) const {
    ::store(reinterpret_cast<void*>(address), shareOf(pack), value);
  }

 private:
  DEVICE Share shareOf(u32 pack) const {
    return {pack * ACCESS_BYTES, int(min(bytes - pack * ACCESS_BYTES, ACCESS_BYTES))};
  }
};

// Does write(i, read(i)) for so many items, with the reads ahead of the writes.
template <typename Read, typename Write> DEVICE void copyItems(u32 items, Read read, Write write) {
#pragma unroll 1
  for (u32 first = threadIdx.x; first < items; first += LOADS * blockDim.x) {
    Bytes values[LOADS];
#pragma unroll
    for (int u = 0; u < LOADS; u++) {
      if (first + u * blockDim.x < items) values[u] = read(first + u * blockDim.x);
    }
#pragma unroll
    for (int u = 0; u < LOADS; u++) {
      if (first + u * blockDim.x < items) write(first + u * blockDim.x, values[u]);
    }
  }
}

DEVICE void copyBytes(u64 to, u64 from, u32 bytes) {
  copyItems(
      packsIn(bytes), [&](u32 pack) { return ByteRun{from, bytes}.load(pack); },
      [&](u32 pack, Bytes value) { ByteRun{to, bytes}.store(pack, value); });
}
