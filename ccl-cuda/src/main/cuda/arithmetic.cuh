// The operators, with the bits of the host's kernels.
#pragma once

#include "pack.cuh"

// ReduceArguments.java has the same numbers.
enum Operator : u32 { SUM, PROD, MIN, MAX, AND, OR, XOR };

template <typename T> struct IntegerArithmetic {
  static constexpr bool HAS_BITWISE = true;

  // Unsigned, because only that may wrap.
  using Wrapping = decltype(Bits<T>() + 0u);

  static DEVICE T add(T a, T b) { return T(Wrapping(a) + Wrapping(b)); }
  static DEVICE T multiply(T a, T b) { return T(Wrapping(a) * Wrapping(b)); }
  static DEVICE T min(T a, T b) { return a < b ? a : b; }
  static DEVICE T max(T a, T b) { return a > b ? a : b; }
  static DEVICE T finish(T a, u64 divisor) { return T(a / decltype(+a)(divisor)); }
};

template <typename T> struct FloatArithmetic {
  static constexpr bool HAS_BITWISE = false;

  // With --fmad=false these become add.rn and mul.rn, which ptxas never contracts either.
  static DEVICE T add(T a, T b) { return a + b; }
  static DEVICE T multiply(T a, T b) { return a * b; }

  // As Math.min and Math.max: NaN wins, and the sign bits settle a tie between zeros.
  static DEVICE T min(T a, T b) {
    const T tie = reinterpret<T>(reinterpret<Bits<T>>(a) | reinterpret<Bits<T>>(b));
    return a == b ? tie : (a < b) | (a != a) ? a : b;
  }

  static DEVICE T max(T a, T b) {
    const T tie = reinterpret<T>(reinterpret<Bits<T>>(a) & reinterpret<Bits<T>>(b));
    return a == b ? tie : (a > b) | (a != a) ? a : b;
  }

  static DEVICE T finish(T a, u64 factor) { return a * reinterpret<T>(Bits<T>(factor)); }
};

template <typename T> struct Arithmetic : IntegerArithmetic<T> {};
template <> struct Arithmetic<float> : FloatArithmetic<float> {};
template <> struct Arithmetic<double> : FloatArithmetic<double> {};

template <typename P> DEVICE P combineBitwise(Operator op, P a, P b) {
  // Each of the three is made of the bits set in both and the bits set in just one.
  const u32 inBoth = op == XOR ? 0 : ~0u;
  const u32 inOne = op == AND ? 0 : ~0u;
#pragma unroll
  for (int i = 0; i < P::WORDS; i++) {
    a.words[i] = (a.words[i] & b.words[i] & inBoth) | ((a.words[i] ^ b.words[i]) & inOne);
  }
  return a;
}

// The operator is chosen at run time: one branch for 16 bytes costs nothing beside the memory
// traffic, and the driver has a seventh of the code to compile.
template <typename T, int LANES>
DEVICE Pack<T, LANES> combine(Operator op, Pack<T, LANES> a, Pack<T, LANES> b) {
  using P = Pack<T, LANES>;
  using A = Arithmetic<T>;
  if (op == SUM) return P::of([&](int lane) { return A::add(a[lane], b[lane]); });
  if (op == PROD) return P::of([&](int lane) { return A::multiply(a[lane], b[lane]); });
  if (op == MIN) return P::of([&](int lane) { return A::min(a[lane], b[lane]); });
  if constexpr (A::HAS_BITWISE) {
    if (op != MAX) return combineBitwise(op, a, b);
  }
  return P::of([&](int lane) { return A::max(a[lane], b[lane]); });
}

template <typename T, int LANES> DEVICE Pack<T, LANES> finish(Pack<T, LANES> a, u64 operand) {
  return Pack<T, LANES>::of([&](int lane) { return Arithmetic<T>::finish(a[lane], operand); });
}
