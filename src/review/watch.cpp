#include "review/watch.h"

#include <cmath>

namespace tileprobe {
namespace {

bool is_watched(const Location& line, const Location& watched) {
  const std::string& name = watched.file;
  return line.line == watched.line && (line.file == name || line.file.ends_with('/' + name));
}

Glimpse glimpse_of(const flow::Tape& tape, const flow::Ids& ids) {
  Glimpse glimpse{.count = ids.size(), .least = HUGE_VAL, .greatest = -HUGE_VAL, .values = tape.values(ids)};
  if (ids.size() > 0 && ids.at(0) != flow::kUnknown) glimpse.dtype = tape.event_of(ids.at(0)).recipe.dtype;
  for (const double value : glimpse.values) {
    glimpse.nonfinite += std::isfinite(value) ? 0 : 1;
    glimpse.least = std::fmin(glimpse.least, value);
    glimpse.greatest = std::fmax(glimpse.greatest, value);
  }
  glimpse.values.resize(std::min(ids.size(), Glimpse::kMostValues));
  return glimpse;
}

}  // namespace

std::vector<Sighting> sightings_of(const Watch& watch, const flow::Tape& tape, std::size_t first_event) {
  std::vector<Sighting> sightings;
  for (std::size_t i = first_event; i < tape.events().size(); ++i) {
    const flow::Event& event = tape.events()[i];
    const flow::Place& place = event.place;
    if (place.core != watch.core || place.tile != watch.tile || event.operands.empty()) continue;
    const std::vector<Location>& lines = tape.sites.lines(place.site);
    const auto line = std::ranges::find_if(lines, [&](const Location& each) { return is_watched(each, watch.line); });
    if (line == lines.end()) continue;
    Sighting sighting{*line, tape.sites.call(place.site), place.launch, place.core, place.tile};
    if (event.label && !event.label->name.empty()) sighting.call += " of `" + event.label->name + '`';
    if (event.recipe.kind != flow::Kind::move) {
      for (const flow::Ids& operand : event.operands) sighting.operands.push_back(glimpse_of(tape, operand));
    }
    sighting.result = glimpse_of(tape, flow::Ids({event.first, 1, event.count}));
    sightings.push_back(std::move(sighting));
  }
  return sightings;
}

}  // namespace tileprobe
