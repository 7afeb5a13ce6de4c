// Executes instructions.
#include <math.h>

#include "machine.h"

typedef union { uint32_t bits; float value; } Single;
typedef union { uint64_t bits; double value; } Double;

static inline float as_float(uint64_t bits) { return (Single){.bits = bits}.value; }
static inline double as_double(uint64_t bits) { return (Double){.bits = bits}.value; }
static inline uint64_t double_bits(double value) { return (Double){.value = value}.bits; }

// Like the GPU, and unlike the host, arithmetic on float32 forgets a NaN's sign and payload.
static inline uint64_t float_bits(float value) {
  return isnan(value) ? 0x7fffffff : (Single){.value = value}.bits;
}

static float from_half(uint16_t half) {
  int exponent = half >> 10 & 31, mantissa = half & 1023;
  float magnitude = exponent == 31  ? (mantissa ? NAN : INFINITY)
                    : exponent == 0 ? mantissa * 0x1p-24f
                                    : (1024 + mantissa) * 0x1p-25f * (1 << exponent);
  return half >> 15 ? -magnitude : magnitude;
}

static uint16_t to_half(float value) {
  if (isnan(value)) return 0x7fff;
  uint16_t sign = signbit(value) ? 0x8000 : 0;
  float magnitude = fabsf(value);
  if (magnitude >= 0x1p16f) return sign | 0x7c00;
  int exponent = magnitude < 0x1p-14f ? -14 : ilogbf(magnitude);
  // The leading one, and any carry from the rounding, add themselves to the exponent field.
  return sign | (((exponent + 14) << 10) + (int)rintf(ldexpf(magnitude, 10 - exponent)));
}

static inline bool is_less(uint64_t a, uint64_t b, Type type) {
  return type.is_signed ? (int64_t)a < (int64_t)b : a < b;
}

static inline int float_order(uint64_t a, uint64_t b, Type type) {
  double x = type.bits == 32 ? as_float(a) : as_double(a);
  double y = type.bits == 32 ? as_float(b) : as_double(b);
  return x < y ? LESS : x == y ? EQUAL : x > y ? GREATER : UNORDERED;
}

