// Fixtures and cases, and the loop that runs them.
#pragma once

#include <fnmatch.h>

#include <vector>

#include "tileprobe/gtest/checks.h"

namespace testing {

using Message = tileprobe::gtest::Message;

class Test {
 public:
  virtual ~Test() = default;

  static void SetUpTestCase() {}
  static void TearDownTestCase() {}
  static void SetUpTestSuite() {}
  static void TearDownTestSuite() {}
  static bool HasFailure() { return tileprobe::gtest::outcome.failures > 0; }
  static bool HasFatalFailure() { return tileprobe::gtest::outcome.is_fatal; }

  void tileprobe_run() {
    SetUp();
    if (!HasFatalFailure() && !tileprobe::gtest::outcome.is_skipped) TestBody();
    TearDown();
  }

 protected:
  virtual void SetUp() {}
  virtual void TearDown() {}
  virtual void TestBody() = 0;
};

class Environment {
 public:
  virtual ~Environment() = default;
  virtual void SetUp() {}
  virtual void TearDown() {}
};

}  // namespace testing

namespace tileprobe::gtest {

struct Case {
  Case(const char* suite, const char* name, testing::Test* (*make)(), void (*around_suite)(bool is_start))
      : suite(suite), name(name), make(make), around_suite(around_suite) {
    *end = this;
    end = &next;
  }

  static inline Case* first = nullptr;
  static inline Case** end = &first;
  const char* suite;
  const char* name;
  testing::Test* (*make)();
  void (*around_suite)(bool is_start);
  Case* next = nullptr;
  bool has_run = false;
};

/// One value for the cases of a suite that takes a parameter.
struct Instance {
  static inline Instance* first = nullptr;
  static inline Instance** end = &first;
  static inline const void* current = nullptr;
  const char* suite;
  const char* prefix;
  const void* value;
  Instance* next = nullptr;
};

inline std::string filter = "*";
inline std::vector<testing::Environment*> environments;

inline bool matches_any(const std::string& patterns, const std::string& name) {
  for (size_t start = 0, end = 0; start < patterns.size(); start = end + 1) {
    end = patterns.find(':', start) == patterns.npos ? patterns.size() : patterns.find(':', start);
    if (fnmatch(patterns.substr(start, end - start).c_str(), name.c_str(), 0) == 0) return true;
  }
  return false;
}

inline bool is_chosen(const std::string& name) {
  const size_t minus = filter.find('-');
  return (minus == 0 || matches_any(filter.substr(0, minus), name)) &&
         (minus == filter.npos || !matches_any(filter.substr(minus + 1), name)) &&
         !matches_any("DISABLED_*:*.DISABLED_*", name);
}

class Runner {
 public:
  int run_all() {
    for (testing::Environment* environment : environments) environment->SetUp();
    for (Case* leader = Case::first; leader != nullptr; leader = leader->next) run_suite(leader);
    for (size_t index = environments.size(); index-- > 0;) environments[index]->TearDown();
    printf("[==========] %d ran, %d failed\n", ran_, failed_);
    return failed_ + outcome.failures > 0 ? 1 : 0;
  }

 private:
  void run_suite(Case* leader) {
    is_set_up_ = false;
    for (Case* each = leader; each != nullptr; each = each->next) {
      if (each->has_run || strcmp(each->suite, leader->suite) != 0) continue;
      each->has_run = true;
      const std::string name = std::string(each->suite) + "." + each->name;
      int number = 0;
      for (const Instance* instance = Instance::first; instance != nullptr; instance = instance->next) {
        if (strcmp(instance->suite, each->suite) != 0) continue;
        Instance::current = instance->value;
        run_case(*each, instance->prefix + ("/" + name) + "/" + op::Digits(number++).text);
      }
      if (number == 0) run_case(*each, name);
    }
    if (is_set_up_) leader->around_suite(false);
  }

