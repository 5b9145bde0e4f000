// The assertions.
#pragma once

#include <stdio.h>
#include <string.h>

#include <sstream>
#include <string>
#include <type_traits>

#include "tileprobe/half.h"
#include "tileprobe/operator/service.h"

namespace tileprobe::gtest {

struct Outcome {
  int failures = 0;
  bool is_fatal = false;
  bool is_skipped = false;
};

inline Outcome outcome;  ///< Of the case that runs.

template <typename T>
auto print(std::ostream& out, const T& value, int) -> decltype(out << value, void()) {
  if constexpr (std::is_pointer_v<T>) {
    out << (const void*)value;
  } else if constexpr (std::is_arithmetic_v<T>) {
    out << +value;
  } else {
    out << value;
  }
}

template <typename T>
void print(std::ostream& out, const T&, ...) {
  out << "an object";
}

/// NumPy's name for a type of number, or null.
template <typename T>
constexpr const char* dtype_name() {
  constexpr const char* kIntegers[2][4] = {{"uint8", "uint16", "uint32", "uint64"},
                                           {"int8", "int16", "int32", "int64"}};
  if constexpr (std::is_same_v<T, half>) return "float16";
  if constexpr (std::is_same_v<T, bfloat16_t>) return "bfloat16";
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == sizeof(float) ? "float32" : "float64";
  if constexpr (std::is_integral_v<T> && sizeof(T) <= 8)
    return kIntegers[std::is_signed_v<T>][__builtin_ctz(sizeof(T))];
  return nullptr;
}

/// The numbers that one assertion has compared in this case. A loop over elements makes them two arrays.
struct Series {
  static inline Series* first = nullptr;

  static Series& at(const char* file, int line, const char* dtype) {
    Series** place = &first;
    while (*place != nullptr && ((*place)->line != line || (*place)->file != file)) place = &(*place)->next;
    if (*place == nullptr) *place = new Series{file, line, dtype};
    return **place;
  }

  static void hand_over() {
    while (Series* series = first) {
      first = series->next;
      using op::Digits;
      if (series->failed) {
        op::request("compared", series->file, Digits(series->line).text, series->dtype,
                    Digits(series->rows.data()).text, Digits(series->rows.size()).text);
      }
      delete series;
    }
  }

  const char* file;
  int line;
  const char* dtype;
  std::string rows{};  ///< Three doubles each: both sides, and the difference that is allowed.
  bool failed = false;
  Series* next = nullptr;
};

/// An assertion at its place. Each test gives its verdict, and leaves the values for a failure's message.
struct Check {
  static inline std::string values;

  template <typename A, typename B>
  bool settle(bool holds, const A& a, const B& b) const {
    if (holds) return true;
    std::ostringstream text;
    print(text << ", with ", a, 0);
    print(text << " and ", b, 0);
    values = text.str();
    return false;
  }

  template <typename A, typename B>
  bool close(bool holds, const A& a, const B& b, double allowed) const {
    if constexpr (dtype_name<A>() != nullptr && dtype_name<B>() != nullptr) {
      Series& series = Series::at(file, line, sizeof(A) <= sizeof(B) ? dtype_name<A>() : dtype_name<B>());
      const double row[] = {static_cast<double>(a), static_cast<double>(b), allowed};
      series.rows.append(reinterpret_cast<const char*>(row), sizeof row);
      series.failed |= !holds;
    }
    return settle(holds, a, b);
  }

  template <typename A, typename B>
  bool near(const A& a, const B& b, double allowed) const {
    return close(__builtin_fabs(static_cast<double>(a) - static_cast<double>(b)) <= allowed, a, b, allowed);
  }

  template <typename T>
  bool within_4_ulps(T a, T b) const {
    const double unit = __builtin_ldexp(1, __builtin_ilogb(b == 0 ? __DBL_MIN__ : b) - (sizeof(T) == 4 ? 23 : 52));
    return close(a == b || (__builtin_isfinite(b) && __builtin_fabs(double{a} - b) <= 4 * unit), a, b, 4 * unit);
  }

