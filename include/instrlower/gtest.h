/* Has each test of GoogleTest 1.10 or later count under its name, SUITE.TEST. Include this in any number
 * of a test program's units, or give the compiler -include instrlower/gtest.h. */

#if !defined(INSTRLOWER_GTEST_H) && defined(__cplusplus)
#define INSTRLOWER_GTEST_H

#include <string>

#include <gtest/gtest.h>

#include "../instrlower.h"

namespace instrlower {

class GtestListener : public testing::EmptyTestEventListener {
public:
  INSTRLOWER_UNCOUNTED static bool add_once() {
    static bool is_added = false;
    if (!is_added)
      testing::UnitTest::GetInstance()->listeners().Append(new GtestListener);
    return is_added = true;
  }

  INSTRLOWER_UNCOUNTED void OnTestStart(const testing::TestInfo &test) override {
    instrlower_test((std::string(test.test_suite_name()) + "." + test.name()).c_str());
  }

  INSTRLOWER_UNCOUNTED void OnTestEnd(const testing::TestInfo &) override { instrlower_test(nullptr); }
};

__attribute__((unused)) static const bool has_gtest_listener = GtestListener::add_once();

} // namespace instrlower

#endif
