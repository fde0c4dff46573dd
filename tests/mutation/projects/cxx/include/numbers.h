#pragma once

#define SQUARE(x) ((x) * (x))

namespace calc {

using Number = long;

constexpr int radix = 10;

constexpr Number power(Number base, int exponent) {
  Number result = 1;
  for (int i = 0; i < exponent; i++)
    result *= base;
  return result;
}

constexpr Number largest_literal = power(radix, 6) - 1;

template <typename T> T clamp(T value, T low, T high) {
  if (value < low)
    return low;
  return value > high ? high : value;
}

inline Number gcd(Number a, Number b) {
  while (b != 0) {
    Number rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

template <int N> struct Factorial {
  static constexpr Number value = N * Factorial<N - 1>::value;
};

template <> struct Factorial<0> {
  static constexpr Number value = 1;
};

struct Ratio {
  Number top = 0;
  Number bottom = 1;

  Ratio operator+(Ratio other) const {
    Number sum = top * other.bottom + other.top * bottom;
    Number common = gcd(sum, bottom * other.bottom);
    return {sum / common, bottom * other.bottom / common};
  }
};

} // namespace calc
