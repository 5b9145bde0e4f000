#include "formats/pickle.h"

#include <charconv>
#include <map>

#include "formats/limits.h"

namespace tileprobe::formats {
namespace {

using Kind = Pickled::Kind;

// Named as in Python's pickletools.
enum Opcode : std::uint8_t {
  kMark = '(',
  kEmptyTuple = ')',
  kStop = '.',
  kPop = '0',
  kPopMark = '1',
  kBinBytes = 'B',
  kShortBinBytes = 'C',
  kBinFloat = 'G',
  kInt = 'I',
  kBinInt = 'J',
  kBinInt1 = 'K',
  kLong = 'L',
  kBinInt2 = 'M',
  kNone = 'N',
  kBinPersId = 'Q',
  kReduce = 'R',
  kBinString = 'T',
  kShortBinString = 'U',
  kBinUnicode = 'X',
  kEmptyList = ']',
  kAppend = 'a',
  kBuild = 'b',
  kGlobal = 'c',
  kAppends = 'e',
  kBinGet = 'h',
  kLongBinGet = 'j',
  kBinPut = 'q',
  kLongBinPut = 'r',
  kSetItem = 's',
  kTuple = 't',
  kSetItems = 'u',
  kEmptyDict = '}',
  kProto = 0x80,
  kNewObj = 0x81,
  kTuple1 = 0x85,
  kTuple2 = 0x86,
  kTuple3 = 0x87,
  kNewTrue = 0x88,
  kNewFalse = 0x89,
  kLong1 = 0x8a,
  kLong4 = 0x8b,
  kShortBinUnicode = 0x8c,
  kBinUnicode8 = 0x8d,
  kBinBytes8 = 0x8e,
  kEmptySet = 0x8f,
  kAddItems = 0x90,
  kFrozenSet = 0x91,
  kNewObjEx = 0x92,
  kStackGlobal = 0x93,
  kMemoize = 0x94,
  kFrame = 0x95,
  kByteArray8 = 0x96,
};

/// Pickle's stack machine, with every opcode that would import or call reduced to making a note.
class Parser {
 public:
  Parser(Cursor& in, std::deque<Pickled>& objects) : in_(in), objects_(objects) {}

  const Pickled* parse() {
    for (std::size_t steps = 0; steps < kMaxPickleSteps; ++steps) {
      const auto opcode = static_cast<Opcode>(in_.number(1));
      if (opcode == kStop) return &top();
      step(opcode);
    }
    refuse("the pickle is longer than the limit of {} steps", kMaxPickleSteps);
  }

 private:
  using Items = std::vector<const Pickled*>;

  void step(Opcode opcode) {
    // clang-format off
    switch (opcode) {
      case kProto:           return check_protocol(in_.number(1));
      case kFrame:           in_.skip(8); return;
      case kMark:            return marks_.push_back(stack_.size());
      case kPop:             pop(); return;
      case kPopMark:         pop_to_mark(); return;

      case kNone:            return push({});
      case kBinFloat:        in_.skip(8); return push({});
      case kNewFalse:        return push_integer(0);
      case kNewTrue:         return push_integer(1);
      case kBinInt1:         return push_integer(in_.number(1));
      case kBinInt2:         return push_integer(in_.number(2));
      case kBinInt:          return push_signed(in_.take(4));
      case kLong1:           return push_signed(in_.counted(1));
      case kLong4:           return push_signed(in_.counted(4));
      case kInt:
      case kLong:            return push_decimal(in_.line());

      case kShortBinString:
      case kShortBinUnicode: return push({.kind = Kind::string, .text = in_.counted(1)});
      case kBinString:
      case kBinUnicode:      return push({.kind = Kind::string, .text = in_.counted(4)});
      case kBinUnicode8:     return push({.kind = Kind::string, .text = in_.counted(8)});
      case kShortBinBytes:   return push({.kind = Kind::bytes, .text = in_.counted(1)});
      case kBinBytes:        return push({.kind = Kind::bytes, .text = in_.counted(4)});
      case kBinBytes8:
      case kByteArray8:      return push({.kind = Kind::bytes, .text = in_.counted(8)});

      case kEmptyTuple:
      case kEmptyList:
      case kEmptySet:
      case kEmptyDict:       return push_container({});
      case kTuple1:
      case kTuple2:
      case kTuple3:          return push_container(pop_many(opcode - kTuple1 + 1));
      case kTuple:
      case kFrozenSet:       return push_container(pop_to_mark());
      case kAppend:          return fill(pop_many(1), /*keyed=*/false);
      case kAppends:
      case kAddItems:        return fill(pop_to_mark(), /*keyed=*/false);
      case kSetItem:         return fill(pop_many(2), /*keyed=*/true);
      case kSetItems:        return fill(pop_to_mark(), /*keyed=*/true);

      case kBinPut:          return remember(in_.number(1));
      case kLongBinPut:      return remember(in_.number(4));
      case kMemoize:         return remember(memo_.size());
      case kBinGet:          return recall(in_.number(1));
      case kLongBinGet:      return recall(in_.number(4));

      case kGlobal:          return note_global_from_lines();
      case kStackGlobal:     return note_global(pop_many(2));
      case kReduce:
      case kNewObj:          return note_call(pop_many(2));
      case kNewObjEx:        return note_call(pop_many(3));
      case kBuild:           return note_state(pop());
      case kBinPersId:       return push({.kind = Kind::persistent, .arguments = pop()});
      case kStop:            return;
    }
    // clang-format on
    refuse("the pickle is damaged, or uses the unsupported opcode {:#04x}", static_cast<unsigned>(opcode));
  }