  bool same_text(const char* a, const char* b) const { return a && b ? strcmp(a, b) == 0 : a == b; }

  template <typename A, typename B>
  bool equal(const A& a, const B& b) const {
    if constexpr (std::is_pointer_v<A> && std::is_integral_v<B>) {  // NULL
      return settle(a == nullptr, a, b);
    } else {
      return close(a == b, a, b, 0);
    }
  }

#define TILEPROBE_RELATION(name, relation)  \
  template <typename A, typename B>         \
  bool name(const A& a, const B& b) const { \
    return settle(a relation b, a, b);      \
  }
  TILEPROBE_RELATION(unequal, !=)
  TILEPROBE_RELATION(less, <)
  TILEPROBE_RELATION(at_most, <=)
  TILEPROBE_RELATION(greater, >)
  TILEPROBE_RELATION(at_least, >=)
#undef TILEPROBE_RELATION

  const char* file;
  int line;
};

struct Message {
  template <typename T>
  Message& operator<<(const T& value) {
    text << value;
    return *this;
  }
  Message& operator<<(std::ostream& (*)(std::ostream&)) { return *this; }

  std::ostringstream text;
};

/// Assigning the message comes last in its statement, and gives nothing, so that a fatal failure can `return` it.
struct Failure {
  void operator=(const Message& message) const {
    constexpr int kMostShown = 5;
    outcome.is_fatal |= is_fatal;
    const std::string extra = message.text.str();
    const std::string text = what + (" failed" + Check::values) + (extra.empty() ? "" : ": " + extra);
    Check::values.clear();
    if (++outcome.failures > kMostShown) return;
    printf("%s:%d: %s\n", file, line, text.c_str());
    op::request("failed", file, op::Digits(line).text, text.c_str());
  }

  const char* file;
  int line;
  const char* what;
  bool is_fatal;
};

struct Skip {
  void operator=(const Message&) const { outcome.is_skipped = true; }
};

template <typename Exception, typename Statement>
bool throws(Statement statement) {
  try {
    statement();
  } catch (const Exception&) {
    return true;
  } catch (...) {
  }
  return false;
}

template <typename Statement>
bool completes(Statement statement) {
  try {
    statement();
    return true;
  } catch (...) {
    return false;
  }
}

}  // namespace tileprobe::gtest

// clang-format off
#define TILEPROBE_GTEST_EXPECT(what) ::tileprobe::gtest::Failure{__FILE__, __LINE__, what, false} = ::tileprobe::gtest::Message()
#define TILEPROBE_GTEST_ASSERT(what) return ::tileprobe::gtest::Failure{__FILE__, __LINE__, what, true} = ::tileprobe::gtest::Message()
// The switch keeps a following `else` from pairing with this `if`.
#define TILEPROBE_HOLDS(kind, name, text, ...) \
  switch (0) default: if (__VA_ARGS__) {} else TILEPROBE_GTEST_##kind(#kind "_" name "(" text ")")
