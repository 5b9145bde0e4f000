// The calls of a Matmul object, and the order that they give.

#include <map>

#include <fmt/core.h>

#include "ascendc/calls/call.h"
#include "ascendc/cube/parameters.h"
#include "ascendc/matmul/batches.h"
#include "ascendc/matmul/factors.h"
#include "ascendc/matmul/tails.h"
#include "machine/product.h"

namespace tileprobe {
namespace matmul {
namespace {

using abi::MatmulInput;

// IterateAll goes in bands of about so many products, which bounds its memory and shows the watchdog progress.
constexpr std::int64_t kProductsPerBand = std::int64_t{1} << 33;
constexpr std::int64_t kSumsPerBand = std::int64_t{1} << 24;

/// By core and number: an object at namespace scope serves every core. They last as long as the launch's process.
std::map<std::pair<std::uint32_t, std::uint32_t>, Object> objects;

Object& object_of(const Call& call, abi::MatmulObject& handle) {
  static std::uint32_t count = 0;
  if (handle.number == 0) handle.number = ++count;
  Object& object = objects[{call.core.id, handle.number}];
  object.kind = handle.kind;
  return object;
}

Source& source_of(Object& object, MatmulInput which) {
  constexpr Source Object::* kSources[] = {
      &Object::a, &Object::b, &Object::bias, &Object::scales, &Object::sparse_index, &Object::workspace};
  return object.*kSources[static_cast<std::size_t>(which)];
}

/// A length that a retrial may change. A negative one stays.
int logged(const Call& call, std::string_view name, int length) {
  if (length < 0) return length;
  auto value = static_cast<std::uint32_t>(length);
  Parameters(call).length(name, value);
  return static_cast<int>(value);
}

void restart(Object& object) {
  object.cursor = 0;
  for (Source* factor : {&object.a, &object.b}) {
    if (std::exchange(factor->is_staged, false)) factor->kept.reset();
  }
}

/// A vector core's request follows all its earlier work, and the cube core takes requests in turn.
void request(Core& core) {
  if (core.is_cube) return;
  for (const Pipe pipe : {Pipe::s, Pipe::v, Pipe::mte2, Pipe::mte3, Pipe::fix}) core.order.order(pipe, Pipe::fix);
  core.order.order(Pipe::fix, Pipe::mte1);
}

void await(Core& core) {
  if (!core.is_cube) core.order.order(Pipe::fix, Pipe::s);
}

/// A request that gives results. A copy to UB starts once they are there, and only V waits for it.
class Delivery {
 public:
  Delivery(Core& core, const abi::MatmulOutput& output)
      : target(target_of(core, output)), pipe(writing_pipe(target)), core_(core), waits_(output.waits) {
    request(core);
    if (pipe == Pipe::mte2) await(core);
  }
  Delivery(const Delivery&) = delete;
  Delivery& operator=(const Delivery&) = delete;
  ~Delivery() {
    if (waits_ || pipe == Pipe::mte2) await(core_);
    if (waits_ && pipe == Pipe::mte2) core_.order.order(Pipe::mte2, Pipe::v);
  }

  const Target target;
  const Pipe pipe;

