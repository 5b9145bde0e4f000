// Random numbers from Philox 4x32-10 (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3", 2011). A number
// depends only on the key, the stream and its own index.

#include <algorithm>
#include <array>

#include "base/error.h"
#include "ir/operations/families.h"
#include "ir/run/step.h"
#include "numeric/cast.h"

namespace tileprobe::ir {
namespace draws {
namespace {

using Words = std::array<std::uint32_t, 4>;

constexpr int kWordBits = 32;

std::uint32_t low(std::uint64_t pair) { return static_cast<std::uint32_t>(pair); }
std::uint32_t high(std::uint64_t pair) { return low(pair >> kWordBits); }

Words philox(std::uint64_t key, std::uint64_t stream, std::uint64_t block) {
  constexpr int kRounds = 10;
  constexpr std::array<std::uint64_t, 2> kMultipliers{0xD2511F53, 0xCD9E8D57};
  constexpr std::array<std::uint32_t, 2> kKeySteps{0x9E3779B9, 0xBB67AE85};

  Words words{low(block), high(block), low(stream), high(stream)};
  std::array round_key{low(key), high(key)};
  for (int round = 0; round < kRounds; ++round) {
    const std::uint64_t first = kMultipliers[0] * words[0];
    const std::uint64_t second = kMultipliers[1] * words[2];
    words = {high(second) ^ words[1] ^ round_key[0], low(second), high(first) ^ words[3] ^ round_key[1], low(first)};
    round_key = {round_key[0] + kKeySteps[0], round_key[1] + kKeySteps[1]};
  }
  return words;
}

/// uniform {dtype, shape, key, stream, bits}: the low `bits` of each word as a fraction in [0, 1). They are not taken
/// from the type, so that a widened graph draws the same numbers. The indices count from "first".
Types infer_uniform(const Signature& signature) {
  const Attributes& attributes = signature.attributes;
  const Type type{.dtype = attributes.dtype("dtype"), .shape = attributes.integers("shape")};
  if (!is_float(type.dtype) || bits(type.dtype) < 16) refuse("it cannot make {}", name(type.dtype));
  if (const std::int64_t kept = attributes.integer("bits"); kept < 1 || kept > kWordBits) {
    refuse("it keeps 1 to {} bits of a word, not {}", kWordBits, kept);
  }
  count_of(type.shape);
  std::ignore = attributes.expr("key");
  std::ignore = attributes.expr("stream");
  if (attributes.has("first")) std::ignore = attributes.integer("first");
  return {type};
}

void run_uniform(Step& step) {
  const auto key = static_cast<std::uint64_t>(step.integer("key"));
  const auto stream = static_cast<std::uint64_t>(step.integer("stream"));
  const std::uint64_t levels = std::uint64_t{1} << step.integer("bits");
  const Tensor result = step.output(step.result_type().shape);
  const auto count = static_cast<std::size_t>(result.count());

  constexpr std::size_t kWords = std::tuple_size_v<Words>;
  constexpr std::size_t kBatch = 256 * kWords;
  const auto origin = static_cast<std::uint64_t>(step.attributes().has("first") ? step.integer("first") : 0);
  const std::size_t skipped = origin % kWords;
  std::array<double, kBatch + kWords> batch{};
  for (std::size_t first = 0; first < count; first += kBatch) {
    const std::size_t length = std::min(kBatch, count - first);
    for (std::size_t i = 0; i < skipped + length; i += kWords) {
      std::ranges::transform(philox(key, stream, (origin + first + i) / kWords), &batch[i], [&](std::uint32_t word) {
        return static_cast<double>(word & (levels - 1)) / static_cast<double>(levels);
      });
    }
    cast(result.dtype, mutable_data(result) + bytes_of(result.dtype, first), DType::f64, &batch[skipped], length);
  }
}

constexpr Operation kRows[] = {{"uniform", 0, 0, infer_uniform, run_uniform}};

}  // namespace
}  // namespace draws

Operations random_operations() { return draws::kRows; }

}  // namespace tileprobe::ir
