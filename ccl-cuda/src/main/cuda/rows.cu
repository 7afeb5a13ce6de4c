// The local operations, on rows of any type. After a change here, run scripts/generate-ptx.
// RowKernels.java has these constants, and passes every parameter as 8 bytes.

#include "floats.cuh"

constexpr int THREADS = 256;

#define KERNEL extern "C" __global__ __launch_bounds__(THREADS) void

// A thread's place among rows that have so many threads each.
struct Seat {
  i64 row, lane;
};

DEVICE Seat seatAmong(i64 threadsPerRow) {
  const i64 thread = i64(blockIdx.x) * THREADS + threadIdx.x;
  const i64 row = thread / threadsPerRow;
  return {row, thread - row * threadsPerRow};
}

DEVICE i64 packsIn(i64 width) { return u64(width + LANES - 1) / LANES; }

DEVICE Share shareOf(i64 row, i64 pack, i64 width) {
  return {row * width + pack * LANES, int(min(width - pack * LANES, i64(LANES)))};
}

// Each pair is a row of the source, or -1 for zeros, and a row of the target.
KERNEL copy_rows(const u8* from, u8* to, const int* pairs, i64 rows, i64 rowBytes) {
  const auto [i, pack] = seatAmong(packsIn(rowBytes));
  if (i >= rows) return;
  Pack<u8, LANES> bytes{};
  if (pairs[2 * i] >= 0) bytes = load<u8, LANES>(from, shareOf(pairs[2 * i], pack, rowBytes));
  store(to, shareOf(pairs[2 * i + 1], pack, rowBytes), bytes);
}

KERNEL blend(const void* from, Type fromType, void* to, Type toType, i64 count, u64 factorBits,
             u64 adds) {
  const i64 pack = i64(blockIdx.x) * THREADS + threadIdx.x;
  if (pack >= packsIn(count)) return;
  const Share share = shareOf(0, pack, count);
  const Floats sum = adds ? loadFloats(to, toType, share) : Floats{};
  const float factor = reinterpret<float>(u32(factorBits));
  storeFloats(to, toType, share, weighted(loadFloats(from, fromType, share), factor, adds, sum));
}

KERNEL scale_doubles(double* data, i64 count, u64 factorBits) {
  const i64 i = i64(blockIdx.x) * THREADS + threadIdx.x;
  if (i < count) data[i] *= reinterpret<double>(factorBits);
}

KERNEL flag_unless_finite(const u32* floats, i64 count, u32* flag) {
  const i64 i = i64(blockIdx.x) * THREADS + threadIdx.x;
  constexpr u32 EXPONENT = 0x7f800000;
  if (i < count && (floats[i] & EXPONENT) == EXPONENT) *flag = 1;
}

KERNEL clear_if_flagged(u32* floats, i64 count, const u32* flag) {
  const i64 i = i64(blockIdx.x) * THREADS + threadIdx.x;
  if (i < count && *flag) floats[i] = 0;
}

KERNEL sum_rows(const void* from, Type fromType, void* to, Type toType, const int* sources,
                const float* weights, i64 rows, i64 terms, i64 width) {
  const auto [row, pack] = seatAmong(packsIn(width));
  if (row >= rows) return;
  Floats sum{};
  bool begun = false;
#pragma unroll 1
  for (i64 term = row * terms; term < (row + 1) * terms; term++) {
    if (sources[term] < 0) continue;
    const Floats values = loadFloats(from, fromType, shareOf(sources[term], pack, width));
    sum = weighted(values, weights ? weights[term] : 1, begun, sum);
    begun = true;
  }
  storeFloats(to, toType, shareOf(row, pack, width), sum);
}

// Gives each row's dot product in so many parts, for sum_parts to finish.
KERNEL dot_parts(const void* a, Type aType, const void* b, Type bType, double* parts, i64 rows,
                 i64 partsPerRow, i64 width) {
  const auto [row, part] = seatAmong(partsPerRow);
  if (row >= rows) return;
  double sum = 0;
#pragma unroll 1
  for (i64 pack = part; pack < packsIn(width); pack += partsPerRow) {
    const Floats x = loadFloats(a, aType, shareOf(row, pack, width));
    const Floats y = loadFloats(b, bType, shareOf(row, pack, width));
#pragma unroll
    for (int lane = 0; lane < LANES; lane++) sum += double(x[lane]) * double(y[lane]);
  }
  parts[row * partsPerRow + part] = sum;
}

KERNEL square_doubles(const double* data, i64 count, double* parts, i64 partCount) {
  const i64 part = i64(blockIdx.x) * THREADS + threadIdx.x;
  if (part >= partCount) return;
  double sum = 0;
#pragma unroll 1
  for (i64 i = part; i < count; i += partCount) sum += data[i] * data[i];
  parts[part] = sum;
}

// Exactly one of the targets is not null.
KERNEL sum_parts(const double* parts, i64 rows, i64 partsPerRow, float* floats, double* doubles) {
  const i64 row = i64(blockIdx.x) * THREADS + threadIdx.x;
  if (row >= rows) return;
  double sum = 0;
#pragma unroll 1
  for (i64 part = 0; part < partsPerRow; part++) sum += parts[row * partsPerRow + part];
  if (floats) {
    floats[row] = float(sum);
  } else {
    doubles[row] = sum;
  }
}
