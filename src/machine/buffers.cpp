#include "machine/buffers.h"

#include <fmt/core.h>

#include "machine/core.h"
#include "machine/queues.h"

namespace tileprobe {
namespace {

constexpr std::int64_t kMaxBuffers = 64;

PoolId add_pool(Core& core, Pool pool) {
  pool.next = pool.range.begin;
  core.layout.pools.push_back(std::move(pool));
  return static_cast<PoolId>(core.layout.pools.size() - 1);
}

BufferId add_buffer(Core& core, Buffer buffer) {
  core.layout.buffers.push_back(buffer);
  return static_cast<BufferId>(core.layout.buffers.size() - 1);
}

bool require_pool(Core& core, Site site, PoolId pool) {
  if (pool != kNoPool) return true;
  core.raise(check::kPrecondition, site, {}, [&] {
    return Wording{.message = fmt::format("{} uses a pool that has no memory", core.call(site)),
                   .label = "allocates from a pool that was never initialised, or already destroyed",
                   .fix = "call InitBufPool on the pool first, and keep the TPipe alive while it is used"};
  });
  return false;
}

/// The largest earlier allocations: what to shrink.
std::vector<RelatedSite> largest_tenants(const Core& core, const Pool& pool) {
  std::map<Site, std::int64_t> bytes_by_site;
  for (const BufferId id : pool.buffers)
    bytes_by_site[core.layout.buffers[id].site] += core.layout.buffers[id].range.size();
  std::vector<std::pair<Site, std::int64_t>> tenants(bytes_by_site.begin(), bytes_by_site.end());
  std::ranges::stable_sort(tenants, std::greater{}, &std::pair<Site, std::int64_t>::second);
  tenants.resize(std::min<std::size_t>(tenants.size(), 4));
  std::vector<RelatedSite> related;
  for (const auto& [site, bytes] : tenants) related.push_back({site, fmt::format("takes {} bytes", bytes)});
  return related;
}

/// Takes bytes from a pool. One that is too small grows, so that the kernel's other faults can still be found.
Range take(Core& core, Site site, Pool& pool, std::int64_t bytes) {
  const Range range{pool.next, pool.next + bytes};
  if (range.end > pool.range.end) {
    const std::int32_t fault = core.raise(check::kCapacity, site, {Subject::Kind::buffer, pool.site}, [&] {
      const std::string_view holder = pool.is_root ? facts(pool.space).name : "their pool";
      return Wording{.message = fmt::format("the buffers up to here need {} bytes, and {} has {}",
                                            range.end - pool.range.begin, holder, pool.range.size()),
                     .label = fmt::format("asks for {} bytes when {} are left", bytes,
                                          std::max<std::int64_t>(pool.range.end - range.begin, 0)),
                     .fix = "use shorter tiles or fewer buffers; InitBuffer takes bytes for each buffer, not for all",
                     .related = largest_tenants(core, pool)};
    });
    core.grow(pool.space, range.end, fault);
  }
  pool.next = range.end;
  return range;
}

void check_sole_root(Core& core, Site site, const Pool& pool) {
  if (!pool.is_root) return;
  for (const Pool& other : core.layout.pools) {
    if (&other == &pool || !other.is_root || !other.is_open || other.buffers.empty() || other.space != pool.space)
      continue;
    core.raise(check::kPrecondition, site, {Subject::Kind::buffer, other.site}, [&] {
      return Wording{.message = fmt::format("two TPipe objects hand out the same {}", facts(pool.space).name),
                     .label = "allocates from a second TPipe",
                     .fix = "share one TPipe, or call Destroy on the first before making the second",
                     .related = {{other.site, "makes the first TPipe"}}};
    });
  }
}

}  // namespace

void Buffer::note_write(PrecedingWrite how, Range written) {
  if (last_write.site == how.site && fresh.end == written.begin) {
    how.bytes += last_write.bytes;
    written.begin = fresh.begin;
  }
  if (last_write.site != how.site && last_write.site != kNoSite) {
    std::erase_if(earlier_writes, [&](const auto& write) { return write.first.site == last_write.site; });
    earlier_writes.emplace_back(last_write, fresh);
  }
  last_write = how;
  fresh = written;
  read_since = false;
}

const PrecedingWrite* Buffer::write_ending_at(std::int64_t address) const {
  if (fresh.end == address) return &last_write;
  const auto found = std::find_if(earlier_writes.rbegin(), earlier_writes.rend(),
                                  [&](const auto& write) { return write.second.end == address; });
  return found == earlier_writes.rend() ? nullptr : &found->first;
}

void Buffer::forget_writes() {
  earlier_writes.clear();
  last_write = {};
  fresh = {};
}

PoolId open_root_pool(Core& core, Site site) {
  return add_pool(core, {.range = {0, kUbBytes}, .is_root = true, .site = site});
}

PoolId pool_in(Core& core, PoolId pool, Space space) {
  std::vector<Pool>& pools = core.layout.pools;
  if (!pools[pool].is_root || pools[pool].space == space) return pool;
  if (!pools[pool].parts.contains(space)) {
    const PoolId part =
        add_pool(core, {.range = facts(space).range(), .space = space, .is_root = true, .site = pools[pool].site});
    pools[pool].parts[space] = part;
  }
  return pools[pool].parts[space];
}

PoolId open_pool(Core& core, Site site, PoolId parent, std::int64_t bytes, PoolId shared) {
  if (!require_pool(core, site, parent)) return kNoPool;
  bytes = round_up(bytes, kBlockBytes);
  const Pool& host = core.layout.pools[shared == kNoPool ? parent : shared];
  Pool whole{.range = host.range, .space = host.space, .next = host.range.begin, .site = host.site};
  const Range range = take(core, site, shared == kNoPool ? core.layout.pools[parent] : whole, bytes);
  return add_pool(core, {.range = range, .space = whole.space, .site = site});
}

void reset_pool(Core& core, PoolId id) {
  Pool& pool = core.layout.pools[id];
  for (const BufferId buffer : pool.buffers) retire(core, buffer);
  pool.buffers.clear();
  pool.next = pool.range.begin;
  for (const auto& part : pool.parts) reset_pool(core, part.second);
}

void close_pool(Core& core, PoolId pool) {
  reset_pool(core, pool);
  core.layout.pools[pool].is_open = false;
}

std::vector<BufferId> allocate_buffers(Core& core, Site site, PoolId id, std::int64_t count, std::int64_t bytes) {
  if (!require_pool(core, site, id)) return {};
  Pool& pool = core.layout.pools[id];
  check_sole_root(core, site, pool);
  if (const std::int64_t total = std::ssize(pool.buffers) + count; count < 1 || total > kMaxBuffers) {
    core.raise(check::kPrecondition, site, {Subject::Kind::buffer, pool.site}, [&] {
      return Wording{.message = count < 1 ? "InitBuffer is asked for no buffer at all"
                                          : fmt::format("the kernel makes {} buffers, and at most {} are allowed",
                                                        total, kMaxBuffers),
                     .label = fmt::format("makes {} buffers", count),
                     .fix = "InitBuffer takes the number of buffers first, then the bytes of each"};
    });
    count = std::clamp<std::int64_t>(count, 1, kMaxBuffers);
  }
  bytes = round_up(bytes, kBlockBytes);
  const Range all = take(core, site, pool, count * bytes);
  std::vector<BufferId> made;
  for (std::int64_t i = 0; i < count; ++i) {
    made.push_back(add_buffer(
        core, {.range = {all.begin + i * bytes, all.begin + (i + 1) * bytes}, .space = pool.space, .site = site}));
  }
  pool.buffers.insert(pool.buffers.end(), made.begin(), made.end());
  return made;
}

BufferId place_buffer(Core& core, Site site, Range range, Buffer::State state, Space space) {
  range.end = round_up(range.end, kBlockBytes);
  BufferId& id = core.layout.statics[{range.begin, range.end}];
  if (id != kNoBuffer) return id;
  if (state != Buffer::State::declared) {
    Pool whole{.range = facts(space).range(), .space = space, .next = range.begin, .is_root = true};
    take(core, site, whole, range.size());
  }
  return id = add_buffer(core, {.range = range, .space = space, .site = site, .state = state});
}

Local view_buffer(Core& core, Site site, BufferId id, std::int64_t offset, std::int64_t bytes) {
  if (id == kNoBuffer) {
    core.raise(check::kQueueState, site, {}, [&] {
      return Wording{.message = fmt::format("{} uses a TBuf that has no memory", core.call(site)),
                     .label = "comes before any InitBuffer of this TBuf",
                     .fix = "call InitBuffer for the TBuf first"};
    });
  }
  if (id <= kVoidBuffer) return {.buffer = kVoidBuffer};
  const Buffer& buffer = core.layout.buffers[id];
  if (offset + bytes > buffer.range.size()) {
    core.raise(check::kBeyondDeclared, site, buffer.subject(), [&] {
      return Wording{.message = fmt::format("{} asks for bytes {} to {} of a buffer of {}", core.call(site), offset,
                                            offset + bytes - 1, buffer.range.size()),
                     .label = "gives a tensor that is longer than its buffer",
                     .fix = "the length counts elements, and the offset counts bytes",
                     .related = {{buffer.site, "makes the buffer"}}};
    });
  }
  return {.address = buffer.range.begin + offset, .buffer = id};
}

Range unallocated(const Core& core) {
  Range rest{0, kUbBytes};
  for (const Pool& pool : core.layout.pools) {
    if (pool.is_root && pool.is_open && pool.space == Space::ub) rest.begin = std::max(rest.begin, pool.next);
  }
  return rest;
}

}  // namespace tileprobe
