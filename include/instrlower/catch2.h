/* Has each test case of Catch2 2 or 3 count under its name. Include this in any number of a test
 * program's units, or give the compiler -include instrlower/catch2.h.
 *
 * Catch2 2 shows its interface for listeners only to some units. So one unit must have this header
 * before catch.hpp, or have it beside CATCH_CONFIG_MAIN or CATCH_CONFIG_RUNNER. */

#if !defined(INSTRLOWER_CATCH2_H) && defined(__cplusplus)
#define INSTRLOWER_CATCH2_H

#include "../instrlower.h"

#if !defined(CATCH_VERSION_MAJOR) && !defined(TWOBLUECUBES_SINGLE_INCLUDE_CATCH_HPP_INCLUDED) &&   \
    __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_version_macros.hpp>
#endif

#if defined(CATCH_VERSION_MAJOR) && CATCH_VERSION_MAJOR >= 3

#ifndef CATCH_AMALGAMATED_HPP_INCLUDED
#include <catch2/catch_test_case_info.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
#endif

namespace instrlower {

class Catch2Listener : public Catch::EventListenerBase {
public:
  using EventListenerBase::EventListenerBase;

  INSTRLOWER_UNCOUNTED static bool add_once() {
    static const Catch::ListenerRegistrar<Catch2Listener> registrar("instrlower");
    return true;
  }

  INSTRLOWER_UNCOUNTED void testCaseStarting(const Catch::TestCaseInfo &test) override {
    instrlower_test(test.name.c_str());
  }

  INSTRLOWER_UNCOUNTED void testCaseEnded(const Catch::TestCaseStats &) override {
    instrlower_test(nullptr);
  }
};

__attribute__((unused)) static const bool has_catch2_listener = Catch2Listener::add_once();

} // namespace instrlower

#elif defined(TWOBLUECUBES_SINGLE_INCLUDE_CATCH_HPP_INCLUDED) &&                                   \
    !defined(CATCH_CONFIG_EXTERNAL_INTERFACES) && !defined(CATCH_CONFIG_ENABLE_BENCHMARKING)

/* This unit cannot have the listener. If no other has it, the linker prints this name. */
extern "C" void instrlower_catch2_h_must_also_be_in_the_unit_with_CATCH_CONFIG_MAIN();

namespace instrlower {
__attribute__((used)) static void (*const needs_catch2_listener)() =
    instrlower_catch2_h_must_also_be_in_the_unit_with_CATCH_CONFIG_MAIN;
}

#else

/* Including catch.hpp here would hide from it the CATCH_CONFIG_ macros that a unit defines after
 * -include. So the listener is a template, which compilers instantiate at the unit's end. */
#if !defined(CATCH_CONFIG_EXTERNAL_INTERFACES)
#define CATCH_CONFIG_EXTERNAL_INTERFACES
#endif

extern "C" void instrlower_catch2_h_must_also_be_in_the_unit_with_CATCH_CONFIG_MAIN();
extern "C" __attribute__((weak)) INSTRLOWER_UNCOUNTED void
instrlower_catch2_h_must_also_be_in_the_unit_with_CATCH_CONFIG_MAIN() {}

namespace Catch {
struct TestCaseInfo;
struct TestCaseStats;
struct TestEventListenerBase;
template <typename> class ListenerRegistrar;
} // namespace Catch

namespace instrlower {

template <typename Base, typename Info> class Catch2Listener : public Base {
public:
  using Base::Base;

  INSTRLOWER_UNCOUNTED void testCaseStarting(const Info &test) override {
    Base::testCaseStarting(test);
    instrlower_test(test.name.c_str());
  }

  INSTRLOWER_UNCOUNTED void testCaseEnded(const Catch::TestCaseStats &stats) override {
    instrlower_test(nullptr);
    Base::testCaseEnded(stats);
  }
};

template <typename Base, unsigned long = sizeof(Base)> INSTRLOWER_UNCOUNTED bool add_once(int) {
  static const Catch::ListenerRegistrar<Catch2Listener<Base, Catch::TestCaseInfo>> registrar;
  return true;
}

/* For a unit that does not include Catch2. */
template <typename> INSTRLOWER_UNCOUNTED bool add_once(long) { return false; }

template <typename Base> INSTRLOWER_UNCOUNTED static bool add_at_end_of_unit() {
  return add_once<Base>(0);
}

__attribute__((unused)) static const bool has_catch2_listener =
    add_at_end_of_unit<Catch::TestEventListenerBase>();

} // namespace instrlower

#endif
#endif