 private:
  Core& core_;
  bool waits_;
};

void check_source(const Call& call, const Object& object, MatmulInput which, bool is_transposed) {
  if (which == MatmulInput::bias && object.opened_at != kNoSite && object.tiling.isBias == 0) {
    call.core.raise(check::kPrecondition, call.site, {}, [&] {
      return Wording{.message = "SetBias is called on a Matmul whose tiling has no bias",
                     .label = "needs isBias to be 1",
                     .fix = "call EnableBias(true) before GetTiling",
                     .related = {{object.opened_at, "takes the tiling"}}};
    });
  }
  if (is_transposed && !(which == MatmulInput::a ? object.kind->a : object.kind->b).may_be_transposed) {
    call.core.raise(check::kNoPromise, call.site, {}, [&] {
      return Wording{.message = fmt::format("{} transposes a factor whose MatmulType does not allow it",
                                            call.core.call(call.site)),
                     .label = "passes true, for which the vendor's reference promises no correct result",
                     .fix = "pass true as the fourth argument of its MatmulType"};
    });
  }
}

/// An asynchronous Iterate computes every block at once, each into a place of its own in the workspace.
void park_blocks(const Call& call, Object& object, bool adds_to_last) {
  object.parked.clear();
  std::int64_t cursor = 0;
  while (const std::optional<Block> block = next_block(object, cursor)) {
    Grid grid = result_grid(object, block->rows.size(), block->columns.size());
    grid.first = std::ssize(object.parked) * object.tiling.baseM * object.tiling.baseN;
    object.parked.push_back({*block});
    if (object.workspace.form == Form::none) continue;
    Instruction instruction(call.core, call.site, Pipe::fix);
    multiply_block(instruction, object, *block, original_grids(object), adds_to_last);
    write(instruction, {object.workspace}, window_of_its_own(object, *block, grid.first),
          results_of(instruction, object));
    object.parked.back().matrices.push_back(grid);
  }
}

/// Gives the element of the workspace at which the next parked results begin.
std::int64_t take_parked(const Call& call, Object& object, const Delivery& delivery, bool is_sequential) {
  Instruction instruction(call.core, call.site, delivery.pipe);
  const Target& target = delivery.target;
  if (object.parked.empty()) {
    report_misuse(instruction, "asks for more results than were computed", "would wait for ever",
                  "check the number of rounds against the share, after any SetTail");
    skip(instruction, target);
    return 0;
  }
  const auto [block, matrices] = std::move(object.parked.front());
  object.parked.pop_front();
  const auto window_at = [&](std::int64_t first) {
    if (is_sequential || target.form == Form::local) return window_of_its_own(object, block, first);
    return Window(original_result_grid(object, target), block.rows, block.columns);
  };
  if (matrices.empty()) {
    if (target.form != Form::global)
      report_misuse(instruction, "takes asynchronous results, which have no workspace", "has nothing to copy from",
                    "call SetWorkspace before Iterate");
    if (target.form == Form::none) return 0;
    multiply_block(instruction, object, block, original_grids(object), false);
    write(instruction, target, window_at(0), results_of(instruction, object));
    return 0;
  }
  const std::int64_t rows = block.rows.size(), columns = block.columns.size();
  for (std::int64_t first = 0; const Grid& grid : matrices) {
    if (target.form == Form::none) break;
    write(instruction, target, window_at(first),
          read(instruction, object.workspace, dtype_of(object.kind->c.type), {grid, {0, rows}, {0, columns}}));
    first += result_grid(object, rows, columns).size(rows, columns);
  }
  return matrices.front().first;
}

void multiply_all(const Call& call, Object& object, const Delivery& delivery, bool is_sequential) {
  const bool goes_by_blocks = is_sequential || object.kind->triangle != abi::Triangle::whole;
  const std::int64_t band =
      round_up(std::max<std::int64_t>(std::min(kProductsPerBand / object.single.k, kSumsPerBand) / object.single.n, 1),
               kFractalRows);
  std::int64_t cursor = 0;
  const auto next = [&]() -> std::optional<Block> {
    if (goes_by_blocks) return next_block(object, cursor);
    Block block = object.whole();
    block.rows = block.rows & Range{cursor, cursor + band};
    cursor += band;
    return block.rows.empty() ? std::nullopt : std::optional(block);
  };
  for (std::int64_t first = 0; const std::optional<Block> block = next();) {
    Instruction instruction(call.core, call.site, delivery.pipe);
    multiply_block(instruction, object, *block, original_grids(object), false);
    const Window window = is_sequential
                              ? window_of_its_own(object, *block, first)
                              : Window(original_result_grid(object, delivery.target), block->rows, block->columns);
    write(instruction, delivery.target, window, results_of(instruction, object));
    if (!is_sequential) suspect_tail(instruction, object, delivery.target);
    first += block->rows.size() * block->columns.size();
  }
  object.sums.reset();
}

/// Copies the tile that the kernel's function has left in L1 to its place in the share.
void take_tile(const Call& call, Object& object, const abi::MatrixKind& kind, const abi::MatmulTile& tile, Range rows,
               Range columns, std::int64_t width) {
  const Source filled{{Form::local, {}, operand_of(tile.target)}, call.site};
  call.core.order.order(Pipe::mte2, Pipe::mte1);
  const Window window(grid_of(filled, kind, rows.size(), columns.size()), {0, rows.size()}, {0, columns.size()});
  const Values values = read(call.core, filled, dtype_of(kind.type), window);
  for (std::int64_t row = 0; row < rows.size(); ++row)
    object.staging.assign((rows.begin + row) * width + columns.begin, values, row * columns.size(), columns.size());
  call.core.order.order(Pipe::mte1, Pipe::mte2);
}

}  // namespace
}  // namespace matmul

using matmul::Form;
using matmul::Object;

bool abi::tileprobe_matmul_serves() {
  const Call call("REGIST_MATMUL_OBJ");
  return call.core.is_cube && call.core.machine.options.mix.is_mixed();
}

void abi::tileprobe_matmul_open(const char* name, MatmulObject& handle, const TCubeTiling& tiling) {
  const Call call(name);
  Object& object = matmul::object_of(call, handle);
  object.opened_at = object.single_site = call.site;
  object.tiling = tiling;
  object.original = {tiling.M, tiling.N, tiling.Ka};
  object.original_kb = tiling.Kb;
  object.original_n_of_c = 0;
  object.single = {tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK};
  matmul::restart(object);
}

void abi::tileprobe_matmul_close(MatmulObject& handle) {
  const Call call("the end of a Matmul");
  matmul::objects.erase({call.core.id, handle.number});
}

void abi::tileprobe_matmul_give(const char* name, MatmulObject& handle, MatmulInput which, const MatrixPlace& place,
                                bool transposed) {
  const Call call(name);
  Object& object = matmul::object_of(call, handle);
  matmul::Source& source = matmul::source_of(object, which);
  if (which == MatmulInput::a || which == MatmulInput::b) {
    Parameters(call).option("isTranspose", transposed);
    matmul::restart(object);
  }
  source = {matmul::place_of(place), call.site, transposed, place.scalar};
  if (place.form == Form::none || !is_at_work(call.core, object)) return;
  matmul::check_source(call, object, which, transposed);
  if (place.form == Form::local && space_of(source.local.address) == Space::ub) keep(call.core, source, place.bytes);
}

void abi::tileprobe_matmul_original(MatmulObject& handle, int m, int n, int ka, int kb, int n_of_c) {
  const Call call("SetOrgShape");
  Object& object = matmul::object_of(call, handle);
  object.original = {matmul::logged(call, "orgM", m), matmul::logged(call, "orgN", n),
                     matmul::logged(call, "orgK", ka)};
  object.original_kb = kb == ka ? object.original.k : kb;
  object.original_n_of_c = n_of_c;
}

void abi::tileprobe_matmul_single(const char* name, MatmulObject& handle, int m, int n, int k) {
  const Call call(name);
  Object& object = matmul::object_of(call, handle);
  const matmul::Extents old = object.single;
  const auto length = [&](std::string_view axis, int given, std::int64_t kept) {
    return given == -1 ? kept : matmul::logged(call, axis, given);
  };
  object.single = {length("M", m, old.m), length("N", n, old.n), length("K", k, old.k)};
  object.single_site = call.site;
  matmul::restart(object);
}

void abi::tileprobe_matmul_hf32(MatmulObject& handle, bool rounds, bool ties_away) {
  const Call call("SetHF32");
  Object& object = matmul::object_of(call, handle);
  object.hf32.reset();
  if (rounds) object.hf32 = ties_away ? Round::nearest_away : Round::nearest_even;
}

bool abi::tileprobe_matmul_stage(const char* name, MatmulObject& handle, MatmulInput which, MatmulTile& tile) {
  const Call call(name);
  Object& object = matmul::object_of(call, handle);
  matmul::Source& source = matmul::source_of(object, which);
  if (source.is_staged || !is_at_work(call.core, object)) return false;
  if (Instruction check(call.core, call.site, Pipe::fix); !is_ready(check, object)) return false;

  const bool is_a = which == MatmulInput::a;
  const MatrixKind& kind = is_a ? object.kind->a : object.kind->b;
  const DType dtype = dtype_of(kind.type);
  const auto [m, n, k] = object.single;
  const TCubeTiling& tiling = object.tiling;
  const std::int64_t height = is_a ? m : k, base_rows = is_a ? tiling.baseM : tiling.baseK;
  const std::int64_t width = is_a ? k : n, base_columns = is_a ? tiling.baseK : tiling.baseN;
  if (tile.bytes == 0) {
    // At the end of L1, where the kernel's own buffers are least likely to be.
    tile.bytes = byte_size(dtype, round_up(base_rows, kBlockBytes) * round_up(base_columns, kBlockBytes));
    const std::int64_t end = facts(Space::l1).range().end;
    const BufferId buffer =
        place_buffer(call.core, call.site, {end - tile.bytes, end}, Buffer::State::declared, Space::l1);
    call.core.layout.buffers[buffer].is_shared = true;
    tile.target = {end - tile.bytes, buffer, kind.type};
    tile.matrix = source.global.address;
    object.staging = Values(dtype == DType::i4 ? DType::i8 : dtype, height * width);
  } else {
    Range rows{tile.row * base_rows, tile.row * base_rows + tile.rows};
    Range columns{tile.column * base_columns, tile.column * base_columns + tile.columns};
    const bool ends_row = columns.end == width;
    if (source.is_transposed) std::swap(rows, columns);
    matmul::take_tile(call, object, kind, tile, rows, columns, source.is_transposed ? height : width);
    tile.column = ends_row ? 0 : tile.column + 1;
    tile.row += ends_row ? 1 : 0;
  }
  tile.rows = static_cast<int>(std::min(base_rows, height - tile.row * base_rows));
  tile.columns = static_cast<int>(std::min(base_columns, width - tile.column * base_columns));
  if (tile.rows > 0) return true;
  source.kept = std::move(object.staging);
  source.is_staged = true;
  return false;
}

bool abi::tileprobe_matmul_next(MatmulObject& handle, bool adds_to_last, bool waits, const MatrixPlace& sums) {
  const Call call("Iterate");
  Object& object = matmul::object_of(call, handle);
  const bool is_first = object.cursor == 0;
  const std::optional<matmul::Block> block = next_block(object, object.cursor);
  if (!is_at_work(call.core, object)) return block.has_value();

  const matmul::Target own{matmul::place_of(sums)};
  Instruction instruction(call.core, call.site, matmul::writing_pipe(own));
  object.is_asynchronous = !waits && !call.core.is_cube;
  if (!is_ready(instruction, object)) {
    object.sums.reset();
    object.parked.clear();
    object.failure = instruction.spoilage();
    return false;
  }
  if (!block) return false;
  matmul::request(call.core);
  if (object.is_asynchronous) {
    if (is_first) matmul::park_blocks(call, object, adds_to_last);
    return true;
  }
  const Range rows{0, block->rows.size()}, columns{0, block->columns.size()};
  const matmul::Window in_l0c(matmul::Grid::by_strips(round_up(rows.size(), kFractalRows), kFractalRows), rows,
                              columns);
  if (own.form == Form::local && adds_to_last) {
    call.core.order.order(Pipe::m, Pipe::m);
    object.sums = repeated_rows(read(instruction, {own, call.site}, own.local.dtype, in_l0c), 1);
  }
  multiply_block(instruction, object, *block, original_grids(object), adds_to_last);
  if (own.form == Form::local) write(instruction, own, in_l0c, *std::exchange(object.sums, std::nullopt));
  matmul::await(call.core);
  return true;
}

std::int64_t abi::tileprobe_matmul_take(const char* name, MatmulObject& handle, const MatmulOutput& output) {
  const Call call(name);
  Object& object = matmul::object_of(call, handle);
  if (!is_at_work(call.core, object)) return 0;
  // Nothing but the next request would wait for a block on its way to GM, so it is taken to be there.
  const bool waits = output.waits || output.place.form != Form::local;
  const matmul::Delivery delivery(call.core, {output.place, output.atomic, output.is_sequential, waits});
  if (object.is_asynchronous && object.failure == kClean)
    return matmul::take_parked(call, object, delivery, output.is_sequential);

  Instruction instruction(call.core, call.site, delivery.pipe);
  if (!object.sums || delivery.target.form == Form::none) {
    if (object.failure != kClean) instruction.spoil_results(instruction.origins()[object.failure].fault);
    // A share of no rows or no columns has no block to take.
    if (object.opened_at == kNoSite || std::min(object.single.m, object.single.n) != 0) {
      matmul::report_misuse(instruction, "has no results to take", "follows no Iterate of its own kind",
                            "call Iterate first, and Iterate<false> for results that stay in the workspace");
    }
    skip(instruction, delivery.target);
    return 0;
  }
  const matmul::Block& block = object.last_block;
  const matmul::Window window =
      output.is_sequential ? window_of_its_own(object, block)
                           : matmul::Window(original_result_grid(object, delivery.target), block.rows, block.columns);
  write(instruction, delivery.target, window, results_of(instruction, object));
  return 0;
}

std::int64_t abi::tileprobe_matmul_take_batch(const char* name, MatmulObject& handle, const MatmulOutput& output) {
  const Call call(name);
  Object& object = matmul::object_of(call, handle);
  if (!is_at_work(call.core, object)) return 0;
  matmul::await(call.core);
  return matmul::take_parked(call, object, matmul::Delivery(call.core, output), true);
}

void abi::tileprobe_matmul_all(MatmulObject& handle, const MatmulOutput& output) {
  const Call call("IterateAll");
  Object& object = matmul::object_of(call, handle);
  if (!is_at_work(call.core, object)) return;
  const matmul::Delivery delivery(call.core, output);
  if (Instruction check(call.core, call.site, delivery.pipe); !is_ready(check, object))
    return skip(check, delivery.target);
  matmul::multiply_all(call, object, delivery, output.is_sequential);
  if (!output.is_sequential) log_uncut_share(call.core, object, delivery.target);
}

void abi::tileprobe_matmul_batch(const char* name, MatmulObject& handle, const MatmulBatches& batches,
                                 const MatmulOutput& output) {
  const Call call(name);
  Object& object = matmul::object_of(call, handle);
  if (!is_at_work(call.core, object)) return;
  const matmul::Delivery delivery(call.core, output);
  multiply_batches(call.core, call.site, object, batches, output);
}

void abi::tileprobe_matmul_wait(const char* name, bool in_ub) {
  const Call call(name);
  if (!in_ub) return matmul::await(call.core);
  if (!call.core.is_cube) call.core.order.order(Pipe::mte2, Pipe::v);
}

}  // namespace tileprobe
