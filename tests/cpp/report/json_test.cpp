#include "report/json.h"

#include <gtest/gtest.h>

#include <limits>

#include "report/text.h"

namespace tileprobe {
namespace {

// Python cannot make these reports, as it reaches the core through JSON.
TEST(Report, BytesThatAreNotUtf8AreReplaced) {
  const Report report{.summary = "cut \xE4\xB8",
                      .findings = {{.location = Location{"/\xFF.cpp", 1}, .evidence = {{"\xC0\x80", "\xED\xA0\x80"}}}}};
  const Report read = report_from_json(to_json(report));
  EXPECT_EQ(read.summary, "cut \uFFFD");
  EXPECT_EQ(read.findings.at(0).location->file, "/\uFFFD.cpp");
  EXPECT_NE(to_text(report).find("/\uFFFD.cpp:1"), std::string::npos);
}

TEST(Report, EvidenceThatIsNotFiniteIsAString) {
  const Report report{.findings = {{.evidence = {{"value", -std::numeric_limits<double>::infinity()}}}}};
  EXPECT_NE(to_json(report).find(R"("value": "-inf")"), std::string::npos);
}

}  // namespace
}  // namespace tileprobe
