#include "onboard/check/tasks.h"

#include <numeric>
#include <set>

#include "device/iteration_races.h"

namespace tileprobe::onboard {
namespace {

/// One output of one function, in each of its tasks.
struct Family {
  std::vector<Reading*> members;
};

/// One store of the program, in each task that makes it, laid out as a family's tensors are.
struct Counterpart {
  Site store = kNoSite;
  std::vector<flow::Ids> members;
};

std::vector<Family> families_of(Readings& readings) {
  std::map<std::tuple<std::string, std::int64_t, DType, Shape>, std::size_t> known;
  std::vector<Family> families;
  for (Reading& reading : readings) {
    if (reading.is_input()) continue;
    const dumps::Entry& entry = *reading.entry;
    const auto [place, is_new] =
        known.try_emplace({entry.op, entry.index, reading.values.dtype, entry.shape}, families.size());
    if (is_new) families.emplace_back();
    families[place->second].members.push_back(&reading);
  }
  return families;
}

std::vector<Counterpart> counterparts_of(const Reading& like, const Rerun& rerun) {
  std::vector<Counterpart> found;
  for (const TaskWrites& writes : rerun.task_writes) {
    const flow::Event& store = rerun.tape.events()[writes.last_store];
    const bool is_whole = count_of(writes.shape) == like.raw_count;
    if (store.recipe.dtype != like.values.dtype || (!is_whole && count_of(writes.bounds.extents) != like.raw_count))
      continue;
    auto own = std::ranges::find(found, store.place.site, &Counterpart::store);
    if (own == found.end()) own = found.insert(own, {store.place.site});
    own->members.push_back(
        pick(is_whole ? writes.ids : pick(writes.ids, runs_of(writes.shape, writes.bounds)), like.positions));
  }
  return found;
}

struct Pairing {
  std::vector<std::optional<std::size_t>> partners;  ///< For each member of the family.
  Likeness mean;
};

void measure(Pairing& pairing, const Family& family, const Counterpart& counterpart, const flow::Tape& tape) {
  const auto count = static_cast<double>(family.members.size());
  for (std::size_t i = 0; i < family.members.size(); ++i) {
    if (!pairing.partners[i]) continue;
    const Likeness one = likeness(tape, counterpart.members[*pairing.partners[i]], family.members[i]->values);
    Likeness& mean = pairing.mean;
    mean = {mean.share + one.share / count, mean.error + one.error / count, mean.cosine + one.cosine / count};
  }
}

Pairing in_order(const Family& family, const Counterpart& counterpart, const flow::Tape& tape) {
  Pairing pairing{std::vector<std::optional<std::size_t>>(family.members.size())};
  if (family.members.size() == counterpart.members.size())
    std::iota(pairing.partners.begin(), pairing.partners.end(), std::size_t{0});
  measure(pairing, family, counterpart, tape);
  return pairing;
}

/// A later task's dump holds the parts of the earlier ones too, so the dump with the fewest parts chooses first. Those
/// that are left without a part share what nobody chose.
Pairing by_content(const Family& family, const Counterpart& counterpart, const flow::Tape& tape) {
  std::vector<std::vector<std::size_t>> parts(family.members.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (std::size_t part = 0; part < counterpart.members.size(); ++part) {
      if (likeness(tape, counterpart.members[part], family.members[i]->values).is_alike()) parts[i].push_back(part);
    }
  }
  std::vector<std::size_t> turns(parts.size());
  std::iota(turns.begin(), turns.end(), 0);
  std::ranges::stable_sort(turns, {}, [&](std::size_t i) { return parts[i].size(); });
  Pairing pairing{std::vector<std::optional<std::size_t>>(parts.size())};
  std::set<std::size_t> free;
  for (std::size_t part = 0; part < counterpart.members.size(); ++part) free.insert(part);
  for (const std::size_t i : turns) {
    const auto part = std::ranges::find_if(parts[i], [&](std::size_t each) { return free.contains(each); });
    if (part != parts[i].end()) free.erase(pairing.partners[i].emplace(*part));
  }
  for (std::size_t i = 0; i < parts.size() && parts.size() == counterpart.members.size(); ++i) {
    if (pairing.partners[i]) continue;
    const auto score = [&](std::size_t part) {
      return likeness(tape, counterpart.members[part], family.members[i]->values).score();
    };
    free.erase(pairing.partners[i].emplace(*std::ranges::max_element(free, {}, score)));
  }
  measure(pairing, family, counterpart, tape);
  return pairing;
}

/// Task ids rise in the order of dispatch, but only within one of the runtime's rings.
Pairing pairing_of(const Family& family, const Counterpart& counterpart, const flow::Tape& tape) {
  Pairing ordered = in_order(family, counterpart, tape);
  const auto count = static_cast<double>(family.members.size());
  if (ordered.mean.share * count > count - 0.5) return ordered;
  Pairing free = by_content(family, counterpart, tape);
  return (free.mean.share - ordered.mean.share) * count >= 0.5 || !ordered.partners.front() ? free : ordered;
}

}  // namespace

void place_task_outputs(const Rerun& rerun, Readings& readings) {
  struct Match {
    std::size_t family;
    Counterpart counterpart;
    Pairing pairing;
  };
  const std::vector<Family> families = families_of(readings);
  std::vector<Match> matches;
  for (std::size_t i = 0; i < families.size(); ++i) {
    for (Counterpart& counterpart : counterparts_of(*families[i].members.front(), rerun)) {
      Pairing pairing = pairing_of(families[i], counterpart, rerun.tape);
      matches.push_back({i, std::move(counterpart), std::move(pairing)});
    }
  }
  // Without a likeness, the order decides: a stable sort keeps it.
  std::ranges::stable_sort(matches, std::greater(), [](const Match& match) {
    return std::abs(match.pairing.mean.cosine) < 0.5 && !match.pairing.mean.is_alike() ? 0 : match.pairing.mean.score();
  });
  std::set<std::size_t> placed;
  std::set<Site> taken;
  for (const Match& match : matches) {
    const bool is_alike = match.pairing.mean.is_alike();
    if (placed.contains(match.family) || (!is_alike && taken.contains(match.counterpart.store))) continue;
    // Where only some tensors were dumped, one that is like nothing may be any of those that are left.
    std::set<Site> stores;
    std::set<std::size_t> rivals;
    for (const Match& other : matches) {
      if (other.family == match.family && !taken.contains(other.counterpart.store))
        stores.insert(other.counterpart.store);
      if (other.counterpart.store == match.counterpart.store && !placed.contains(other.family))
        rivals.insert(other.family);
    }
    placed.insert(match.family);
    taken.insert(match.counterpart.store);
    for (std::size_t i = 0; i < match.pairing.partners.size(); ++i) {
      if (!match.pairing.partners[i]) continue;
      Reading& reading = *families[match.family].members[i];
      reading.ids = match.counterpart.members[*match.pairing.partners[i]];
      reading.is_certain = is_alike || std::abs(match.pairing.mean.cosine) > 0.9 || stores.size() <= rivals.size();
    }
  }
}

}  // namespace tileprobe::onboard
