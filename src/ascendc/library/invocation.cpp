#include "ascendc/library/invocation.h"

#include <unordered_map>

#include "base/error.h"

namespace tileprobe::library {
namespace {

using ArgumentKind = abi::Argument::Kind;

// What partial results look like: an ordinary number in every type.
constexpr std::uint32_t kPartialResults = 0x3C003C00;
// An instruction keeps track of no more.
constexpr std::size_t kMostSources = 4;

const Function& function_named(std::string_view name) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, const Function*> functions;
    for (const auto table : {maths_functions(), reduction_functions(), softmax_functions(), norm_functions(),
                             quantisation_functions(), layout_functions(), sorting_functions()}) {
      for (const Function& function : table) functions[function.name] = &function;
    }
    return functions;
  }();
  const auto found = kByName.find(name);
  invariant(found != kByName.end(), "a header names a high-level function that has no row");
  return *found->second;
}

bool have_bytes_in_common(const Ranges& one, const Ranges& other) {
  return extent(one).overlaps(extent(other)) && !intersect(as_set(one), as_set(other)).empty();
}

void report_no_scratch(Instruction& instruction, bool is_borrowed, std::int64_t bytes) {
  instruction.fault(check::kCapacity, {}, [&] {
    return Wording{.message = fmt::format("{} has no scratch space", instruction.call()),
                   .label = is_borrowed ? "borrows the UB that InitBuffer has left over, and there is none"
                                        : fmt::format("is given a scratch tensor of {} bytes", bytes),
                   .fix = is_borrowed ? "leave as much UB free as the call's Get...TmpSize helper asks for"
                                      : "size the scratch tensor by the call's Get...TmpSize helper"};
  });
}

}  // namespace

Invocation::Invocation(Instruction& instruction, Parameters log, const Function& function, const abi::Argument& scratch,
                       std::span<const abi::Argument> arguments, std::span<const std::int64_t> numbers)
    : instruction(instruction),
      scratch_use(function.scratch),
      function_(function),
      scratch_(scratch),
      arguments_(arguments),
      numbers_(numbers.begin(), numbers.end()),
      log_(log) {}

std::uint64_t Invocation::run() {
  try {
    check_type();
    function_.run(*this);
    for (const Touch& written : writes_) {
      for (const Touch& read : reads_) check_overlap(written, read);
    }
    use_scratch();
  } catch (const Stopped&) {
    for (std::size_t i = 0; instruction.is_spoiled() && i < function_.destinations; ++i) {
      if (has(i)) instruction.skip(operand_of(arguments_[i].place));
    }
    return result;
  }
  for (const Touch& source : spent_) overwrite(source.place, source.footprint);
  for (std::size_t i = 0; i < writes_.size(); ++i)
    instruction.store(writes_[i].place, writes_[i].footprint, written_[i], how_);
  if (is_scalar_work) instruction.core.order.order(Pipe::v, Pipe::s);
  return result;
}

bool Invocation::has(std::size_t argument) const {
  return argument < arguments_.size() && arguments_[argument].kind != ArgumentKind::absent;
}

bool Invocation::is_scalar(std::size_t argument) const { return arguments_[argument].kind == ArgumentKind::scalar; }

std::int64_t Invocation::per_block(std::size_t argument) const { return element_count(dtype(argument), kBlockBytes); }

std::int64_t Invocation::elements(std::size_t argument) const {
  return element_count(dtype(argument), static_cast<std::int32_t>(arguments_[argument].bytes));
}

void Invocation::name_numbers(std::initializer_list<std::string_view> names) {
  for (std::size_t i = 0; log_ && i < std::min(names.size(), numbers_.size()); ++i) {
    const std::string_view name = names.begin()[i];
    if (name.empty() || !std::in_range<std::uint32_t>(numbers_[i])) continue;
    if (name.starts_with("is")) {
      bool option = numbers_[i] != 0;
      log_->option(name, option);
      numbers_[i] = option ? 1 : 0;
    } else {
      auto length = static_cast<std::uint32_t>(numbers_[i]);
      log_->length(name, length);
      numbers_[i] = length;
    }
  }
  log_.reset();
}

