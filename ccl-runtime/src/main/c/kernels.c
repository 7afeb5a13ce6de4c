// The optional kernels of NativeKernels.java. Each makes one pass over its operands, which the JIT
// cannot do with vectors, and gives the same bits as the Java tiles.
#include <stdint.h>
#include <string.h>

// As in BuiltInType and BuiltInOp. NativeKernelsTest fails if the orders differ.
enum { INT8, UINT8, INT16, INT32, UINT32, INT64, UINT64, FLOAT16, BFLOAT16, FLOAT32, FLOAT64 };
enum { SUM, PROD, MIN, MAX, AVG, AND, OR, XOR };
enum { TO_BFLOAT16 = 0xFD, STREAM = 0xFE, ADD_SCALED = 0xFF };
enum { LINE = 64 };

#ifdef __x86_64__
#include <emmintrin.h>
#define WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define WIDEST_VECTORS
#endif

#define INLINE static inline __attribute__((always_inline))

// The output is exactly one of the inputs, or apart from them. No operand need be aligned.
#define LOOP(TYPE, RESULT)                                       \
  {                                                              \
    typedef TYPE __attribute__((aligned(1), may_alias)) Element; \
    _Pragma("GCC ivdep") for (int64_t i = 0; i < count; i++) {   \
      TYPE x = ((const Element*)a)[i];                           \
      TYPE y = ((const Element*)b)[i];                           \
      ((Element*)out)[i] = (TYPE)(RESULT);                       \
    }                                                            \
    return;                                                      \
  }

// Sums and products wrap, so they are formed unsigned.
#define INTEGERS(TYPE, UNSIGNED)                          \
  switch (op) {                                           \
    case PROD: LOOP(TYPE, (UNSIGNED)x * (UNSIGNED)y)      \
    case MIN: LOOP(TYPE, x < y ? x : y)                   \
    case MAX: LOOP(TYPE, x > y ? x : y)                   \
    case AND: LOOP(TYPE, x & y)                           \
    case OR: LOOP(TYPE, x | y)                            \
    case XOR: LOOP(TYPE, x ^ y)                           \
    default: LOOP(TYPE, (UNSIGNED)x + (UNSIGNED)y)        \
  }