#define TILEPROBE_TEST(kind, name, test, ...) \
  TILEPROBE_HOLDS(kind, name, #__VA_ARGS__, ::tileprobe::gtest::Check{__FILE__, __LINE__}.test(__VA_ARGS__))

#define ADD_FAILURE() TILEPROBE_GTEST_EXPECT("the test")
#define FAIL() TILEPROBE_GTEST_ASSERT("the test")
#define SUCCEED() ::tileprobe::gtest::Message()
#define GTEST_SKIP() return ::tileprobe::gtest::Skip() = ::tileprobe::gtest::Message()
#define SCOPED_TRACE(...) ((void)0)

#define EXPECT_EQ(...) TILEPROBE_TEST(EXPECT, "EQ", equal, __VA_ARGS__)
#define EXPECT_NE(...) TILEPROBE_TEST(EXPECT, "NE", unequal, __VA_ARGS__)
#define EXPECT_LT(...) TILEPROBE_TEST(EXPECT, "LT", less, __VA_ARGS__)
#define EXPECT_LE(...) TILEPROBE_TEST(EXPECT, "LE", at_most, __VA_ARGS__)
#define EXPECT_GT(...) TILEPROBE_TEST(EXPECT, "GT", greater, __VA_ARGS__)
#define EXPECT_GE(...) TILEPROBE_TEST(EXPECT, "GE", at_least, __VA_ARGS__)
#define EXPECT_NEAR(...) TILEPROBE_TEST(EXPECT, "NEAR", near, __VA_ARGS__)
#define EXPECT_FLOAT_EQ(...) TILEPROBE_TEST(EXPECT, "FLOAT_EQ", within_4_ulps<float>, __VA_ARGS__)
#define EXPECT_DOUBLE_EQ(...) TILEPROBE_TEST(EXPECT, "DOUBLE_EQ", within_4_ulps<double>, __VA_ARGS__)
#define EXPECT_STREQ(...) TILEPROBE_TEST(EXPECT, "STREQ", same_text, __VA_ARGS__)
#define EXPECT_TRUE(...) TILEPROBE_HOLDS(EXPECT, "TRUE", #__VA_ARGS__, (__VA_ARGS__))
#define EXPECT_FALSE(...) TILEPROBE_HOLDS(EXPECT, "FALSE", #__VA_ARGS__, !(__VA_ARGS__))
#define EXPECT_THROW(code, E) TILEPROBE_HOLDS(EXPECT, "THROW", #code, ::tileprobe::gtest::throws<E>([&] { code; }))
#define EXPECT_NO_THROW(code) TILEPROBE_HOLDS(EXPECT, "NO_THROW", #code, ::tileprobe::gtest::completes([&] { code; }))
#define EXPECT_NO_FATAL_FAILURE(code) \
  TILEPROBE_HOLDS(EXPECT, "NO_FATAL_FAILURE", #code, [&] { code; }(), !::tileprobe::gtest::outcome.is_fatal)

#define ASSERT_EQ(...) TILEPROBE_TEST(ASSERT, "EQ", equal, __VA_ARGS__)
#define ASSERT_NE(...) TILEPROBE_TEST(ASSERT, "NE", unequal, __VA_ARGS__)
#define ASSERT_LT(...) TILEPROBE_TEST(ASSERT, "LT", less, __VA_ARGS__)
#define ASSERT_LE(...) TILEPROBE_TEST(ASSERT, "LE", at_most, __VA_ARGS__)
#define ASSERT_GT(...) TILEPROBE_TEST(ASSERT, "GT", greater, __VA_ARGS__)
#define ASSERT_GE(...) TILEPROBE_TEST(ASSERT, "GE", at_least, __VA_ARGS__)
#define ASSERT_NEAR(...) TILEPROBE_TEST(ASSERT, "NEAR", near, __VA_ARGS__)
#define ASSERT_FLOAT_EQ(...) TILEPROBE_TEST(ASSERT, "FLOAT_EQ", within_4_ulps<float>, __VA_ARGS__)
#define ASSERT_DOUBLE_EQ(...) TILEPROBE_TEST(ASSERT, "DOUBLE_EQ", within_4_ulps<double>, __VA_ARGS__)
#define ASSERT_STREQ(...) TILEPROBE_TEST(ASSERT, "STREQ", same_text, __VA_ARGS__)
#define ASSERT_TRUE(...) TILEPROBE_HOLDS(ASSERT, "TRUE", #__VA_ARGS__, (__VA_ARGS__))
#define ASSERT_FALSE(...) TILEPROBE_HOLDS(ASSERT, "FALSE", #__VA_ARGS__, !(__VA_ARGS__))
#define ASSERT_THROW(code, E) TILEPROBE_HOLDS(ASSERT, "THROW", #code, ::tileprobe::gtest::throws<E>([&] { code; }))
#define ASSERT_NO_THROW(code) TILEPROBE_HOLDS(ASSERT, "NO_THROW", #code, ::tileprobe::gtest::completes([&] { code; }))
#define ASSERT_NO_FATAL_FAILURE(code) \
  TILEPROBE_HOLDS(ASSERT, "NO_FATAL_FAILURE", #code, [&] { code; }(), !::tileprobe::gtest::outcome.is_fatal)
// clang-format on