std::int64_t Invocation::checked(std::int64_t size) {
  if (!check_count(instruction, size) || size == 0) throw Stopped();
  return size;
}

std::int64_t Invocation::count() {
  name_numbers({"count"});
  return number(0) == abi::kWholeTensor ? checked(elements(is_scalar(1) ? 2 : 1)) : size(0);
}

Grid Invocation::rows_of(std::size_t argument, std::int64_t rows, std::int64_t columns, std::int64_t stride) {
  checked(rows * stride);
  if (columns > stride) require(false, fmt::format("its {} columns to fit a padded row of {}", columns, stride));
  if (rows > 1 && stride % per_block(argument) != 0) {
    instruction.fault(check::kMisaligned, {}, [&] {
      return Wording{.message = fmt::format("{} is given rows that are not a multiple of {} bytes", instruction.call(),
                                            kBlockBytes),
                     .label = fmt::format("gets rows of {} elements of {}", stride, name(dtype(argument))),
                     .fix = fmt::format("pad each row to {} elements", round_up(stride, per_block(argument)))};
    });
  }
  return {rows, columns, stride};
}

void Invocation::require(bool condition, std::string_view needs) {
  if (condition) return;
  instruction.fault(check::kPrecondition, {}, [&] {
    return Wording{.message = fmt::format("{} needs {}", instruction.call(), needs),
                   .label = "breaks that rule",
                   .fix = "check the shape and the tiling that it is given"};
  });
  throw Stopped();
}

Invocation::Touch Invocation::admit(std::size_t argument, Grid grid, Access access, std::int64_t alignment) {
  Touch touch{argument, operand_of(arguments_[argument].place)};
  if (access == Access::read && reads_.size() < kMostSources) instruction.depends_on(touch.place);
  checked(grid.rows * std::max(grid.columns, grid.stride));
  if (grid.columns == grid.stride) grid = {.columns = grid.count(), .first = grid.first};
  for (std::int64_t row = 0; row < grid.rows; ++row) {
    const std::int64_t start = touch.place.address + byte_size(touch.place.dtype, grid.first + row * grid.stride);
    append(touch.footprint, {start, start + byte_size(touch.place.dtype, grid.columns)});
  }
  if (!instruction.admit(touch.place, extent(touch.footprint), access, alignment)) throw Stopped();
  return touch;
}

Array Invocation::read(std::size_t argument, Grid grid, std::int64_t alignment) {
  if (is_scalar(argument)) {
    const bool is_second =
        std::ranges::count(arguments_.first(argument), ArgumentKind::scalar, &abi::Argument::kind) > 0;
    Values scalar = scalar_operand(instruction, dtype(argument), arguments_[argument].scalar, is_second);
    if (instruction.recorder) scalar.set_ids(instruction.recorder->ids_of(scalar));
    return {instruction, std::move(scalar)};
  }
  const Touch& touch = reads_.emplace_back(admit(argument, grid, Access::read, alignment));
  if (std::exchange(how_.is_fill, false) && touch.footprint.size() == 1)
    how_.source_had_more = instruction.has_fresh_data_at(touch.place, touch.footprint.back().end);
  return {instruction, instruction.load(touch.place, touch.footprint)};
}

void Invocation::write(std::size_t argument, const Array& values, Grid grid) {
  writes_.push_back(admit(argument, grid, Access::write, kBlockBytes));
  // A copy, since what was loaded may be a view of bytes that are about to change.
  written_.emplace_back(dtype(argument), grid.count()).assign(0, values.to(dtype(argument)).values(), 0, grid.count());
}

void Invocation::spend(std::size_t argument) {
  spent_.push_back(*std::ranges::find(reads_, argument, &Touch::argument));
}

void Invocation::check_type() {
  if (function_.types.has(dtype())) return;
  report_missing_type(instruction, function_.name, function_.types, dtype());
  throw Stopped();
}