  static void check_protocol(std::uint64_t protocol) {
    if (protocol > 5) refuse("the pickle has protocol {}, and only those up to 5 are known", protocol);
  }

  Pickled& top() {
    if (stack_.empty()) refuse_damaged_pickle();
    return *stack_.back();
  }

  const Pickled* pop() { return pop_many(1)[0]; }

  Items pop_many(std::size_t count) {
    if (count > stack_.size()) refuse_damaged_pickle();
    Items items(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  Items pop_to_mark() {
    if (marks_.empty() || marks_.back() > stack_.size()) refuse_damaged_pickle();
    const std::size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return pop_many(count);
  }

  void push(Pickled object) { stack_.push_back(&objects_.emplace_back(std::move(object))); }
  void push_integer(std::int64_t value) { push({.kind = Kind::integer, .integer = value}); }
  void push_container(Items items) { push({.kind = Kind::container, .items = std::move(items)}); }

  void push_signed(std::string_view bytes) {
    if (bytes.size() > sizeof(std::int64_t)) return push({});
    std::int64_t value = !bytes.empty() && (bytes.back() & 0x80) != 0 ? -1 : 0;
    std::memcpy(&value, bytes.data(), bytes.size());
    push_integer(value);
  }

  void push_decimal(std::string_view digits) {
    std::int64_t value = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc()) return push({});
    push_integer(value);
  }

  void fill(const Items& items, bool keyed) {
    Pickled& target = top();
    const bool mixed = !target.items.empty() && target.keyed != keyed;
    if (mixed || (keyed && items.size() % 2 != 0)) refuse_damaged_pickle();
    target.keyed = keyed;
    target.items.insert(target.items.end(), items.begin(), items.end());
  }

  void remember(std::uint64_t key) { memo_[key] = &top(); }

  void recall(std::uint64_t key) {
    const auto found = memo_.find(key);
    if (found == memo_.end()) refuse_damaged_pickle();
    stack_.push_back(found->second);
  }

  void note_global_from_lines() {
    const std::string_view module = in_.line();
    push({.kind = Kind::global, .text = in_.line(), .module = module});
  }

  void note_global(const Items& names) {
    push({.kind = Kind::global, .text = names[1]->text, .module = names[0]->text});
  }

  void note_call(const Items& parts) {
    push({.kind = Kind::call, .text = parts[0]->text, .module = parts[0]->module, .arguments = parts[1]});
  }

  void note_state(const Pickled* state) { top().state = state; }

  Cursor& in_;
  std::deque<Pickled>& objects_;
  std::vector<Pickled*> stack_;
  std::vector<std::size_t> marks_;
  std::map<std::uint64_t, Pickled*> memo_;  // The file picks the keys, so neither an array nor a hash table is safe.
};

}  // namespace

void refuse_damaged_pickle() { refuse("the pickle is damaged"); }

const Pickled& Pickled::item(std::size_t index) const {
  if (index >= items.size()) refuse_damaged_pickle();
  return *items[index];
}

const Pickled& Pickled::argument(std::size_t index) const {
  if (arguments == nullptr) refuse_damaged_pickle();
  return arguments->item(index);
}

std::int64_t Pickled::as_integer() const {
  if (kind != Kind::integer) refuse_damaged_pickle();
  return integer;
}

std::vector<std::int64_t> Pickled::as_shape() const {
  if (kind != Kind::container) refuse_damaged_pickle();
  if (items.size() > kMaxRank) refuse("the shape has {} axes, and the limit is {}", items.size(), kMaxRank);
  std::vector<std::int64_t> shape;
  for (const Pickled* axis : items) shape.push_back(axis->as_integer());
  return shape;
}

Pickle::Pickle(Cursor& cursor) : root(Parser(cursor, objects).parse()) {}

}  // namespace tileprobe::formats