// Division by zero gives an unspecified value, and no trap.
static uint64_t divide(uint64_t a, uint64_t b, Type type) {
  if (b == 0) return UINT64_MAX;
  if (!type.is_signed) return a / b;
  return (int64_t)b == -1 ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t shift_right(uint64_t a, uint32_t distance, Type type) {
  if (type.is_signed) return (int64_t)a >> (distance < 64 ? distance : 63);
  return distance < 64 ? a >> distance : 0;
}

// Each nibble of the selector picks one of eight bytes or, with its top bit, that byte's sign.
static uint32_t permute(uint64_t bytes, uint32_t selector) {
  uint32_t result = 0;
  for (int i = 0; i < 4; i++, selector >>= 4) {
    uint8_t byte = bytes >> (selector & 7) * 8;
    if (selector & 8) byte = byte & 0x80 ? 0xff : 0;
    result |= (uint32_t)byte << i * 8;
  }
  return result;
}

static uint64_t insert_bits(uint64_t field, uint64_t into, uint8_t position, uint8_t length) {
  if (position >= 64) return into;
  uint64_t mask = (length < 64 ? ~(UINT64_MAX << length) : UINT64_MAX) << position;
  return (into & ~mask) | (field << position & mask);
}

static CUresult end_turn(Thread *thread, const Instruction *next, int state) {
  thread->next = next;
  thread->state = state;
  return CUDA_SUCCESS;
}

CUresult run_turn(Thread *thread) {
  const Instruction *code = thread->block->machine->launch->kernel->code;
  uint64_t *slots = thread->slots;
  for (const Instruction *next = thread->next;;) {
    const Instruction *in = next++;
    if ((slots[in->guard] & 1) == in->guard_negated) continue;
    const Type type = in->source_type;
    const bool single = type.bits == 32;
    uint64_t *d = &slots[in->operands[0]];
#define RAW(n) slots[in->operands[n]]
#define A extend(RAW(1), type)
#define B extend(RAW(2), type)
#define F(n) as_float(RAW(n))
#define D(n) as_double(RAW(n))
    switch (in->opcode) {
      case ADD: *d = RAW(1) + RAW(2); break;
      case SUB: *d = RAW(1) - RAW(2); break;
      case NEG: *d = -RAW(1); break;
      case MUL: *d = RAW(1) * RAW(2); break;
      case MAD: *d = RAW(1) * RAW(2) + RAW(3); break;
      case MUL_WIDE: *d = A * B; break;
      case DIV: *d = divide(A, B, type); break;
      case REM: *d = A - divide(A, B, type) * B; break;
      case MIN: *d = is_less(A, B, type) ? A : B; break;
      case MAX: *d = is_less(A, B, type) ? B : A; break;
      case AND: *d = RAW(1) & RAW(2); break;
      case OR: *d = RAW(1) | RAW(2); break;
      case XOR: *d = RAW(1) ^ RAW(2); break;
      case NOT: *d = ~RAW(1); break;
      case SHL: *d = (uint32_t)RAW(2) < 64 ? RAW(1) << (uint32_t)RAW(2) : 0; break;
      case SHR: *d = shift_right(A, RAW(2), type); break;
      case PRMT: *d = permute(A | B << 32, RAW(3)); break;
      case BFI: *d = insert_bits(RAW(1), RAW(2), RAW(3), RAW(4)); break;
      case POPC: *d = __builtin_popcountll(A); break;
      case FLOAT_ADD: *d = single ? float_bits(F(1) + F(2)) : double_bits(D(1) + D(2)); break;
      case FLOAT_MUL: *d = single ? float_bits(F(1) * F(2)) : double_bits(D(1) * D(2)); break;
      case FLOAT_FMA:
        *d = single ? float_bits(fmaf(F(1), F(2), F(3))) : double_bits(fma(D(1), D(2), D(3)));
        break;
      case FROM_HALF: *d = float_bits(from_half(RAW(1))); break;
      case TO_HALF: *d = to_half(F(1)); break;
      case FROM_DOUBLE: *d = float_bits((float)D(1)); break;
      case TO_DOUBLE: *d = double_bits(F(1)); break;
      case MOV: *d = RAW(1); break;
      case JOIN:
        *d = extend(RAW(1), (Type){.bits = type.bits / 2}) | RAW(2) << type.bits / 2;
        break;
      case SPLIT: {
        uint64_t whole = RAW(2);
        *d = whole;
        RAW(1) = whole >> type.bits / 2;
        break;
      }
      case CVT: *d = extend(A, in->type); break;
      case SELP: *d = RAW(3) & 1 ? RAW(1) : RAW(2); break;
      case SETP:
        *d = !!(in->comparison & (A == B ? EQUAL : is_less(A, B, type) ? LESS : GREATER));
        break;
      case FLOAT_SETP: *d = !!(in->comparison & float_order(RAW(1), RAW(2), type)); break;
      case BRA: next = code + in->offset; break;
      case RET: return end_turn(thread, next, EXITED);
      case BARRIER:
      case BARRIER_OR: return end_turn(thread, next, AT_BARRIER);
      case FENCE:
        weak_release(thread, in->scope);
        weak_acquire(thread, in->scope);
        break;
      case SLEEP:
        thread->block->has_slept = true;
        return end_turn(thread, next, RUNNABLE);
      case LOAD:
      case STORE:
      case ATOMIC_ADD:
      case ATOMIC_EXCHANGE:
      case ATOMIC_INCREMENT:
      case ATOMIC_CAS: {
        CUresult fault = access_memory(thread, in);
        if (fault) return fault;
        if (in->ordering != WEAK) return end_turn(thread, next, RUNNABLE);
        break;
      }
    }
  }
}
