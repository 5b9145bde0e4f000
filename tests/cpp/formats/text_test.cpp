#include "formats/samples.h"

namespace tileprobe::samples {
namespace {

std::string read(const std::string& text, const RawLayout& layout = {}) { return outcome("a.csv", text, layout); }

TEST(Text, OneTableAsPeopleSaveIt) {
  for (const char* text : {
           "1.5,-2\n3.25,4000",
           "\ufeff1.5,-2\r\n3.25,4000\r\n\x1a",
           "1.5 -2\r3.25 4e3\r",
           "  1.5 \t -2\n\n\n 3.25    4000.  \n",
           "1.5,\t-2,\n3.25,\t+4000,\n",
           "1.5, -2;\n3.25, 4000;\n",
           "1,5;-2\n3,25;4000\n",
           "1,5\t-2\n3,25\t4.000,0\n",
           "1,5 -2,0\n3,25 4000,0\n",
           "\"1,5\",\"-2\"\n\"3,25\",\"4000\"\n",
           "'1.5','-2'\n'3.25','4000'\n",
           "1.5,-2\n3.25,\"4,000\"\n",
           "sep=;\nOutput of run 3 (fp32);\n;\nleft;right\n1.5;-2\n;\n3.25;4000\n",
           "shape: (2, 2)\n1.5 -2\n3.25 4000\n",
           "# 9,9\n% 9\n// 9\n1.5,-2 # 9\n3.25,4000 // 9\n",
           ",0,1\n0,1.5,-2\n1,3.25,4000\n",
           ",a,b\nfirst,1.5,-2\nsecond,3.25,4000\n",
           "\ta\tb\n7\t1.5\t-2\n9\t3.25\t4000\n",
           "Index,a,b\n1,1.5,-2\n2,3.25,4000\n",
           "0,1\n1.5,-2.0\n3.25,4000.0\n",
           "      0     1\n0  1.50    -2\n1  3.25  4000\n",
           ",,a,b\n,,1.5,-2\n,,3.25,4000\n",
           "| a | b |\n|---|---|\n| 1.5 | -2 |\n| 3.25 | 4000 |\n",
           "１．５，−2\n3.25，\u00a04000\n",
           "\xbd\xe1\xb9\xfb\n1.5f,-0x1p+1\n3.25,4.0D+03\n",
           "```csv\n1.5,-2\n3.25,4000\n```\n",
           "[[1.5, -2], [3.25, 4000]]",
           "[1.5, -2]\n[3.25, 4000]\n",
           "((1.5, -2,), (3.25, 4000))",
           "float out[2][2] = {{1.5f, -2}, {3.25f, 4000}};",
           "torch.Size([2, 2])\nout tensor([[1.5, -2.],\n [3.25, 4000.]], device='npu:0',\n grad_fn=<AddBackward0>)",
       }) {
    EXPECT_EQ(read(text), "fp64 [2, 2] 1.5 -2 3.25 4000") << text;
  }
}

TEST(Text, Shapes) {
  EXPECT_EQ(read("1 2 3"), "int64 [3] 1 2 3");
  EXPECT_EQ(read("1\n2\n3\n"), "int64 [3] 1 2 3");
  EXPECT_EQ(read("0,1\n2,3\n"), "int64 [2, 2] 0 1 2 3");
  EXPECT_EQ(read("x,y\n0,5\n1,7\n"), "int64 [2, 2] 0 5 1 7");
  EXPECT_EQ(read("0\n0.5\n"), "fp64 [2] 0 0.5");
  EXPECT_EQ(read("0\n0.5\n", {.shape = Shape{1}}), "fp64 [1] 0.5");
  EXPECT_EQ(read("0,1\n0.5,1.5\n", {.shape = Shape{2, 2}}), "fp64 [2, 2] 0 1 0.5 1.5");
  EXPECT_EQ(read("1 2 3 4\n5 6\n", {.shape = Shape{-1, 3}}), "int64 [2, 3] 1 2 3 4 5 6");
  EXPECT_EQ(read("tensor(2.5)"), "fp64 [] 2.5");
  EXPECT_EQ(read("[[], []]"), "fp64 [2, 0]");
  EXPECT_TRUE(says(read("1 2 3", {.shape = Shape{2, 2}}), "3 numbers, which do not make the shape [2, 2]"));
}

TEST(Text, SpecialValues) {
  EXPECT_EQ(read("NaN nan(ind) 1.#QNAN Infinity -INF 1.#INF00 -∞ 1e999 1e-999 -0 .5"),
            "fp64 [11] nan nan nan inf -inf inf -inf inf 0 -0 0.5");
  EXPECT_EQ(read("True,FALSE"), "bool [2] 1 0");
}

TEST(Text, IntegersStayExact) {
  const auto first = [](const std::string& text, const RawLayout& layout = {}) {
    return *reinterpret_cast<const std::uint64_t*>(parse_tensors("a.txt", {text, {}}, layout)[0].tensor.data);
  };
  EXPECT_EQ(first("9007199254740993"), 9007199254740993U);
  EXPECT_EQ(first("18446744073709551615 1"), UINT64_MAX);
  EXPECT_EQ(first("-9223372036854775808 1"), 1ULL << 63);
  EXPECT_EQ(first("9223372036854775807 1.0", {DType::i64}), std::uint64_t{INT64_MAX});
  EXPECT_TRUE(says(read("-1\n18446744073709551615"), "line 2 has '18446744073709551615'"));
  EXPECT_TRUE(says(read("18446744073709551616"), "--dtype fp64"));
}

TEST(Text, AGivenTypeMustHoldTheValues) {
  EXPECT_EQ(read("0.1 65519 -inf", {DType::f16}), "fp16 [3] 0.0999755859375 65504 -inf");
  EXPECT_EQ(read("-128 1.27e2", {DType::i8}), "int8 [2] -128 127");
  EXPECT_EQ(read("-8 7 1", {DType::i4}), "int4 [3] -8 7 1");
  EXPECT_TRUE(says(read("1\n65520", {DType::f16}), "line 2 has '65520', which fp16 cannot hold"));
  for (const char* text : {"128", "-129", "1.5", "nan"}) EXPECT_TRUE(says(read(text, {DType::i8}), "cannot hold"));
  EXPECT_TRUE(says(read("-1", {DType::u8}), "cannot hold"));
  EXPECT_TRUE(says(read("2", {DType::boolean}), "cannot hold"));
}

TEST(Text, ACommaIsADecimalMarkOnlyOnEvidence) {
  EXPECT_EQ(read("1,05\n2,5\n"), "fp64 [2] 1.05 2.5");
  EXPECT_EQ(read("-0,5\n2\n"), "fp64 [2] -0.5 2");
  EXPECT_EQ(read("1,25\n2,5\n", {.shape = Shape{2}}), "fp64 [2] 1.25 2.5");
  EXPECT_EQ(read("1,25\n2,5\n", {.shape = Shape{-1, 2}}), "int64 [2, 2] 1 25 2 5");
  EXPECT_EQ(read("a,b\n1,25\n2,5\n"), "int64 [2, 2] 1 25 2 5");
  EXPECT_EQ(read("1,234;0,5"), "fp64 [2] 1.234 0.5");
  EXPECT_EQ(read("1,234;1,234,567"), "int64 [2] 1234 1234567");
  EXPECT_TRUE(says(read("2,5\n1,25\n"), "line 2 has '1,25', which may be one number or two"));
  EXPECT_TRUE(says(read("7;1,234\n8;2,500\n"), "line 1 has '1,234', whose comma may mark"));
  EXPECT_TRUE(says(read("0,5;1.234\n"), "'1.234'"));
}

TEST(Text, NothingIsSkippedOrGuessed) {
  for (const auto& [text, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {"1,2,3\n\n4,5\n6,7,8\n", "line 3 has 2 cells where the table has 3"},
           {"1 2 3\n4 5\n", "give --shape"},
           {"1.0,,3\n4,5,6\n", "line 1 has an empty cell"},
           {",2.5,3\n4,5,6\n", "line 1 has an empty cell"},
           {",a,b\n0,1.5,\n1,2.5,3\n", "line 2 has 2 cells"},
           {"1.0,abc,3\n4,5,6\n", "line 1 has 'abc'"},
           {"1.0,x,y\n4,5,z\n1,2,3\n", "line 2 has 'z'"},
           {"a,b,c\n1.5,2,\n3.5,4,\n", "line 2 has an empty cell"},
           {"a,b,c\n,1.5,2\n,3.5,4\n", "line 2 has an empty cell"},
           {"1.5\t1 234.5\n2.5\t2 500.0\n", "line 1 has '1 234.5'"},
           {"1.O\n2.0\n", "line 1 has '1.O'"},
           {"N/A\n2.0\n", "line 1 has 'N/A'"},
           {"1.0\n#DIV/0!\n2.0\n", "line 2 has '#DIV/0!'"},
           {"1.0\n2.0\nTotal\n", "line 3 has 'Total'"},
           {"1.0\n--2\n", "line 2 has '--2'"},
           {"1.0\n\x1b[2J\n", "line 2 has '\\x1b[2J'"},
           {"0x3c00", "no line is a row of numbers; line 1 is '0x3c00'"},
           {"# only this\n", "only blank lines and comments"},
           {"[[1, 2],\n [3]]", "line 2 has an item of shape [1] after items of shape [2]"},
           {"[[1, 2],\n [3, 4", "line 2 is never closed"},
           {"[1, 2]]", "matches no opening bracket"},
           {"[1,, 2]", "empty cell"},
           {"[1, ..., 2]", "'...'"},
           {"[None, 1]\n[2, 3]", "line 1 has 'None'"},
           {"1 2\n[3 4]", "line 2 has '[3'"},
       }) {
    EXPECT_TRUE(says(read(text), cause)) << text;
  }
  EXPECT_TRUE(says(read(std::string(100'000, '[') + "1"), "limit of 32"));
}

}  // namespace
}  // namespace tileprobe::samples