  void run_case(const Case& each, const std::string& name) {
    if (!is_chosen(name)) return;
    if (!is_set_up_) each.around_suite(true);
    is_set_up_ = true;
    printf("[ RUN      ] %s\n", name.c_str());
    tileprobe_begin_case();
    op::request("case", name.c_str());
    testing::Test* test = each.make();
    test->tileprobe_run();
    Series::hand_over();
    delete test;
    const char* result = outcome.failures > 0 ? "  FAILED  " : outcome.is_skipped ? "  SKIPPED " : "       OK ";
    printf("[%s] %s\n", result, name.c_str());
    ++ran_;
    failed_ += outcome.failures > 0 ? 1 : 0;
    outcome = {};
  }

  bool is_set_up_ = false;
  int ran_ = 0;
  int failed_ = 0;
};

template <typename Visit>
struct Generator {
  Visit visit;
};

template <typename Visit>
Generator(Visit) -> Generator<Visit>;

template <typename Fixture, typename Visit, typename... Namer>
bool instantiate(const char* prefix, const char* suite, Generator<Visit> values, Namer...) {
  values.visit([&](const auto& value) {
    *Instance::end = new Instance{suite, prefix, new typename Fixture::ParamType(value)};
    Instance::end = &(*Instance::end)->next;
  });
  return true;
}

}  // namespace tileprobe::gtest

namespace testing {

template <typename T>
struct WithParamInterface {
  using ParamType = T;
  static const T& GetParam() { return *static_cast<const T*>(tileprobe::gtest::Instance::current); }
};

template <typename T>
class TestWithParam : public Test, public WithParamInterface<T> {};

template <typename T>
struct TestParamInfo {
  T param;
  size_t index;
};

template <typename... T>
auto Values(T... values) {
  return tileprobe::gtest::Generator{[=](auto take) { (take(values), ...); }};
}

/// What it is given outlives the statement that registers the values.
template <typename Container>
auto ValuesIn(const Container& values) {
  return tileprobe::gtest::Generator{[&](auto take) {
    for (const auto& value : values) take(value);
  }};
}

inline auto Bool() { return Values(false, true); }

inline Environment* AddGlobalTestEnvironment(Environment* environment) {
  tileprobe::gtest::environments.push_back(environment);
  return environment;
}

inline void InitGoogleTest(int* count = nullptr, char** arguments = nullptr) {
  constexpr char kOption[] = "--gtest_filter=";
  for (int index = 1; count != nullptr && index < *count; ++index) {
    if (strncmp(arguments[index], kOption, sizeof kOption - 1) == 0)
      tileprobe::gtest::filter = arguments[index] + sizeof kOption - 1;
  }
}

}  // namespace testing

inline int RUN_ALL_TESTS() { return tileprobe::gtest::Runner().run_all(); }

#define TILEPROBE_CASE(Fixture, suite, name, Class)                                                                \
  struct Class : Fixture {                                                                                         \
    void TestBody() override;                                                                                      \
    static void tileprobe_around_suite(bool is_start) {                                                            \
      is_start ? (SetUpTestCase(), SetUpTestSuite()) : (TearDownTestSuite(), TearDownTestCase());                  \
    }                                                                                                              \
    static ::testing::Test* tileprobe_make() { return new Class; }                                                 \
  };                                                                                                               \
  static ::tileprobe::gtest::Case Class##_case(suite, name, Class::tileprobe_make, Class::tileprobe_around_suite); \
  void Class::TestBody()

#define TEST(suite, name) TILEPROBE_CASE(::testing::Test, #suite, #name, suite##_##name##_Test)
#define TEST_F(suite, name) TILEPROBE_CASE(suite, #suite, #name, suite##_##name##_Test)
#define TEST_P TEST_F
#define INSTANTIATE_TEST_SUITE_P(prefix, suite, ...) \
  static const bool prefix##_##suite##_values = ::tileprobe::gtest::instantiate<suite>(#prefix, #suite, __VA_ARGS__)
#define INSTANTIATE_TEST_CASE_P INSTANTIATE_TEST_SUITE_P
