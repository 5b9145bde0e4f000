#include "report/lore.h"

namespace tileprobe {
namespace {

constexpr Lore kLore[] = {
    {Cause::tolerance,
     "not a bug: the threshold is tighter than the types and the computation allow",
     "Every stored result is rounded: by up to 1 part in 2,048 in fp16, 256 in bf16 and 17 million in fp32, and each "
     "step of a computation adds its share. A test that asks for more fails for any kernel. tileprobe says so only "
     "when kernel and reference agree in fp64, and the kernel errs no more than a small multiple of what its types "
     "force.",
     "assert_close(y_bf16.float(), golden, rtol=1e-5, atol=1e-5)",
     "assert_close(y_bf16.float(), golden, rtol=1.6e-2, atol=1e-3)",
     {"Take the tolerance from the output's type and the depth of the computation, not from a default for fp32.",
      "Loosen a test only after an fp64 run has shown that the logic is right."}},
    {Cause::accumulation_order,
     "not a bug: a sum is taken in another order",
     "Floating-point addition rounds at each step, so the order of the terms changes the last bits. Tiles, split-K and "
     "atomic adds each have an order of their own, and that of atomic adds may change from run to run.",
     "assert torch.equal(split_k_result, a @ b)",
     "assert_close(split_k_result, a @ b, rtol=1e-5, atol=1e-4)",
     {"Never ask for equal bits from two ways of summing floats.",
      "Scale the absolute tolerance with the size of the terms, since a sum may cancel to nearly nothing."}},
    {Cause::tie_break,
     "not a bug: a tie, or a rounding, flips a choice",
     "An argmax, a top-k or a quantisation step turns the smallest difference into a whole one. Where two candidates "
     "are equal, or differ by a rounding, either answer is right.",
     "assert torch.equal(indices, scores.topk(k).indices)",
     "assert_close(scores.gather(-1, indices), scores.topk(k).values)",
     {"Compare the values that were chosen, not their indices.",
      "Let a quantised result differ by one step where its input lies on a border."}},
    {Cause::wrong_golden,
     "the reference is at fault",
     "A reference is a program too. It may overflow in a narrow type, read an input after the kernel has changed it in "
     "place, or be made from other data than the kernel was given.",
     "kernel(x)            # works in place\ngolden = x * 2",
     "golden = x * 2\nkernel(x)",
     {"Compute the reference before the launch, or from copies of the inputs.",
      "Compute it in fp32 or fp64, and round once."}},
    {Cause::formula,
     "a wrong operation, operand, constant, axis or order, or a step left out",
     "The kernel computes something else than the reference, and would do so with unlimited precision. The first op "
     "whose operands match values of the reference, and whose result does not, is where the two part.",
     "Muls(t, cube, 0.44715f, n);",
     "Muls(t, cube, 0.044715f, n);",
     {"Hold the kernel against the reference one step at a time, constants and operand order included.",
      "Test with inputs that tell steps apart: ones and zeros hide most wrong operators."}},
    {Cause::low_precision,
     "an intermediate is held in too narrow a type",
     "fp16 has 11 significant bits and bf16 has 8. A value that is rounded to them midway loses digits that later "
     "steps would need, and a running sum soon grows so large that new terms change nothing.",
     "Exp(t, x, n); Adds(t, t, half(1), n); Ln(y, t, n);   // all fp16",
     "Cast(w, x, CAST_NONE, n); ...the same in fp32...; Cast(y, w, CAST_RINT, n);",
     {"Convert 16-bit inputs to fp32, compute, and round once on the way out.", "Keep every accumulator in fp32."}},
    {Cause::approximate_instruction,
     "a hardware approximation is too coarse for this use",
     "Rsqrt and Reciprocal trade accuracy for speed, and give far fewer correct bits than fp32 holds. Their exact bits "
     "are not published, so tileprobe uses a model of the documented accuracy.",
     "Rsqrt(r, variance, n); Mul(y, x, r, n);",
     "Sqrt(r, variance, n); Div(y, x, r, n);",
     {"Use Sqrt and Div where the result must be good to fp32.",
      "If the fast form is needed, follow it with one Newton step."}},
    {Cause::cancellation,
     "nearly equal values are subtracted",
     "The subtraction itself is exact, but it removes the leading digits and leaves the rounding errors of its "
     "operands. This happens in fp32 too, and grows with the ratio of the operands to their difference.",
     "variance = mean(x * x) - mean(x) * mean(x)",
     "d = x - mean(x); variance = mean(d * d)",
     {"Rearrange a formula so that it subtracts before it rounds.", "Test with inputs whose mean is far from zero."}},
    {Cause::overflow,
     "a finite computation reaches infinity, saturates, or underflows to zero",
     "fp16 ends at 65,504, so exp overflows at 11.1 and a square at 256; in fp32, exp overflows at 88.7. An infinity "
     "often turns into a NaN or a zero later, far from where it arose. A cast to an integer wraps or saturates "
     "instead.",
     "weights = exp(scores)",
     "weights = exp(scores - max(scores))",
     {"Subtract the maximum before an exponential, and scale before a square or a long sum.",
      "Test with the largest values that real data has."}},
    {Cause::domain,
     "a division by zero, or a logarithm or root of a value outside its domain",
     "Rows of zeros, masks and variances that round to just below zero are rare in random data and common in real "
     "data. The reference usually has an epsilon or a clamp for them.",
     "y = x / sqrt(sum(x * x))",
     "y = x / maximum(sqrt(sum(x * x)), 1e-12)",
     {"Copy the reference's epsilon, and its place in the formula.", "Put an all-zero row into every test of a norm."}},
    {Cause::round_mode,
     "a cast rounds in another way than the reference, or twice",
     "PyTorch and NumPy round to nearest, with ties to even: that is CAST_RINT. CAST_ROUND takes ties away from zero, "
     "and PyPTO's default cuts the fraction off for integers. Two casts in a row can also differ from one.",
     "Cast(y, x, RoundMode::CAST_TRUNC, n);",
     "Cast(y, x, RoundMode::CAST_RINT, n);",
     {"Name the round mode of every narrowing cast.", "Test with exact ties, such as 0.5, 1.5 and 2.5."}},
    {Cause::padding,
     "elements outside the valid shape reach a result",
     "A tile has a fixed size, and the last one is seldom full. Computing on the rest is harmless until a reduction, a "
     "product or a reshape mixes it with real data.",
     "tile = view(x, [16, H], [row, 0]); sum(tile, 0)",
     "tile = view(x, [16, H], [row, 0], valid_shape=[min(rows - row, 16), H])",
     {"Carry the valid length to every reduction, or pad with its identity.",
      "Test sizes that are no multiple of the tile, with data that is all negative too."}},
    {Cause::wrong_offset,
     "data is read or written at the wrong place",
     "The values are sound, and belong to other elements. The usual reasons are bytes taken for elements, another "
     "tensor's stride, and an index of the wrong loop.",
     "DataCopy(x, xGm[tile * LENGTH * sizeof(float)], LENGTH);",
     "DataCopy(x, xGm[tile * LENGTH], LENGTH);",
     {"Work out each tensor's offset from its own shape.",
      "Test with a ramp, in which every element tells where it came from."}},
    {Cause::wrong_length,
     "too few or too many elements are moved or computed",
     "Vector calls count elements, DataCopyParams counts blocks of 32 bytes, and DataCopyPad counts bytes. The last "
     "tile needs a length of its own, while offsets advance by the full one.",
     "DataCopyPad(x, xGm[at], {1, count, 0, 0, 0}, pad);",
     "DataCopyPad(x, xGm[at], {1, count * sizeof(float), 0, 0, 0}, pad);",
     {"Put the unit into the name of every length.",
      "Test one element more and one less than a whole number of tiles."}},
    {Cause::misaligned,
     "an address or a length breaks the 32-byte rule",
     "Operands in UB must start on a multiple of 32 bytes, and DataCopy rounds its length down to one without a word.",
     "DataCopy(yGm[at], y, 100);   // fp32: moves 96",
     "DataCopyPad(yGm[at], y, {1, 100 * sizeof(float), 0, 0, 0});",
     {"Use DataCopyPad for any length that may not be whole blocks.", "Round the rows of a buffer up to 32 bytes."}},
    {Cause::out_of_bounds,
     "an access leaves its tensor or buffer",
     "Hardware seldom stops such an access. It reads or spoils whatever lies beside the tensor, so the symptom may "
     "show elsewhere, or not at all.",
     "DataCopy(yGm[core * perCore], y, perCore);   // perCore was rounded up",
     "DataCopyPad(...) of min(perCore, total - core * perCore) elements",
     {"Where work is rounded up, guard the last core and the last tile.",
      "Size a buffer and the calls that use it from one constant."}},
    {Cause::uninitialized,
     "a value that nothing wrote reaches a result",
     "A fresh buffer, a pypto.tensor and torch.empty hold whatever was there before. That is often zeros at first, so "
     "the kernel seems right until it runs after another.",
     "acc = pypto.tensor(shape, DT_FP32); acc[:] = acc + part",
     "acc = pypto.full(shape, 0.0, DT_FP32); acc[:] = acc + part",
     {"Fill every accumulator, and every target of an atomic add.", "Do not let a test rely on memory being zero."}},
    {Cause::unwritten_output,
     "a part of an output is never written",
     "A count that was rounded down, a remainder that no core takes, or an assignment to an output's name leaves the "
     "old bytes in place.",
     "for i in pypto.loop(rows // TILE): ...",
     "for i in pypto.loop((rows + TILE - 1) // TILE): ...",
     {"Check that the shares of all cores and tiles add up to the tensor.",
      "Fill outputs with NaN before the launch, so that a gap shows."}},
    {Cause::core_overlap,
     "two cores touch the same memory with nothing to order them",
     "Cores, and parallel iterations, run in no fixed order. If one writes what another reads or writes, the result "
     "depends on timing. Scalar writes to one cache line disturb each other too.",
     "start = GetBlockIdx() * (total / cores); length = total / cores + 1;",
     "start = GetBlockIdx() * perCore; length = min(perCore, total - start);",
     {"Give each core a share that no other touches, or add atomically.",
      "A failure that goes away on one core points here."}},
    {Cause::missing_sync,
     "two pipes of one core touch the same memory with nothing to order them",
     "Copies and vector work run side by side. EnQue and DeQue, or SetFlag and WaitFlag, are what makes one wait for "
     "the other; a PipeBarrier on one pipe does not order two.",
     "DataCopy(x, xGm, n); Exp(y, x, n);",
     "DataCopy(x, xGm, n); queue.EnQue(x); x = queue.DeQue<float>(); Exp(y, x, n);",
     {"Pass every buffer from one pipe to the next through its queue.",
      "PIPE_ALL is an experiment, and no repair: find the one flag that is needed."}},
    {Cause::queue_misuse,
     "Alloc, EnQue, DeQue and Free, or two flags, do not pair",
     "A queue has a fixed number of buffers. One that is never freed leaves the next AllocTensor waiting for ever, and "
     "one that is used after FreeTensor may already hold the next tile.",
     "x = queue.DeQue<float>(); Abs(y, x, n);",
     "x = queue.DeQue<float>(); Abs(y, x, n); queue.FreeTensor(x);",
     {"Free a tensor right after its last use, on every path.", "Test with more tiles than the queue has buffers."}},
    {Cause::clobbered_source,
     "an operation overwrites data that is read later",
     "Working in place saves memory, until a later step wants the old values. A reduction also writes its work buffer, "
     "and spoils its source if that is the same tensor.",
     "ReduceMax(peak, x, x, n); Muls(y, x, scale, n);",
     "ReduceMax(peak, x, work, n); Muls(y, x, scale, n);",
     {"Give a reduction a work buffer of its own.", "Before reusing a buffer, find the last read of what it holds."}},
    {Cause::buffer_capacity,
     "on-chip buffers need more memory than the core has",
     "All queues and buffers share UB, and double buffering counts each twice. Wider temporaries are easily left out "
     "of the sum.",
     "pipe.InitBuffer(queue, 2, 32768 * sizeof(float));   // 256 KiB",
     "pipe.InitBuffer(queue, 2, 8192 * sizeof(float));",
     {"Derive the tile length from the bytes that one element needs in all buffers.",
      "Redo that sum whenever a buffer or a type changes."}},
    {Cause::integer_overflow,
     "index, size or integer tensor arithmetic wraps",
     "A product of sizes outgrows 16 or 32 bits long before any one of them does. Small tests pass, and large ones "
     "read or write at the start of the tensor again.",
     "uint16_t offset = row * width;",
     "uint64_t offset = uint64_t(row) * width;",
     {"Compute offsets in 64 bits, widening before the product.",
      "Test one shape whose size passes 65,536, and the largest that is used."}},
    {Cause::api_misuse,
     "a documented precondition of a call is broken",
     "Fields such as the repeat count are narrow, and many calls exist only for some types and round modes. Hardware "
     "may ignore the excess in silence.",
     "Add(z, x, y, mask, 300, params);   // at most 255 repeats",
     "Add(z, x, y, count);",
     {"Prefer the forms that take a count of elements.", "Look up each call's types and limits for the chip in use."}},
    {Cause::argument_mismatch,
     "what is passed is not what the kernel assumes",
     "A kernel sees only addresses and numbers. A transposed view, another dtype or two swapped arguments all look "
     "like valid input to it.",
     "kernel[8](x.t(), y, cols, rows)",
     "kernel[8](x.t().contiguous(), y, cols, rows)",
     {"Check dtype, shape and contiguity in the host code.", "Test with sizes that all differ, so that a swap shows."}},
    {Cause::stale_state,
     "a launch depends on what an earlier launch left behind",
     "A workspace or an accumulated output that is cleared only once is right the first time. Later launches start "
     "from the last one's result.",
     "for batch in batches: kernel(batch, workspace, out)",
     "for batch in batches: workspace.zero_(); kernel(batch, workspace, out)",
     {"Clear what a kernel adds into before each launch.", "Launch twice in every test, with other data."}},
    {Cause::crash,
     "the kernel faults or never ends",
     "A null pointer, a division by zero in scalar code, or a loop whose bound is never reached ends the launch before "
     "it has a result. An unsigned bound that went below zero is a common reason.",
     "for (uint32_t i = tiles - 1; i >= 0; i--)",
     "for (uint32_t i = tiles; i-- > 0;)",
     {"Check the tiling's numbers for cores that get no work.",
      "Test the smallest sizes: one element, and fewer tiles than cores."}},
    {Cause::stale_binary,
     "the loaded library is older than its source",
     "The test runs what was last built and installed, so an edit that was not rebuilt seems to change nothing.",
     "edit kernel.cpp; python test.py",
     "edit kernel.cpp; rebuild and install; python test.py",
     {"Make the test's command build first.", "If a change has no effect at all, check which file was loaded."}},
    {Cause::compiler_pass,
     "a compiler pass changed what the program computes",
     "The source is right, and the graph before one pass gives other values than the graph after it.",
     "after pass 12: tiles a and b, both live, at address 0x400",
     "before pass 12: a and b have no addresses, and the values match",
     {"Keep the dumps before and after the pass, and report them with a small case.",
      "Another tile shape often avoids the fault meanwhile."}},
    {Cause::device_data,
     "the program is right at every pass, and a device tensor disagrees with it",
     "What is left is the generated code, the runtime or the hardware. The first task whose inputs agree and whose "
     "output does not is the place to look.",
     "task 17: inputs match, output 0 differs in rows 32 to 47",
     "task 16: inputs and outputs match",
     {"Run it again, and on another device, to learn whether the fault is stable.",
      "Report the task with its dumped inputs and outputs."}},
};

constexpr bool follows_the_causes() {
  for (std::size_t i = 0; i < std::size(kLore); ++i) {
    if (kLore[i].cause != static_cast<Cause>(i)) return false;
  }
  return std::end(kLore)[-1].cause == Cause::device_data;
}
static_assert(follows_the_causes());

}  // namespace

const Lore& lore_of(Cause cause) { return kLore[static_cast<int>(cause)]; }

}  // namespace tileprobe
