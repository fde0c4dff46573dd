#pragma once

#define REQUIRE(condition, fault) \
  do { \
    if (!(condition)) \
      throw Error{Fault::fault}; \
  } while (false)

namespace calc {

enum class Fault { syntax, division, depth, unknown, capacity };

struct Error {
  Fault fault;
};

} // namespace calc
