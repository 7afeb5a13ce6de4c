// A thread's share of an operand, and its way to and from memory.
#pragma once

#define DEVICE __device__ __forceinline__

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i64 = long long;

constexpr int ACCESS_BYTES = 16;

template <int BYTES> struct Unsigned;
template <> struct Unsigned<1> { using Type = u8; };
template <> struct Unsigned<2> { using Type = u16; };
template <> struct Unsigned<4> { using Type = u32; };
template <> struct Unsigned<8> { using Type = u64; };
template <typename T> using Bits = typename Unsigned<sizeof(T)>::Type;

template <typename To, typename From> DEVICE To reinterpret(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
}

// Elements stay packed in words until they are used. That saves registers, and lets a thread issue
// its next load without waiting for the last.
template <typename T, int LANES> struct Pack {
  static constexpr int WORDS = LANES * sizeof(T) / sizeof(u32);
  u32 words[WORDS];

  DEVICE T operator[](int lane) const {
    const int byte = lane * sizeof(T);
    if constexpr (sizeof(T) == 8) {
      return reinterpret<T>(make_uint2(words[byte / 4], words[byte / 4 + 1]));
    } else {
      return reinterpret<T>(Bits<T>(words[byte / 4] >> byte % 4 * 8));
    }
  }

  // Returns the pack whose lanes are element(0), element(1) and so on.
  template <typename Function> static DEVICE Pack of(Function element) {
    Pack pack{};
#pragma unroll
    for (int lane = 0; lane < LANES; lane++) {
      const int byte = lane * sizeof(T);
      const T value = element(lane);
      if constexpr (sizeof(T) == 8) {
        pack.words[byte / 4] = reinterpret<uint2>(value).x;
        pack.words[byte / 4 + 1] = reinterpret<uint2>(value).y;
      } else {
        pack.words[byte / 4] |= u32(reinterpret<Bits<T>>(value)) << byte % 4 * 8;
      }
    }
    return pack;
  }

  // Returns these words as another pack's, cut short or padded with zeros.
  template <typename Other> DEVICE Other as() const {
    Other other{};
#pragma unroll
    for (int word = 0; word < WORDS && word < Other::WORDS; word++) {
      other.words[word] = words[word];
    }
    return other;
  }
};

// The elements that one thread works on: a whole pack, except at either end of the range.
struct Share {
  i64 first;
  int count;
};

template <typename T, int LANES> DEVICE bool allowsWideAccess(const T* at, Share share) {
  return share.count == LANES && u64(at) % ACCESS_BYTES == 0;
}

// The address must be a multiple of ACCESS_BYTES.
template <typename P> DEVICE P loadAligned(const void* at) {
  P pack;
#pragma unroll
  for (int word = 0; word < P::WORDS; word += 4) {
    u32* w = pack.words + word;
    asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
                 : "l"(static_cast<const u32*>(at) + word)
                 : "memory");
  }
  return pack;
}

template <typename P> DEVICE void storeAligned(void* at, P pack) {
#pragma unroll
  for (int word = 0; word < P::WORDS; word += 4) {
    const u32* w = pack.words + word;
    asm volatile("st.global.v4.u32 [%4], {%0, %1, %2, %3};"
                 :
                 : "r"(w[0]), "r"(w[1]), "r"(w[2]), "r"(w[3]), "l"(static_cast<u32*>(at) + word)
                 : "memory");
  }
}

// Each operand decides for itself, so one odd address does not slow the others.
template <typename T, int LANES> DEVICE Pack<T, LANES> load(const void* operand, Share share) {
  const T* at = static_cast<const T*>(operand) + share.first;
  __builtin_assume(__isGlobal(at));
  if (allowsWideAccess<T, LANES>(at, share)) return loadAligned<Pack<T, LANES>>(at);
  return Pack<T, LANES>::of([&](int lane) { return lane < share.count ? at[lane] : T(); });
}

template <typename T, int LANES>
DEVICE void store(void* operand, Share share, Pack<T, LANES> pack) {
  T* at = static_cast<T*>(operand) + share.first;
  __builtin_assume(__isGlobal(at));
  if (allowsWideAccess<T, LANES>(at, share)) return storeAligned(at, pack);
#pragma unroll
  for (int lane = 0; lane < LANES; lane++) {
    if (lane == share.count) return;
    at[lane] = pack[lane];
  }
}
