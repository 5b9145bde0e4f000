#include "torch_source/prelude.h"

#include <algorithm>
#include <cctype>

namespace tileprobe::torch_source {
namespace {

// A helper needs only those below it.
constexpr std::string_view kHelpers[] = {
    R"(def _check(name, x, shape, dtype, is_whole=True):
    """None stands for any extent."""
    fits = all(n is None or held == n or (held < n and not is_whole) for held, n in zip(x.shape, shape))
    if x.dtype != dtype or x.dim() != len(shape) or not fits:
        raise AssertionError(f"{name} must be {dtype} {shape}, and is {x.dtype} {list(x.shape)}")
)",
    R"(class _Pipes:
    """What the cores of one task send each other. One that has to wait yields."""

    def __init__(self):
        self.tiles = collections.defaultdict(collections.deque)
        self.counts = collections.Counter()
        self.moves = 0

    def push(self, channel, tile):
        self.tiles[channel].append(tile.clone())
        self.moves += 1

    def pop(self, channel):
        while not self.tiles[channel]:
            yield
        self.moves += 1
        return self.tiles[channel].popleft()

    def signal(self, channel):
        self.counts[channel] += 1
        self.moves += 1

    def wait(self, channel, least):
        while self.counts[channel] < least:
            yield

    def together(self, *cores):
        def steps(core):
            yield from core() or ()

        running = [steps(core) for core in cores]
        while running := [core for core in running if next(core, "ended") is None]:
            yield

