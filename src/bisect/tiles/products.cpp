#include "bisect/tiles/products.h"

#include <cstring>

#include "base/address.h"

namespace tileprobe::bisect {
namespace {

constexpr std::size_t kMostKnownBytes = std::size_t{1} << 29;
// A chain keeps its operands until it is multiplied.
constexpr std::size_t kMostPendingBytes = std::size_t{1} << 26;
constexpr int kLongestChain = 512;
constexpr std::int64_t kLeastMultiplications = 1 << 14;

/// Two lanes of multiply and fold, as in wyhash.
class Mixer {
 public:
  void add(std::uint64_t first, std::uint64_t second) {
    lanes_ = {folded(first ^ kOdd[0], second ^ lanes_[0]) + lanes_[1], folded(second ^ kOdd[1], first ^ lanes_[1])};
  }

  void add(const Shape& numbers) {
    for (const std::int64_t number : numbers) add(static_cast<std::uint64_t>(number), numbers.size());
  }

  void add(const std::byte* bytes, std::size_t size) {
    std::uint64_t words[2] = {};
    for (; size >= sizeof words; bytes += sizeof words, size -= sizeof words) {
      std::memcpy(words, bytes, sizeof words);
      add(words[0], words[1]);
    }
    if (size == 0) return;
    std::memcpy(words, bytes, size);
    add(words[0], words[1]);
  }

  [[nodiscard]] Fingerprint result() const { return lanes_; }

 private:
  static constexpr std::uint64_t kOdd[] = {0xA076'1D64'78BD'642F, 0xE703'7ED1'A0B4'28DB};

  static std::uint64_t folded(std::uint64_t a, std::uint64_t b) {
    const __uint128_t product = static_cast<__uint128_t>(a) * b;
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
  }

  Fingerprint lanes_{0x8EBC'6AF0'9C88'C6E3, 0x5899'65CC'7537'4CC3};
};

std::size_t size_of(const Tensor& tensor) { return bytes_of(tensor.dtype, tensor.count()); }

}  // namespace

Fingerprint KnownProducts::fingerprint_of(const Tensor& tensor) const {
  const bool is_input = std::ranges::any_of(inputs_, [&](const Tensor& input) {
    return static_cast<std::uint64_t>(address_of(tensor.data) - address_of(input.data)) < size_of(input);
  });
  Mixer mixer;
  mixer.add(static_cast<std::uint64_t>(tensor.dtype), is_input ? address_of(tensor.data) : 0);
  mixer.add(tensor.shape);
  if (is_input) {
    mixer.add(tensor.strides);
    return mixer.result();
  }
  const Tensor source = tensor.strides.back() == 1 ? tensor : packed(tensor);
  const std::int64_t length = source.shape.back(), width = bits(source.dtype) / 8;
  const bool is_matrix = source.shape.size() == 2;
  for (std::int64_t row = 0, count = source.count(); row * length < count; ++row) {
    const std::int64_t offset = is_matrix ? row * source.strides.front() : source.offset_of(row * length);
    mixer.add(source.data + offset * width, length * width);
  }
  return mixer.result();
}

std::optional<Tensor> KnownProducts::find(const Fingerprint& key) {
  const std::lock_guard lock(mutex_);
  const auto found = results_.find(key);
  return found == results_.end() ? std::nullopt : std::optional(found->second);
}

void KnownProducts::keep(const Fingerprint& key, const Tensor& result) {
  const std::lock_guard lock(mutex_);
  if (kept_bytes_ < kMostKnownBytes && results_.try_emplace(key, result).second) kept_bytes_ += size_of(result);
}

/// The owner of a tensor that stands for a product. It is that tensor's deleter, by which it is recognised.
struct LazyProducts::Pending {
  const ir::Node* node = nullptr;
  std::vector<ir::Held> operands;
  Fingerprint key{};
  int length = 1;
  std::size_t bytes = 0;
  std::optional<Tensor> result;