#define FLOATS(TYPE)                                              \
  switch (op) {                                                   \
    case PROD: LOOP(TYPE, x * y * (TYPE)factor)                   \
    case MIN: LOOP(TYPE, least_##TYPE(x, y) * (TYPE)factor)       \
    case MAX: LOOP(TYPE, -least_##TYPE(-x, -y) * (TYPE)factor)    \
    default: LOOP(TYPE, (x + y) * (TYPE)factor)                   \
  }

// As Math.min does, it keeps a NaN and puts -0 below 0.
#define DEFINE_LEAST(TYPE, BITS)                                       \
  INLINE TYPE least_##TYPE(TYPE x, TYPE y) {                           \
    union { TYPE value; BITS bits; } p = {x}, q = {y};                 \
    BITS takes_x = -(BITS)((x != x) | (x <= y));                       \
    BITS takes_y = -(BITS)((x == x) & !(x < y));                       \
    p.bits = (p.bits & takes_x) | (q.bits & takes_y);                  \
    return p.value;                                                    \
  }
DEFINE_LEAST(float, uint32_t)
DEFINE_LEAST(double, uint64_t)

INLINE float widen(uint32_t upper_half) {
  float value;
  memcpy(&value, &upper_half, sizeof value);
  return value;
}

// Returns the nearest bfloat16, in the upper half.
INLINE uint32_t round_to_bfloat16(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return (value != value ? bits | 0x7FFF0000 : bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000;
}

INLINE uint32_t add_bfloat16(uint32_t x, uint32_t y, float factor) {
  return round_to_bfloat16((widen(x & 0xFFFF0000) + widen(y & 0xFFFF0000)) * factor);
}

// Sets out = (a op b) * factor. Integers ignore the factor, and bfloat16 has only sums.
WIDEST_VECTORS static void reduce(
    int type, int op, char* out, const char* a, const char* b, int64_t count, double factor) {
  switch (type) {
    case INT8: INTEGERS(int8_t, uint32_t)
    case UINT8: INTEGERS(uint8_t, uint32_t)
    case INT16: INTEGERS(int16_t, uint32_t)
    case INT32: INTEGERS(int32_t, uint32_t)
    case UINT32: INTEGERS(uint32_t, uint32_t)
    case INT64: INTEGERS(int64_t, uint64_t)
    case UINT64: INTEGERS(uint64_t, uint64_t)
    case FLOAT32: FLOATS(float)
    case FLOAT64: FLOATS(double)
    default: break;
  }
  // Two codes to a word, so that no lane changes its width.
  if (count % 2 == 1) {
    uint16_t x, y;
    memcpy(&x, a + 2 * (count - 1), sizeof x);
    memcpy(&y, b + 2 * (count - 1), sizeof y);
    x = add_bfloat16((uint32_t)x << 16, (uint32_t)y << 16, (float)factor) >> 16;
    memcpy(out + 2 * (count - 1), &x, sizeof x);
  }
  count /= 2;
  LOOP(uint32_t,
       add_bfloat16(x, y, (float)factor) | add_bfloat16(x << 16, y << 16, (float)factor) >> 16)
}

INLINE float term_at(int type, const char* terms, int64_t i) {
  typedef float __attribute__((aligned(1), may_alias)) Float;
  typedef uint16_t __attribute__((aligned(1), may_alias)) Code;
  return type == FLOAT32 ? ((const Float*)terms)[i] : widen((uint32_t)((const Code*)terms)[i] << 16);
}

// The row's next tile is wanted soon, but runs are too short for the processor's own prefetcher.
INLINE void add_scaled_of(
    int type, float* restrict sum, const char* restrict terms, int64_t count, float factor) {
  int size = type == FLOAT32 ? 4 : 2, per_line = LINE / size;
  int64_t at = 0;
  for (; at + per_line <= count; at += per_line) {
    __builtin_prefetch(terms + (count + at) * size, 0, 2);
    for (int i = 0; i < per_line; i++) sum[at + i] += factor * term_at(type, terms, at + i);
  }
  for (; at < count; at++) sum[at] += factor * term_at(type, terms, at);
}

// Sets sum += factor * terms, and rounds the product first. The terms are float32 or bfloat16.
WIDEST_VECTORS static void add_scaled(
    int type, float* restrict sum, const char* restrict terms, int64_t count, float factor) {
  if (type == FLOAT32) {
    add_scaled_of(FLOAT32, sum, terms, count, factor);
  } else {
    add_scaled_of(BFLOAT16, sum, terms, count, factor);
  }
}

WIDEST_VECTORS static void to_bfloat16(
    char* restrict out, const float* restrict in, int64_t count) {
  typedef uint16_t __attribute__((aligned(1), may_alias)) Code;
  for (int64_t i = 0; i < count; i++) ((Code*)out)[i] = round_to_bfloat16(in[i]) >> 16;
}

// Copies with non-temporal stores, which go to memory and need no cache line from another core.
static void stream(char* restrict out, const char* restrict in, int64_t bytes) {
  int64_t at = 0;
#ifdef __x86_64__
  // A cache line that is only partly streamed is slow.
  int64_t head = -(uintptr_t)out % LINE;
  if (bytes >= head + LINE) {
    memcpy(out, in, (size_t)head);
    for (at = head; at < bytes - (bytes - head) % LINE; at += sizeof(__m128i)) {
      _mm_stream_si128((__m128i*)(out + at), _mm_loadu_si128((const __m128i*)(in + at)));
    }
    _mm_sfence(); // Otherwise the store that publishes them could be seen first.
  }
#endif
  memcpy(out + at, in + at, (size_t)(bytes - at));
}

// Java can pass the start of an array, but not an address inside it without allocating.
void jccl_reduce(
    char* out, int64_t out_offset, const char* a, int64_t a_offset, const char* b, int64_t b_offset,
    int64_t count, int type_and_op, double factor) {
  int type = type_and_op >> 8, op = type_and_op & 0xFF;
  if (op == ADD_SCALED) {
    add_scaled(type, (float*)(out + out_offset), b + b_offset, count, (float)factor);
  } else if (op == TO_BFLOAT16) {
    to_bfloat16(out + out_offset, (const float*)(b + b_offset), count);
  } else if (op == STREAM) {
    stream(out + out_offset, b + b_offset, count);
  } else {
    reduce(type, op, out + out_offset, a + a_offset, b + b_offset, count, factor);
  }
}
