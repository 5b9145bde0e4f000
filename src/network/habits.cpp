#include "network/habits.h"

#include <algorithm>
#include <string_view>

#include "network/operators.h"

namespace tileprobe::network {

Habit habit_of(const std::string& type) {
  // The first row with one of the type's words, or with two neighbours joined, decides.
  constexpr std::pair<Habit, std::string_view> kHabits[] = {
      {Habit::uninitialised, " empty "},
      {Habit::random,
       " dropout droppath rand randn randint randperm random bernoulli multinomial normal uniform gumbel "},
      {Habit::collective,
       " hcom hccl allreduce allgather reducescatter alltoall toall recv irecv parallellinear parallelembedding "},
      {Habit::stepwise,
       " topk sort argsort argmax argmin round floor ceil trunc sign fmod remainder quant quantize moe router routing"
       " nonzero unique nms "},
      {Habit::exponential, " softmax exp expm logsumexp crossentropy "},
      {Habit::periodic, " sin cos "},
      {Habit::pole, " div truediv rtruediv itruediv reciprocal rsqrt sqrt log tan pow inverse solve "},
      {Habit::unknown, " attention attn block mlp encoder decoder "},
      {Habit::additive, " add iadd radd sub isub rsub sum mean avg cumsum dot loss "},
      {Habit::steady,
       " linear dense matmul mm bmm addmm gemm conv norm gelu relu silu swish swiglu sigmoid tanh mul imul rmul "
       "embedding"
       " gather cast transdata transpose permute reshape view concat cat pool "},
  };
  std::vector<std::string> words = words_of(type);
  for (std::size_t i = 1, count = words.size(); i < count; ++i) words.push_back(words[i - 1] + words[i]);
  for (const auto& row : kHabits) {
    const auto is_listed = [&](const std::string& word) {
      return row.second.find(' ' + word + ' ') != row.second.npos;
    };
    if (std::ranges::any_of(words, is_listed)) return row.first;
  }
  return Habit::unknown;
}

}  // namespace tileprobe::network