  void operator()(const void* /*nothing*/) const {}
  static Pending* of(const Tensor& data) { return std::get_deleter<Pending>(data.owner); }
};

LazyProducts::LazyProducts(KnownProducts& known, ir::State& state)
    : known_(known), state_(state), scratch_(state.graph, state.usage, state.options), lent_(state) {}

bool LazyProducts::takes_over(const ir::Node& node) {
  if (node.is("matmul") && is_worth_putting_off(node)) {
    put_off(node);
    return true;
  }
  if (!only_hands_on(node)) {
    for (const ir::Value operand : node.operands) settle(operand);
  }
  return lent_.takes_over(node);
}

Fingerprint LazyProducts::fingerprint_of(const Tensor& tensor) {
  std::optional<Fingerprint>* note = lent_.note_on(tensor);
  if (note == nullptr) return known_.fingerprint_of(tensor);
  if (!*note) *note = known_.fingerprint_of(tensor);
  return **note;
}

bool LazyProducts::is_worth_putting_off(const ir::Node& node) {
  const auto is_whole = [&](ir::Value operand) {
    const ir::Held& held = state_.read(operand);
    return held.valid == held.shape && !held.shape.empty() && !state_.usage.is_aliased[operand];
  };
  const std::int64_t depth = state_.graph.type(node.operands[0]).shape.end()[node.attributes.flag("a_trans") ? -2 : -1];
  return !node.attributes.has("split_k") && !node.attributes.has("tf32") &&
         count_of(state_.graph.type(node.results[0]).shape) * depth >= kLeastMultiplications &&
         std::ranges::all_of(node.operands, is_whole);
}

bool LazyProducts::only_hands_on(const ir::Node& node) const {
  if (node.is("move"))
    return state_.argument_of(node.operands[0]) == nullptr && !state_.usage.is_aliased[node.operands[0]];
  return node.operands.empty() || node.is("bind") || node.is("clone") || node.is("valid_size") || node.is("occupy") ||
         node.is("inspect");
}

void LazyProducts::put_off(const ir::Node& node) {
  const ir::Type& type = state_.graph.type(node.results[0]);
  Pending pending{.node = &node};
  Mixer mixer;
  mixer.add(static_cast<std::uint64_t>(type.dtype), node.operands.size());
  mixer.add(node.attributes.flag("a_trans") ? 1 : 0, node.attributes.flag("b_trans") ? 1 : 0);
  for (std::size_t i = 0; i < node.operands.size(); ++i) {
    const ir::Value operand = node.operands[i];
    const Pending* earlier = Pending::of(state_.read(operand).data);
    if (earlier != nullptr && (i < 2 || earlier->length >= kLongestChain || earlier->bytes >= kMostPendingBytes)) {
      settle(operand);
      earlier = nullptr;
    }
    ir::Held& held = pending.operands.emplace_back(state_.read(operand));
    // An argument is written where it lies, whoever else holds it.
    if (state_.cell_of(operand)->awaits_copy ||
        (state_.argument_of(operand) != nullptr && state_.is_ever_written(operand)))
      held.data = held.data.clone();
    const Fingerprint part = earlier != nullptr ? earlier->key : fingerprint_of(held.data);
    mixer.add(part[0], part[1]);
    pending.length += earlier != nullptr ? earlier->length : 0;
    pending.bytes += earlier != nullptr ? earlier->bytes : size_of(held.data);
  }
  pending.key = mixer.result();
  static constexpr std::byte kZero[sizeof(double)] = {};
  Tensor stand_in{type.dtype, type.shape, Shape(type.shape.size()), kZero, {nullptr, std::move(pending)}};
  state_.set(node.results[0], {type.shape, type.shape, std::move(stand_in), {}, node.site});
  ir::Step step(state_, node);
  for (std::size_t i = 0; i < node.operands.size(); ++i)
    step.note_read(i, {Shape(step.shape(i).size()), step.shape(i)});
  for (ir::Observer* observer : state_.options.observers) observer->executed(step);
}

void LazyProducts::settle(ir::Value value) {
  const std::shared_ptr<ir::State::Cell>& cell = state_.cell_of(value);
  if (cell && Pending::of(cell->held.data) != nullptr) cell->held.data = numbers_of(cell->held.data);
}

Tensor LazyProducts::numbers_of(const Tensor& data) {
  Pending* pending = Pending::of(data);
  if (pending == nullptr) return data;
  Tensor result = multiplied(*pending);
  known_.keep(pending->key, result);
  return result;
}

Tensor LazyProducts::multiplied(Pending& pending) {
  if (!pending.result) pending.result = known_.find(pending.key);
  std::vector<ir::Held> operands = std::exchange(pending.operands, {});
  if (pending.result) return *pending.result;
  if (Pending* earlier = Pending::of(operands.back().data)) operands.back().data = multiplied(*earlier);
  const ir::Node& node = *pending.node;
  for (std::size_t i = 0; i < operands.size(); ++i) scratch_.borrow(node.operands[i], {operands[i], node.operands[i]});
  ir::Step(scratch_, node).execute();
  pending.result = scratch_.read(node.results[0]).data;
  for (const ir::Value operand : node.operands) scratch_.release(operand);
  scratch_.release(node.results[0]);
  return *pending.result;
}

}  // namespace tileprobe::bisect
