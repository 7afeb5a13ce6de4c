// How each type's elements are stored, and turned into the values that are combined.
#pragma once

#include "narrow_floats.cuh"
#include "pack.cuh"

// How an operand holds a narrow float. It means nothing for other types.
struct Storage {
  bool wide;     // As float32.
  bool rounded;  // Its float32 values are rounded through the narrow type when loaded or stored.
  u32 halvings;  // How often they are halved when loaded, before that rounding.
};

// Types that are combined as they are stored.
template <typename T> struct Plain {
  using Code = T;
  using Value = T;
  static constexpr bool WIDENS = false;
  static constexpr int LANES = ACCESS_BYTES / sizeof(T);
  using Values = Pack<T, LANES>;
  using Codes = Values;

  static DEVICE Values decode(Values stored, Storage) { return stored; }
  static DEVICE Values encode(Values values, Storage) { return values; }
};

// Types that are combined in float32. As stored, their codes lie in the first words of a Values.
template <typename Format> struct Narrow {
  using Code = typename Format::Code;
  using Value = float;
  static constexpr bool WIDENS = true;
  static constexpr int LANES = ACCESS_BYTES / sizeof(Code);
  using Values = Pack<float, LANES>;
  using Codes = Pack<Code, LANES>;

  static DEVICE Values widen(Codes codes) {
    return Values::of([&](int lane) { return Format::widen(codes[lane]); });
  }

  static DEVICE Codes narrow(Values values) {
    return Codes::of([&](int lane) { return Format::narrow(values[lane]); });
  }

  static DEVICE Values decode(Values stored, Storage storage) {
    const Values values = storage.wide ? stored : widen(stored.template as<Codes>());
    if (!storage.rounded) return values;
    const float factor = reinterpret<float>((127 - storage.halvings) << 23);
    return widen(narrow(Values::of([&](int lane) { return values[lane] * factor; })));
  }

  static DEVICE Values encode(Values values, Storage storage) {
    if (storage.wide && !storage.rounded) return values;
    const Codes codes = narrow(values);
    return storage.wide ? widen(codes) : codes.template as<Values>();
  }
};

// Returns the bytes that a thread's pack takes in memory.
template <typename Type> DEVICE u32 packBytes(bool wide) {
  return wide ? sizeof(typename Type::Values) : ACCESS_BYTES;
}

template <typename Type>
DEVICE typename Type::Values loadElements(const void* operand, Share share, bool wide) {
  if (Type::WIDENS && wide) return load<typename Type::Value, Type::LANES>(operand, share);
  return load<typename Type::Code, Type::LANES>(operand, share)
      .template as<typename Type::Values>();
}

template <typename Type>
DEVICE void storeElements(void* operand, Share share, bool wide, typename Type::Values stored) {
  if (Type::WIDENS && wide) return store(operand, share, stored);
  store(operand, share, stored.template as<typename Type::Codes>());
}

// Loads a whole pack of an operand that is aligned to ACCESS_BYTES.
template <typename Type> DEVICE typename Type::Values loadPack(u64 operand, u32 pack, bool wide) {
  using Values = typename Type::Values;
  const void* at = reinterpret_cast<const void*>(operand + pack * packBytes<Type>(wide));
  if (Type::WIDENS && wide) return loadAligned<Values>(at);
  return loadAligned<typename Type::Codes>(at).template as<Values>();
}

template <typename Type>
DEVICE void storePack(u64 operand, u32 pack, bool wide, typename Type::Values stored) {
  void* at = reinterpret_cast<void*>(operand + pack * packBytes<Type>(wide));
  if (Type::WIDENS && wide) return storeAligned(at, stored);
  storeAligned(at, stored.template as<typename Type::Codes>());
}

// The names are those of BuiltInType.java.
#define FOR_EACH_TYPE(X)             \
  X(int8, Plain<signed char>)        \
  X(uint8, Plain<u8>)                \
  X(int16, Plain<short>)             \
  X(int32, Plain<int>)               \
  X(uint32, Plain<u32>)              \
  X(int64, Plain<i64>)               \
  X(uint64, Plain<u64>)              \
  X(float32, Plain<float>)           \
  X(float64, Plain<double>)          \
  X(float16, Narrow<Float16>)        \
  X(bfloat16, Narrow<BFloat16>)      \
  X(float8_e4m3, Narrow<Float8E4M3>) \
  X(float8_e5m2, Narrow<Float8E5M2>)
