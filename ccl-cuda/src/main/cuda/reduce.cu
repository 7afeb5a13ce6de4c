// target = finish(s0 op s1 op ... sk), with one kernel for each type and one thread for each 16
// bytes. After a change here, run scripts/generate-ptx.

#include "arithmetic.cuh"
#include "element_types.cuh"

// ReduceArguments.java has these constants and this layout too.
constexpr int THREADS = 256;
constexpr int MAX_SOURCES = 16;
constexpr int TARGET = MAX_SOURCES;

struct Arguments {
  void* target;
  i64 count;
  u64 finishOperand;  // The factor's bits or the divisor.
  u32 finishes;
  Operator op;
  u32 sourceCount;
  u32 skew;     // How many elements before the target's start the first thread's pack begins.
  u32 wide;     // A bit for each source and for TARGET: it holds float32, not the narrow type.
  u32 rounded;  // Likewise: its float32 values are rounded through the narrow type.
  const void* sources[MAX_SOURCES];
  u8 halvings[MAX_SOURCES];
};
static_assert(sizeof(Arguments) == 48 + 9 * MAX_SOURCES);

DEVICE Storage storageOf(const Arguments& args, int operand) {
  return {bool(args.wide >> operand & 1), bool(args.rounded >> operand & 1),
          operand == TARGET ? 0u : args.halvings[operand]};
}

// A thread reads all of its elements before it writes any, so the target may be a source.
template <typename Type> DEVICE void reduce(const Arguments& args) {
  const i64 start = (i64(blockIdx.x) * THREADS + threadIdx.x) * Type::LANES - args.skew;
  const i64 first = max(start, i64(0));
  const i64 end = min(start + Type::LANES, args.count);
  if (first >= end) return;
  const Share share{first, int(end - first)};
  const auto fetch = [&](u32 source) {
    return loadElements<Type>(args.sources[source], share, storageOf(args, source).wide);
  };

  typename Type::Values result{}, current{}, next{};
#pragma unroll 1
  for (u32 source = 0; source < args.sourceCount; source++) {
    // Fetching in pairs keeps two loads in flight, which it takes to saturate the memory.
    if (source % 2 == 0) {
      current = fetch(source);
      if (source + 1 < args.sourceCount) next = fetch(source + 1);
    } else {
      current = next;
    }
    const auto values = Type::decode(current, storageOf(args, source));
    result = source == 0 ? values : combine(args.op, result, values);
  }
  if (args.finishes) result = finish(result, args.finishOperand);
  const Storage target = storageOf(args, TARGET);
  storeElements<Type>(args.target, share, target.wide, Type::encode(result, target));
}

#define KERNEL(name, Type)                                                                    \
  extern "C" __global__ __launch_bounds__(THREADS) void reduce_##name(const Arguments args) { \
    reduce<Type>(args);                                                                       \
  }

FOR_EACH_TYPE(KERNEL)