void Invocation::check_overlap(const Touch& written, const Touch& read) {
  if (function_.overlap == Overlap::allowed || written.argument == read.argument) return;
  if (!have_bytes_in_common(written.footprint, read.footprint)) return;
  const std::int64_t distance = written.place.address - read.place.address;
  const auto describe = [&] {
    return Wording{.message = fmt::format("the destination of {} overlaps a source, which the reference forbids",
                                          instruction.call()),
                   .label = distance == 0 ? "works in place"
                                          : fmt::format("writes {} bytes {} a source", std::abs(distance),
                                                        distance > 0 ? "ahead of" : "behind"),
                   .fix = "give the result a tensor of its own"};
  };
  const Subject subject = instruction.buffer(written.place).subject();
  if (distance > 0 || function_.overlap == Overlap::fatal) {
    instruction.fault(check::kOverlap, subject, describe);
  } else {
    instruction.remark(check::kUndefinedOverlap, subject, describe);
  }
}

void Invocation::use_scratch() {
  if (scratch_use == Scratch::half_data) scratch_use = bits(dtype()) == 16 ? Scratch::data : Scratch::none;
  if (writes_.empty() || (scratch_use == Scratch::none && exact_scratch == 0)) return;
  Core& core = instruction.core;
  const bool is_borrowed = scratch_.kind == ArgumentKind::absent;
  // With static tensors alone, nothing says which part of UB is free.
  if (is_borrowed &&
      std::ranges::none_of(core.layout.pools, [](const Pool& pool) { return pool.is_root && pool.is_open; }))
    return;
  const Range rest = unallocated(core);
  Local place = operand_of(scratch_.place);
  const std::int64_t given = is_borrowed ? std::max<std::int64_t>(rest.size(), 0) : scratch_.bytes;
  if (exact_scratch == 0 && given < kBlockBytes && (is_borrowed || place.buffer > kVoidBuffer))
    return report_no_scratch(instruction, is_borrowed, given);
  if (is_borrowed) place = {rest.begin, place_buffer(core, instruction.site, rest, Buffer::State::plain)};

  const std::int64_t wanted = scratch_use == Scratch::data ? total_size(writes_.front().footprint) : kBlockBytes;
  const Range used{place.address, place.address + (exact_scratch > 0 ? exact_scratch : std::min(wanted, given))};
  if (!instruction.admit(place, used, Access::write)) throw Stopped();
  const auto is_hit = [&](const Touch& operand) { return have_bytes_in_common({used}, operand.footprint); };
  // Sort needs its scratch space only once it has read its sources.
  if (std::ranges::any_of(writes_, is_hit) || (exact_scratch == 0 && std::ranges::any_of(reads_, is_hit))) {
    instruction.fault(check::kOverlap, instruction.buffer(place).subject(), [&] {
      return Wording{.message = fmt::format("the scratch space of {} overlaps one of its operands", instruction.call()),
                     .label = "writes its partial results over that operand",
                     .fix = "give the call a scratch tensor of its own"};
    });
  }
  overwrite(place, {used});
}

void Invocation::overwrite(const Local& place, const Ranges& footprint) {
  if (instruction.core.machine.options.intervention.spared_scratch == instruction.site) return;
  Values bytes(DType::u8, total_size(footprint));
  fill_with_word(bytes.mutable_data(), bytes.count(), kPartialResults);
  bytes.set_taint({0, bytes.count()},
                  instruction.origins().add({.kind = Origin::Kind::scratch, .maker = instruction.site}));
  instruction.store(place, footprint, bytes);
}

}  // namespace tileprobe::library

namespace tileprobe {

std::uint64_t abi::tileprobe_library(const char* name, const Argument& scratch, const Argument* arguments,
                                     int argument_count, const std::int64_t* numbers, int number_count) {
  const Call call(name);
  Core& core = call.core;
  if (!is_on_vector(call)) return 0;
  const library::Function& function = library::function_named(name);
  // Where the library has its own barriers is not documented, so none of them is ever missed.
  if (function.has_barriers) core.order.order(Pipe::v, Pipe::v);
  Instruction instruction(core, call.site, Pipe::v);
  const std::uint64_t result =
      library::Invocation(instruction, Parameters(call), function, scratch, std::span(arguments, argument_count),
                          std::span(numbers, number_count))
          .run();
  if (function.has_barriers) {
    core.order.order(Pipe::v, Pipe::v);
    core.registers.mask = {};
    core.registers.mask_site = kNoSite;
  }
  return result;
}

}  // namespace tileprobe
