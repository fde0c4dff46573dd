#pragma once
#include "error.h"

namespace calc {

template <typename T, int Capacity = 3> class Stack {
public:
  void push(T value) {
    REQUIRE(size_ < Capacity, capacity);
    items_[size_] = value;
    size_ += 1;
  }

  T pop() {
    size_ -= 1;
    return items_[size_];
  }

  template <typename Combine> T fold(T result, Combine combine) const {
    for (int i = 0; i < size_; i++)
      result = combine(result, items_[i]);
    return result;
  }

  // No program instantiates this.
  void clear() {
    size_ = 0;
  }

private:
  T items_[Capacity] = {};
  int size_ = 0;
};

} // namespace calc
