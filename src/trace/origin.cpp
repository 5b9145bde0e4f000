#include "trace/origin.h"

namespace tileprobe {

Taint Origins::add(const Origin& origin) {
  const auto [entry, is_new] =
      index_.try_emplace({origin.kind, origin.maker, origin.reader, origin.mixer, origin.preceding.site, origin.cause,
                          origin.region, origin.earlier_launch, origin.earlier_taint},
                         size());
  if (is_new) all_.push_back(origin);
  return entry->second;
}

}  // namespace tileprobe
