#include "report/sightings.h"

#include <fmt/core.h>

namespace tileprobe {
namespace {

constexpr std::size_t kShownValues = 8;

std::string describe_glimpse(const Glimpse& glimpse) {
  std::string text;
  for (std::size_t i = 0; i < std::min(glimpse.values.size(), kShownValues); ++i)
    text += fmt::format("{:.6g} ", glimpse.values[i]);
  if (glimpse.values.size() > kShownValues) text += "... ";
  text += fmt::format("({} of {}, from {:.6g} to {:.6g}", glimpse.count, name(glimpse.dtype), glimpse.least,
                      glimpse.greatest);
  return text + (glimpse.nonfinite > 0 ? fmt::format(", {} not finite)", glimpse.nonfinite) : ")");
}

}  // namespace

void add_sightings(Page& page, const std::vector<Sighting>& sightings) {
  for (const Sighting& sighting : sightings) {
    page.heading("watch", Ink::blue,
                 fmt::format("{} at {}, launch {}, core {}, tile {}", sighting.call, page.place(sighting.location),
                             sighting.launch, sighting.core, sighting.tile));
    for (std::size_t i = 0; i < sighting.operands.size(); ++i)
      page.field(fmt::format("operand {}", i + 1), describe_glimpse(sighting.operands[i]));
    page.field("result", describe_glimpse(sighting.result));
  }
}

}  // namespace tileprobe
