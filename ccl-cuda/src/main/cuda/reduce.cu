// target = finish(s0 op s1 op ... sk), with one kernel for each type and one thread for each 16
// bytes. After a change here, run scripts/generate-ptx.

#include "arithmetic.cuh"
#include "narrow_floats.cuh"
#include "pack.cuh"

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
};
static_assert(sizeof(Arguments) == 48 + 8 * MAX_SOURCES);

// Types that are combined as they are stored.
template <typename T> struct Plain {
  static constexpr int LANES = ACCESS_BYTES / sizeof(T);
  using Values = Pack<T, LANES>;

  static DEVICE Values fetch(const Arguments& args, int source, Share share) {
    return load<T, LANES>(args.sources[source], share);
  }

  static DEVICE Values decode(const Arguments&, int, Values fetched) { return fetched; }

  static DEVICE void deliver(const Arguments& args, Share share, Values result) {
    store(args.target, share, result);
  }
};

// Types that are combined in float32, and whose operands may be stored either way.
template <typename Format> struct Narrow {
  using Code = typename Format::Code;
  static constexpr int LANES = ACCESS_BYTES / sizeof(Code);
  using Values = Pack<float, LANES>;
  using Codes = Pack<Code, LANES>;

  static DEVICE bool has(u32 flags, int operand) { return flags >> operand & 1; }

  static DEVICE Values widen(Codes codes) {
    return Values::of([&](int lane) { return Format::widen(codes[lane]); });
  }

  static DEVICE Codes narrow(Values values) {
    return Codes::of([&](int lane) { return Format::narrow(values[lane]); });
  }

  // Codes come back in the first words, for decode to widen.
  static DEVICE Values fetch(const Arguments& args, int source, Share share) {
    if (has(args.wide, source)) return load<float, LANES>(args.sources[source], share);
    return load<Code, LANES>(args.sources[source], share).template as<Values>();
  }

  static DEVICE Values decode(const Arguments& args, int source, Values fetched) {
    if (has(args.wide & ~args.rounded, source)) return fetched;
    return widen(has(args.rounded, source) ? narrow(fetched) : fetched.template as<Codes>());
  }

  static DEVICE void deliver(const Arguments& args, Share share, Values result) {
    if (!has(args.wide & ~args.rounded, TARGET)) {
      const Codes codes = narrow(result);
      if (!has(args.wide, TARGET)) return store(args.target, share, codes);
      result = widen(codes);
    }
    store(args.target, share, result);
  }
};

// A thread reads all of its elements before it writes any, so the target may be a source.
template <typename Type> DEVICE void reduce(const Arguments& args) {
  const i64 start = (i64(blockIdx.x) * THREADS + threadIdx.x) * Type::LANES - args.skew;
  const i64 first = max(start, i64(0));
  const i64 end = min(start + Type::LANES, args.count);
  if (first >= end) return;
  const Share share{first, int(end - first)};

  typename Type::Values result{}, current{}, next{};
#pragma unroll 1
  for (u32 source = 0; source < args.sourceCount; source++) {
    // Fetching in pairs keeps two loads in flight, which it takes to saturate the memory.
    if (source % 2 == 0) {
      current = Type::fetch(args, source, share);
      if (source + 1 < args.sourceCount) next = Type::fetch(args, source + 1, share);
    } else {
      current = next;
    }
    const auto values = Type::decode(args, source, current);
    result = source == 0 ? values : combine(args.op, result, values);
  }
  if (args.finishes) result = finish(result, args.finishOperand);
  Type::deliver(args, share, result);
}

#define KERNEL(name, Type) \
  extern "C" __global__ __launch_bounds__(THREADS) void name(const Arguments args) { reduce<Type>(args); }

KERNEL(reduce_int8, Plain<signed char>)
KERNEL(reduce_uint8, Plain<u8>)
KERNEL(reduce_int16, Plain<short>)
KERNEL(reduce_int32, Plain<int>)
KERNEL(reduce_uint32, Plain<u32>)
KERNEL(reduce_int64, Plain<i64>)
KERNEL(reduce_uint64, Plain<u64>)
KERNEL(reduce_float32, Plain<float>)
KERNEL(reduce_float64, Plain<double>)
KERNEL(reduce_float16, Narrow<Float16>)
KERNEL(reduce_bfloat16, Narrow<BFloat16>)
KERNEL(reduce_float8_e4m3, Narrow<Float8E4M3>)
KERNEL(reduce_float8_e5m2, Narrow<Float8E5M2>)
