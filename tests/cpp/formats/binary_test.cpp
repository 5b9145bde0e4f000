#include <algorithm>
#include <cstdio>
#include <random>

#include "base/error.h"
#include "formats/pypto/tdump.h"
#include "formats/samples.h"

namespace tileprobe::samples {
namespace {

const std::string kSix = "int16 [2, 3] 1 2 3 4 5 6";
const std::string kNpy = npy("<i2", "(2, 3)", six());
const std::string kTensor = pickled_tensor(0, {2, 3}, {3, 1});
const std::string kHeader = R"({"x":{"dtype":"I16","shape":[2,3],"data_offsets":[0,12]}})";

std::string repeated(const std::string& piece, std::size_t times) {
  std::string whole;
  for (std::size_t i = 0; i < times; ++i) whole += piece;
  return whole;
}

std::string replaced(std::string text, const std::string& old, const std::string& with) {
  return text.replace(text.find(old), old.size(), with);
}

TEST(Npy, ReadsHeadersAsOtherWritersSpellThem) {
  EXPECT_EQ(outcome("a.npy", kNpy), kSix);
  EXPECT_EQ(outcome("a.npy", npy("<i2", "(2L,3L)", six())), kSix);
  EXPECT_EQ(outcome("a.npy", npy("=i2", "( 2, 3, )", six())), kSix);
  EXPECT_EQ(outcome("a.npy", replaced(kNpy, "False", "True ")), "int16 [2, 3] 1 3 5 2 4 6");
  EXPECT_EQ(outcome("a.npy", npy(">u2", "(1,)", le(0x0201, 2))), "uint16 [1] 258");
}

TEST(Npy, ChecksEverySize) {
  EXPECT_EQ(outcome("a.npy", npy("<i2", "(7,)", six())),
            "cannot read a.npy: int16 [7] needs 14 bytes but 12 are there, so the file is truncated");
  EXPECT_TRUE(says(outcome("a.npy", kNpy + kNpy), "appended"));
  EXPECT_TRUE(says(outcome("a.npy", npy("<i2", "(-6,)", six())), "negative"));
  EXPECT_TRUE(says(outcome("a.npy", npy("<i2", "(4294967296, 4294967296)", "")), "limit"));
  EXPECT_TRUE(says(outcome("a.npy", npy("<i2", "(0, 4294967296, 4294967296)", "")), "limit"));
  EXPECT_TRUE(says(outcome("a.npy", npy("<i2", "(99999999999999999999,)", "")), "damaged"));
  EXPECT_TRUE(says(outcome("a.npy", npy("<i2", "(" + repeated("1,", 33) + ")", "")), "limit of 32"));
  EXPECT_TRUE(says(outcome("a.npy", replaced(kNpy, "Y\1", "Y\4")), "version 4.0"));
}

TEST(Raw, SaysWhyASizeDoesNotFit) {
  EXPECT_EQ(outcome("a.bin", six(), {DType::i16, Shape{-1, 3}}), kSix);
  EXPECT_EQ(outcome("a.bin", "\xe1\x07", {DType::i4, Shape{3}}), "int4 [3] 1 -2 7");
  EXPECT_EQ(outcome("a.bin", six(), {DType::f32, Shape{2, 3}}),
            "cannot read a.bin: its 12 bytes are 3 fp32 elements, but the shape [2, 3] needs 6 (24 bytes)");
  EXPECT_TRUE(says(outcome("a.bin", six()), "give --dtype"));
  EXPECT_TRUE(says(outcome("a.bin", six(), {DType::f64}), "12 bytes are not a whole number of 8-byte fp64"));
  EXPECT_TRUE(says(outcome("a.bin", six(), {DType::i16, Shape{-1, 4}}), "do not divide"));
  EXPECT_TRUE(says(outcome("a.bin", six(), {DType::i16, Shape{-1, 0}}), "do not divide"));
  EXPECT_TRUE(says(outcome("a.bin", six(), {DType::i16, Shape{-1, -1}}), "only one axis"));
}

TEST(Detect, NamesAMistypedFile) {
  for (const char* path : {"a.npy", "a.bin", "a.csv", "a.pt", "a"}) {
    EXPECT_TRUE(says(outcome(path, ""), "empty"));
    EXPECT_TRUE(says(outcome(path, "\x89PNG\r\n\x1a\n" + six(), {DType::f32}), "PNG image"));
    EXPECT_TRUE(says(outcome(path, "\n<!DOCTYPE HTML><p>404", {DType::u8}), "HTML page"));
    EXPECT_TRUE(says(outcome(path, "version https://git-lfs.github.com/spec/v1\n", {DType::u8}), "git lfs pull"));
    EXPECT_TRUE(says(outcome(path, zip({{"xl/workbook.xml", ""}})), "Excel"));
  }
  EXPECT_TRUE(says(outcome("a.npy", "Access is denied.\n"), "text that begins 'Access is denied.'"));
  EXPECT_TRUE(says(outcome("a.npy", six() + six()), "name it .bin"));
  EXPECT_TRUE(says(outcome("a.txt", six()), "binary data"));
  EXPECT_TRUE(says(outcome("a.pt", "\x80\x04\x95" + six() + six()), "plain Python pickle"));
}

TEST(Detect, LeavesRawElementsThatResembleSomethingElse) {
  EXPECT_EQ(outcome("a.bin", "\x1f\x8b\x08", {DType::u8}), "uint8 [3] 31 139 8");
  EXPECT_EQ(outcome("a.bin", le(2, 8) + le(0x227b, 8), {DType::i64}), "int64 [2] 2 8827");
  EXPECT_EQ(outcome("a.bin", repeated("1\n", 8), {DType::u16}), "uint16 [8]" + repeated(" 2609", 8));
  EXPECT_EQ(outcome("a.data", "1.25\n-2.5\n3.125\n", {DType::f32}), "fp32 [3] 1.25 -2.5 3.125");
}

TEST(Detect, JudgesFilesInAFolder) {
  const auto judge = [](const std::string& name, const std::string& content) {
    const std::string path = testing::TempDir() + name;
    write_file(path, content);
    const std::pair verdict(looks_like_tensor_file(path), is_raw(path));
    std::remove(path.c_str());
    return verdict;
  };
  EXPECT_EQ(judge("formats 样本.BIN", six()), std::pair(true, true));
  EXPECT_EQ(judge("formats.bin", kNpy), std::pair(true, false));
  EXPECT_EQ(judge("formats.npy", "damaged"), std::pair(true, false));
  EXPECT_EQ(judge("formats.csv", "first,second\n1,2\n"), std::pair(true, false));
  EXPECT_EQ(judge("formats.txt", "Notes on run 2\n"), std::pair(false, false));
  EXPECT_EQ(judge("formats.o", six()), std::pair(false, true));
  EXPECT_EQ(judge("._formats.npy", kNpy), std::pair(false, false));
}

TEST(Zip, VerifiesWhatItUnpacks) {
  EXPECT_EQ(outcome("a.npz", zip({{"x.npy", kNpy}, {"y.npy", kNpy, true}})), "x: " + kSix + "; y: " + kSix);
  EXPECT_TRUE(says(outcome("a.npz", replaced(zip({{"x.npy", kNpy}}), "(2, 3)", "(3, 2)")), "'x', the checksum"));
  EXPECT_TRUE(says(outcome("a.npz", zip({{"x.npy", kNpy, true, 20}})), "compressed data are damaged"));
  EXPECT_TRUE(says(outcome("a.npz", zip({{"x.npy", kNpy, true, 2000}})), "compressed data are damaged"));
  EXPECT_TRUE(says(outcome("a.npz", zip({{"x.npy", kNpy, true, 4'000'000'000}})), "directory is damaged"));
}

TEST(Zip, RefusesABombBeforeUnpackingIt) {
  std::mt19937_64 random(1);
  std::string noise;
  while (noise.size() < 1'100'000) noise += le(random(), 8);
  const Member large{"x.npy", noise, true, 1 << 30};
  EXPECT_TRUE(says(outcome("a.npz", zip({large, large, large, large, large})), "limit of 4 GiB"));
}

TEST(Safetensors, ChecksTheHeader) {
  const auto with = [](const std::string& old, const std::string& changed) {
    return outcome("a.safetensors", safetensors(replaced(kHeader, old, changed), six()));
  };
  EXPECT_EQ(with("x", "\\u001b[2J"), "\\x1b[2J: " + kSix);
  EXPECT_TRUE(says(with("I16", "C64"), "'C64' is not supported"));
  EXPECT_TRUE(says(with("[2,3]", "[2,-3]"), "'shape' is not a list of sizes"));
  EXPECT_TRUE(says(with("[2,3]", "[2,4]"), "needs 16 bytes"));
  EXPECT_TRUE(says(with("[0,12]", "[2,14]"), "truncated"));
  EXPECT_TRUE(says(with("[0,12]", "[12,0]"), "not a start and an end"));
  EXPECT_TRUE(says(with("}}", "},\"y\"" + kHeader.substr(4)), "overlap"));
  EXPECT_TRUE(says(with("[2,3]", repeated("[", 20'000) + repeated("]", 20'000)), "not a list of sizes"));
  EXPECT_TRUE(says(with("[2,3]", repeated("[", 3'000'000)), "100000 tensors"));
}

TEST(Torch, KeepsViewsWithinTheirStorage) {
  for (const auto save : {torch_zip, torch_legacy}) {
    const auto view = [&](std::int64_t offset, const Shape& shape, const Shape& strides) {
      return outcome("a.pt", save(pickled_tensor(offset, shape, strides)));
    };
    EXPECT_EQ(view(1, {2, 2}, {1, 3}), "int16 [2, 2] 2 5 3 6");
    EXPECT_TRUE(says(view(2, {2, 2}, {1, 3}), "reaches past its storage of 6"));
    EXPECT_TRUE(says(view(6, {}, {}), "reaches past"));
    EXPECT_TRUE(says(view(INT64_MAX, {1}, {1}), "reaches past"));
    EXPECT_TRUE(says(view(0, {(1 << 24) + 1}, {std::int64_t{1} << 40}), "reaches past"));
    EXPECT_TRUE(says(view(-1, {2}, {1}), "damaged"));
    EXPECT_TRUE(says(view(3, {2}, {-1}), "damaged"));
    EXPECT_TRUE(says(view(0, {2}, {}), "damaged"));
    EXPECT_TRUE(says(view(0, {std::int64_t{1} << 39}, {0}), "repeat more than the limit"));
  }
}

TEST(Torch, ReadsWhatABigEndianHostWrote) {
  const std::string pickle = pickled_tensor(0, {2}, {1}) + ".";
  EXPECT_EQ(outcome("a.pt", zip({{"a/data.pkl", pickle}, {"a/byteorder", "big"}, {"a/data/0", six()}})),
            "int16 [2] 256 512");
  EXPECT_TRUE(says(outcome("a.pt", zip({{"a/data.pkl", pickle}})), "storage '0' is missing"));
}

TEST(Torch, BoundsWhatAPickleCanAskFor) {
  const std::string doubling = "q\1h\1\x86";  // x becomes (x, x).
  EXPECT_TRUE(says(outcome("a.pt", torch_zip("N" + repeated(doubling, 22))), "limit of 4000000 objects"));
  EXPECT_TRUE(says(outcome("a.pt", torch_zip(kTensor + repeated(doubling, 17))), "limit of 100000"));
  EXPECT_TRUE(says(outcome("a.pt", torch_zip("N" + repeated("\x85", 100'000))), "deeper than the limit"));
  EXPECT_TRUE(says(outcome("a.pt", torch_zip(std::string(4'000'000, '('))), "limit of 4000000 steps"));
  EXPECT_TRUE(says(outcome("a.pt", torch_zip("\x8e" + le(INT64_MAX, 8))), "ends early"));
  EXPECT_TRUE(says(outcome("a.pt", torch_zip("}X" + le(5000, 4) + std::string(5000, 'k') + kTensor + "s")), "name"));
  EXPECT_EQ(outcome("a.pt", torch_zip(kTensor + "r\xff\xff\xff\xff")), kSix);
}

struct Sample {
  std::string path;
  std::string content;
};

const Sample kBinarySamples[] = {
    {"a.npy", kNpy},
    {"a.npz", zip({{"x.npy", kNpy}, {"y.npy", kNpy, true}})},
    {"a.safetensors", safetensors(kHeader, six())},
    {"a.pt", torch_zip("]" + kTensor + "a")},
    {"a.pt", torch_legacy("}q\1K\7]" + kTensor + "q\2ah\2ah\1as")},
};

TEST(Damage, EveryTruncationIsRefused) {
  for (const auto& [path, content] : kBinarySamples) {
    ASSERT_NE(outcome(path, content).find(kSix), std::string::npos);
    for (std::size_t size = 1; size < content.size(); ++size) {
      EXPECT_TRUE(says(outcome(path, content.substr(0, size)), "truncated")) << size << " bytes";
    }
  }
}

TEST(Damage, EveryMutationIsReadOrRefusedInOnePrintableLine) {
  std::vector<Sample> samples(std::begin(kBinarySamples), std::end(kBinarySamples));
  samples.push_back({"a.bin", six()});
  samples.push_back({"a.csv", "\xef\xbb\xbfTitle\r\n;a;b\r\n0;\"1,5\";nan\r\n1;-2e3;1.234,5 # note\r\n"});
  samples.push_back({"a.txt", "x = tensor([[1., -2.],\n [np.float32(3), 0x1p2]], size=(2, 2))"});
  std::mt19937 random(1);
  for (const auto& [path, content] : samples) {
    for (int round = 0; round < 3000; ++round) {
      std::string mutant = content;
      for (unsigned edits = 1 + random() % 3; edits > 0; --edits) {
        const char byte = random() % 2 == 0 ? static_cast<char>(random()) : content[random() % content.size()];
        const std::size_t at = random() % mutant.size();
        mutant.replace(at, random() % 8 == 0 ? 0 : 1, random() % 8 == 0 ? 0 : 1, byte);
      }
      const std::string text = outcome(path, mutant, {round % 2 == 0 ? std::optional(DType::f16) : std::nullopt});
      ASSERT_TRUE(std::ranges::none_of(text, [](unsigned char c) { return c < ' '; })) << text;
    }
  }
}

TEST(Tdump, ReadsWhatItWritesAndRefusesDamage) {
  const std::string elements = six();
  const std::string file = formats::write_tdump({.task_id = 7,
                                                 .loops = {{"row", 5}},
                                                 .box = Tensor::over(DType::i16, {2, 3}, elements.data()),
                                                 .offsets = {4, 0},
                                                 .raw_shape = {8, 3}});
  EXPECT_EQ(file.substr(816), elements);
  EXPECT_EQ(file.substr(128, 16), le(4, 8) + le(0, 8));
  EXPECT_EQ(formats::write_tdump(formats::read_tdump({file})), file);
  for (const std::string& bad : {file.substr(0, 3), file.substr(0, 500), file + "x"})
    EXPECT_THROW(formats::read_tdump({bad}), InputError);
  // The version, the dtype, the rank, an extent and the number of loops.
  for (const std::size_t place : {0, 28, 36, 87, 232})
    EXPECT_THROW(formats::read_tdump({std::string(file).replace(place, 1, "\xF0")}), InputError) << place;
}

}  // namespace
}  // namespace tileprobe::samples