    def run(self, work):
        while True:
            moves = self.moves
            try:
                next(work)
            except StopIteration as end:
                return end.value
            if self.moves == moves:
                raise RuntimeError("deadlock: every core waits for another")
)",
    R"(def _rem(a, b):
    return a - _div(a, b) * b
)",
    R"(def _div(a, b):
    """Towards zero, as in C."""
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
)",
    R"(def _to_float(x, dtype, rounding, saturates=False):
    """Rounds once. The result is float64."""
    if x.dtype == torch.int64:  # What float64 has no room for must still show.
        x = torch.where(((x >> 53) + 1 >> 1 != 0) & (x & 0x7FF != 0), x & ~0x7FF | 0x800, x)
    x, info = x.double(), torch.finfo(dtype)
    if info.min > 0:
        x = x.abs().clamp(info.min, info.max)
    step = info.eps * torch.exp2(torch.frexp(x.abs().clamp(min=info.smallest_normal)).exponent.double() - 1)
    y = _rounded(x / step, rounding) * step
    if saturates:
        return y.nan_to_num(0.0).clamp(info.min, info.max)
    is_outward = x.isinf() | {"up": x > 0, "down": x < 0}.get(rounding, "nearest" in rounding)
    infinity = x * (math.nan if dtype == torch.float8_e4m3fn else math.inf)
    return torch.where(is_outward & (y.abs() > info.max), infinity, y.clamp(info.min, info.max))
)",
    R"(def _to_integer(x, least, most, rounding, wraps=False):
    """The result is int64. If it wraps, only its low bits count."""
    if not x.is_floating_point():
        return x.long() if wraps else x.long().clamp(least, most)
    x = _rounded(x.double(), rounding).nan_to_num(0.0, math.inf, -math.inf)
    if wraps:
        low = x.fmod(2.0**64)
        x = torch.where(x.isinf(), x, low - 2.0**64 * ((low >= 2.0**63).double() - (low < -(2.0**63)).double()))
        return torch.where(x.isinf(), torch.where(x > 0, most, least), x.nan_to_num(0.0, 0.0, 0.0).long())
    return torch.where(x >= most, most, x.clamp(least, most).long())
)",
    R"(def _rounded(x, rounding):
    """To whole numbers."""
    inner = x.trunc()
    if rounding == "nearest_away":
        return torch.where((x - inner).abs() >= 0.5, inner + x.sign(), inner)
    if rounding == "odd":
        return torch.where((x != inner) & (inner % 2 == 0), inner + x.sign(), inner)
    return {"nearest_even": torch.round, "down": torch.floor, "up": torch.ceil, "toward_zero": torch.trunc}[rounding](x)
)",
    R"(def _unpacked(x):
    """Each byte holds two elements of 4 bits, the first in its low half."""
    x = x.view(torch.int8)
    return torch.stack([x << 4 >> 4, x >> 4], -1).flatten(-2)
)",
    R"(def _packed(x):
    return (x[..., 0::2] & 0xF | x[..., 1::2] << 4).view(torch.uint8)
)",
    R"(def _bitcast(x, dtype):
    count = x.shape[-1] - x.shape[-1] % max(dtype.itemsize // x.itemsize, 1)
    shape = [*x.shape[:-1], count * x.itemsize // dtype.itemsize]
    if 0 in shape:
        return torch.zeros(shape, dtype=dtype)
    return x[..., :count].flatten().clone(memory_format=torch.contiguous_format).view(dtype).view(shape)
)",
    R"(def _reshape(x, own_shape, shape, valid):
    """If both valid boxes hold as many elements, one fills the other."""
    valid = _within(valid, shape)
    return x.reshape(valid) if math.prod(valid) == x.numel() else _fit(_fit(x, own_shape).reshape(shape), valid)
)",
    R"(def _expand(x, own_shape, shape, valid=None):
    valid = _within(valid or [held if own == n else n for held, own, n in zip(x.shape, own_shape, shape)], shape)
    return _fit(x, [held if own == n else 1 for held, own, n in zip(valid, own_shape, shape)]).expand(valid)
)",
    R"(def _concat(parts, shapes, axis):
    """Each part lies where the shapes put it."""
    valid, start = [0] * len(shapes[0]), 0
    for part, shape in zip(parts, shapes):
        reach = [n + start if place == axis and n else n for place, n in enumerate(part.shape)]
        valid, start = list(map(max, valid, reach)), start + shape[axis]
    return _fit(torch.cat(list(map(_fit, parts, shapes)), axis), valid)
)",
    R"(def _product(a, b, start=None):
    """K is what `a` holds of it."""
    product = a @ _fit(b, [*b.shape[:-2], a.shape[-1], b.shape[-1]])
    return product if start is None else _cut(start, product.shape[product.dim() - start.dim() :]) + product
)",
    R"(def _not_empty(x, axis, value):
    return x if x.shape[axis] else x.new_full([*x.shape[:axis], 1, *x.shape[axis + 1 :]], value)
)",
    R"(def _sort(x, axis, descending, last, count=None, group=None):
    """The elements, and their places. Each group of neighbours is sorted by itself."""
    x = x.movedim(axis, -1)
    length = x.shape[-1]
    count, group = count or length, group or max(length, 1)
    firsts = range(0, length, group)
    places = [x[..., at : at + group].sort(dim=-1, descending=descending, stable=True).indices + at for at in firsts]
    places = torch.cat([*places, torch.arange(length, max(count, length)).expand(*x.shape[:-1], -1)], -1)[..., :count]
    values = _fit(x, [*x.shape[:-1], max(count, length)], last).gather(-1, places)
    return values.movedim(-1, axis), places.int().movedim(-1, axis)
)",
    R"(def _gather(x, index, axis, offsets):
    """An index outside `x` gives 0."""
    size = x.shape[axis]
    x = _view(x, offsets, [size + 1 if place == axis else n for place, n in enumerate(index.shape)])
    return _padded(x).gather(axis, _inside(index, size))
)",
    R"(def _index_select(x, index, axis, offsets, valid):
    """An index outside `x` gives 0."""
    size = x.shape[axis]
    x = _view(x, offsets, [size + 1 if place == axis else n for place, n in enumerate(valid)])
    return _padded(x)[(slice(None),) * axis + (_inside(index, size),)]
)",
    R"(def _scatter(x, values, index, axis, combine=None):
    """Of two writes to one place the later wins, and one outside `x` is lost."""
    shape = [n if place == axis else min(n, x.shape[place]) for place, n in enumerate(index.shape)]
    index = _inside(_fit(index, shape), x.shape[axis])
    values = _fit(values, shape) if values.dim() else values.expand(shape)
    wider = _fit(x, [n + (place == axis) for place, n in enumerate(x.shape)])
    wider = wider.scatter_reduce(axis, index, values, combine) if combine else wider.scatter(axis, index, values)
    return _fit(wider, x.shape)
)",
    R"(def _inside(index, size):
    index = index.long()
    return torch.where((index >= 0) & (index < size), index, size)
)",
    R"(def _index_put(target, values, indices, axis, combine=None):
    """Writes whole slices, in the order of the indices. A single tensor of them counts through all indexed axes."""
    target, rank = _padded(target), indices[0].dim()
    limits = target.shape[axis : axis + target.dim() + rank - values.dim()]
    if len(indices) == 1:
        limits = [math.prod(limits)]
        target = target.view(*target.shape[:axis], *limits, *target.shape[target.dim() - values.dim() + axis + rank :])
    extents = map(min, values.shape[axis : axis + rank], *(index.shape for index in indices))
    for place in itertools.product(*map(range, extents)):
        slot = tuple(int(index[place]) for index in indices)
        if all(0 <= at < limit for at, limit in zip(slot, limits)):
            to, part = target[(slice(None),) * axis + slot], values[(slice(None),) * axis + place]
            to, part = _cut(to, part.shape), _cut(part, to.shape)
            to.copy_({"sum": to + part, "prod": to * part}[combine] if combine else part)
)",
    R"(def _interleave(a, b):
    stream = torch.stack([a, _fit(b, a.shape)], -1).flatten(-2)
    return stream[..., : a.shape[-1]].clone(), stream[..., a.shape[-1] :].clone()
)",
    R"(def _deinterleave(a, b=None):
    stream = a if b is None else torch.cat([a, _fit(b, a.shape)], -1)
    return stream[..., 0:-1:2].clone(), stream[..., 1::2].clone()
)",
    R"(def _uniform(shape, key, stream, bits, first):
    """Philox 4x32-10."""
    words, mask = [], 0xFFFFFFFF
    for block in range(first // 4, (first + math.prod(shape) + 3) // 4):
        a, b, c, d = block & mask, block >> 32, stream & mask, stream >> 32 & mask
        for turn in range(10):
            p, q = a * 0xD2511F53, c * 0xCD9E8D57
            low, high = key + turn * 0x9E3779B9 & mask, (key >> 32) + turn * 0xBB67AE85 & mask
            a, b, c, d = q >> 32 ^ b ^ low, q & mask, p >> 32 ^ d ^ high, p & mask
        words += [a, b, c, d]
    return (torch.tensor(words[first % 4 :][: math.prod(shape)]) % 2**bits).double().view(shape) / 2**bits
)",
    R"(def _store(target, x, offsets, adds=False):
    """What lies outside the target is lost."""
    to, part = _overlap(_padded(target), x, offsets)
    to.copy_(to + part.to(to.dtype) if adds else part.clone())
)",
    R"(def _view(x, offsets, shape, valid=None):
    """A copy of a box. Without `valid`, as much of it is valid as `x` holds."""
    box = x.new_zeros(shape)
    part, to = _overlap(_padded(x), box, offsets)
    to.copy_(part)
    return _cut(box, [held - at for held, at in zip(x.shape, offsets)] if valid is None else valid)
)",
    R"(def _overlap(whole, box, offsets):
    """The common part of a tensor and of a box at these offsets, in each of the two."""
    whole = whole[tuple(slice(max(at, 0), max(at + n, 0)) for at, n in zip(offsets, box.shape))]
    return whole, box[tuple(slice(max(-at, 0), max(-at, 0) + n) for at, n in zip(offsets, whole.shape))]
)",
    R"(def _copy(x, shape=None):
    """With its padding."""
    whole = _padded(x)
    return _cut(_fit(whole, shape or whole.shape).clone(memory_format=torch.contiguous_format), x.shape)
)",
    R"(def _fit(x, shape, value=0):
    """Cuts or pads it to a shape."""
    if list(x.shape) == list(shape):
        return x
    fitted = x.new_full(shape, value)
    _cut(fitted, x.shape).copy_(_cut(x, shape))
    return fitted
)",
    R"(def _within(valid, shape):
    return [min(max(held, 0), n) for held, n in zip(valid, shape)]
)",
    R"(def _cut(whole, valid):
    """The valid box. It remembers the rest, which a wider valid shape brings back."""
    box = whole[tuple(slice(0, max(n, 0)) for n in valid)]
    box.padded = whole
    return box
)",
    R"(def _padded(x):
    return getattr(x, "padded", x)
)",
};

std::string_view helper_name(std::string_view definition) {
  definition.remove_prefix(definition.find(' ') + 1);
  return definition.substr(0, definition.find_first_of("(:"));
}

bool mentions(std::string_view source, std::string_view name) {
  const auto is_letter = [&](std::size_t at) {
    return at < source.size() && (source[at] == '_' || std::isalnum(static_cast<unsigned char>(source[at])) != 0);
  };
  for (std::size_t at = source.find(name); at != source.npos; at = source.find(name, at + 1)) {
    if (!is_letter(at - 1) && !is_letter(at + name.size())) return true;
  }
  return false;
}

}  // namespace

std::vector<std::string_view> helper_names() {
  std::vector<std::string_view> names;
  for (const std::string_view definition : kHelpers) names.push_back(helper_name(definition));
  return names;
}

std::string helpers_for(std::string_view source) {
  std::string helpers;
  for (const std::string_view definition : kHelpers) {
    if (mentions(source, helper_name(definition)) || mentions(helpers, helper_name(definition)))
      helpers.append("\n\n") += definition;
  }
  return helpers;
}

}  // namespace tileprobe::torch_source
