// Rows of float32 or a narrower float, whose type is chosen at run time.
#pragma once

#include "narrow_floats.cuh"
#include "pack.cuh"

// FloatTypes.java
enum Type : u64 { FLOAT32, FLOAT16, BFLOAT16, FLOAT8_E4M3, FLOAT8_E5M2 };
constexpr int LANES = 16;

using Floats = Pack<float, LANES>;

template <typename Format> DEVICE Floats loadAs(const void* from, Share share) {
  const auto codes = load<typename Format::Code, LANES>(from, share);
  return Floats::of([&](int lane) { return Format::widen(codes[lane]); });
}

template <typename Format> DEVICE void storeAs(void* to, Share share, Floats values) {
  using Codes = Pack<typename Format::Code, LANES>;
  store(to, share, Codes::of([&](int lane) { return Format::narrow(values[lane]); }));
}

// Lanes beyond the share are zero.
DEVICE Floats loadFloats(const void* from, Type type, Share share) {
  if (type == FLOAT32) return load<float, LANES>(from, share);
  if (type == FLOAT16) return loadAs<Float16>(from, share);
  if (type == BFLOAT16) return loadAs<BFloat16>(from, share);
  if (type == FLOAT8_E4M3) return loadAs<Float8E4M3>(from, share);
  return loadAs<Float8E5M2>(from, share);
}

DEVICE void storeFloats(void* to, Type type, Share share, Floats values) {
  if (type == FLOAT32) return store(to, share, values);
  if (type == FLOAT16) return storeAs<Float16>(to, share, values);
  if (type == BFLOAT16) return storeAs<BFloat16>(to, share, values);
  if (type == FLOAT8_E4M3) return storeAs<Float8E4M3>(to, share, values);
  storeAs<Float8E5M2>(to, share, values);
}

DEVICE Floats weighted(Floats values, float weight, bool adds, Floats sum) {
  return Floats::of([&](int lane) {
    const float product = weight * values[lane];
    return adds ? sum[lane] + product : product;
  });
}
