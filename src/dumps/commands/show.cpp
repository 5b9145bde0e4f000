#include "dumps/commands/show.h"

#include <array>
#include <cmath>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/parallel.h"
#include "compare/wording.h"
#include "formats/wording.h"
#include "tensor/layout.h"
#include "tensor/print.h"

namespace tileprobe::dumps {
namespace {

using formats::printable;
using Json = nlohmann::ordered_json;
using Row = std::array<std::string, 8>;

std::string type_of(const Entry& entry) {
  return entry.dtype ? std::string(name(*entry.dtype)) : printable(entry.type_name);
}

bool records_nonfinite(const Entry& entry) {
  const auto is_bad = [](const std::optional<double>& value) { return value && !std::isfinite(*value); };
  return entry.recorded && (is_bad(entry.recorded->max) || is_bad(entry.recorded->min) || is_bad(entry.recorded->mean));
}

std::string remarks_on(const Entry& entry, const Measured* measured) {
  std::string remarks;
  const auto add = [&](bool applies, const std::string& remark) {
    if (applies) remarks.append(remarks.empty() ? "" : ", ") += remark;
  };
  if (measured != nullptr) {
    add(measured->nans > 0, fmt::format("{} NaN", measured->nans));
    add(measured->infinities > 0, fmt::format("{} inf", measured->infinities));
  }
  add(entry.dumped.has_value(), fmt::format("only {} dumped", entry.dumped.value_or(0)));
  add(!entry.load, entry.recorded ? "recorded" : entry.place ? "bytes only" : "no elements");
  add(!entry.layout.empty() && entry.layout != "ND", entry.layout);
  add(is_private_layout(entry.layout) && !entry.original_shape.empty(),
      "originally " + to_string(entry.original_shape));
  add(!entry.offsets.empty(), fmt::format("at {} of {}", to_string(entry.offsets), to_string(entry.raw_shape)));
  add(entry.raw_magic.has_value(), fmt::format("raw {}", entry.raw_magic.value_or(0)));
  add(!entry.core.empty() && !entry.desc, "core " + entry.core);
  add(entry.desc.has_value(), fmt::format("desc {} in {}", entry.desc.value_or(0), entry.position));
  return printable(remarks);
}

std::string aligned(const Row& row, const std::array<std::size_t, std::tuple_size_v<Row>>& widths) {
  std::string line;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const std::string padding(widths[i] - row[i].size(), ' ');
    const bool is_number = i == 0 || (i >= 4 && i + 1 < row.size());
    line.append(is_number ? padding + row[i] : row[i] + padding) += "  ";
  }
  return line.erase(line.find_last_not_of(' ') + 1) += '\n';
}

std::string prints_text(const std::vector<Print>& prints, std::size_t limit) {
  std::string text;
  const Print* previous = nullptr;
  for (const Print& print : std::span(prints).first(std::min(limit, prints.size()))) {
    if (previous == nullptr || previous->file != print.file || previous->core != print.core) {
      text += fmt::format("{}\nprinted in {}{}{}:\n", text.empty() || text.ends_with('\n') ? "" : "\n",
                          printable(print.file), print.core.empty() ? "" : " by core ", printable(print.core));
    }
    for (std::string_view rest = print.text; !rest.empty();) {
      const std::size_t end = std::min(rest.find('\n'), rest.size());
      text.append(text.ends_with('\n') ? "  " : "").append(printable(rest.substr(0, end))) += rest.substr(end, 1);
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
    previous = &print;
  }
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  return prints.size() > limit ? text + fmt::format("  and {} more (--all shows them)\n", prints.size() - limit) : text;
}

/// JSON has no number that is not finite.
Json number_json(const std::optional<double>& value) {
  if (!value) return nullptr;
  return std::isfinite(*value) ? Json(*value) : Json(std::isnan(*value) ? "nan" : *value > 0 ? "inf" : "-inf");
}

Json statistics_json(const Statistics& statistics) {
  return {{"min", number_json(statistics.min)},
          {"max", number_json(statistics.max)},
          {"mean", number_json(statistics.mean)},
          {"norm", number_json(statistics.norm)}};
}

Json entry_json(const Entry& entry) {
  const auto known = [](const auto& value) { return value ? Json(*value) : Json(); };
  const auto given = [](const auto& value) { return value.empty() ? Json() : Json(value); };
  return {{"label", entry.label()},
          {"kind", entry.kind},
          {"file", entry.data_file.empty() ? entry.file : entry.data_file},
          {"order", entry.order},
          {"op", given(entry.op)},
          {"op_type", given(entry.op_type)},
          {"role", name(entry.role)},
          {"index", entry.index},
          {"name", given(entry.name)},
          {"dtype", type_of(entry)},
          {"shape", entry.shape},
          {"layout", given(entry.layout)},
          {"original_shape", given(entry.original_shape)},
          {"core", given(entry.core)},
          {"desc", known(entry.desc)},
          {"position", given(entry.position)},
          {"address", known(entry.address)},
          {"raw_magic", known(entry.raw_magic)},
          {"offsets", given(entry.offsets)},
          {"raw_shape", given(entry.raw_shape)},
          {"dumped", known(entry.dumped)},
          {"has_elements", entry.load != nullptr},
          {"recorded", entry.recorded ? statistics_json(*entry.recorded) : Json()},
          {"statistics", nullptr}};
}

}  // namespace

Listing::Listing(const std::string& path, ShowOptions options)
    : options_(std::move(options)), catalog_(open_catalog(path)), unfiltered_(catalog_.entries.size()) {
  if (catalog_.entries.empty() && catalog_.prints.empty() && kind_of(path).empty()) {
    refuse("there is no dump in {}{}", printable(path),
           is_complete() ? "" : fmt::format(" ({})", catalog_.skipped[0].sentence()));
  }
  select(catalog_, options_.selection);
  std::vector<Entry>& entries = catalog_.entries;
  std::vector<std::string> refusals(entries.size());
  seen_.resize(entries.size());
  parallel_tasks(options_.measures ? std::ssize(entries) : 0, [&](std::int64_t i) {
    if (!entries[i].load) return;
    try {
      const Tensor tensor = load_as(entries[i], options_.layout);
      seen_[i] = {measure(tensor), entries[i].dumped ? entries[i].shape : tensor.shape};
    } catch (const InputError& cause) {
      refusals[i] = cause.what();
    }
  });
  std::size_t kept = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const std::string& file = entries[i].data_file.empty() ? entries[i].file : entries[i].data_file;
    if (!refusals[i].empty()) catalog_.skipped.push_back(Skipped::from(file, refusals[i]));
    const bool is_nonfinite =
        seen_[i] ? seen_[i]->measured.nans + seen_[i]->measured.infinities > 0 : records_nonfinite(entries[i]);
    if (options_.only_nonfinite && !is_nonfinite) continue;
    std::swap(entries[kept], entries[i]);
    std::swap(seen_[kept++], seen_[i]);
  }
  entries.resize(kept);
  if (options_.only_nonfinite) catalog_.prints.clear();
}

std::string Listing::summary() const {
  const std::vector<Entry>& entries = catalog_.entries;
  std::string text = counted(static_cast<std::int64_t>(unfiltered_), "tensor");
  if (entries.size() != unfiltered_) text = fmt::format("{} of {}", entries.size(), text);
  if (!catalog_.prints.empty()) text += " and " + counted(std::ssize(catalog_.prints), "print");
  if (!is_complete()) text += fmt::format(". {} could not be read", counted(std::ssize(catalog_.skipped), "item"));
  return text + '.';
}

std::string Listing::to_text(std::size_t limit, bool with_values) const {
  const std::size_t count = std::min(limit, catalog_.entries.size());
  std::vector<Row> rows = {{"#", "tensor", "dtype", "shape", "min", "max", "mean", ""}};
  for (std::size_t i = 0; i < count; ++i) {
    const Entry& entry = catalog_.entries[i];
    const Measured* measured = seen_[i] ? &seen_[i]->measured : nullptr;
    const Statistics statistics = measured != nullptr ? measured->finite : entry.recorded.value_or(Statistics());
    const auto number = [](const std::optional<double>& value) { return value ? fmt::format("{:.6g}", *value) : "-"; };
    rows.push_back({std::to_string(entry.order), printable(entry.label()), type_of(entry),
                    to_string(seen_[i] ? seen_[i]->shape : entry.shape), number(statistics.min), number(statistics.max),
                    number(statistics.mean), remarks_on(entry, measured)});
  }
  std::array<std::size_t, std::tuple_size_v<Row>> widths{};
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text = count > 0 ? aligned(rows[0], widths) : "";
  for (std::size_t i = 0; i < count; ++i) {
    text += aligned(rows[i + 1], widths);
    if (with_values && seen_[i])
      text += print_values(load_as(catalog_.entries[i], options_.layout), {.digits = 7}) + '\n';
  }
  if (count < catalog_.entries.size())
    text += fmt::format("and {} more (--all shows them)\n", catalog_.entries.size() - count);
  text += prints_text(catalog_.prints, limit);
  if (!text.empty()) text += '\n';
  for (const Skipped& skipped : catalog_.skipped) text += fmt::format("error[unreadable]: {}\n", skipped.sentence());
  return text + summary();
}

std::string Listing::to_json() const {
  // Each item is written as it is made, since a tree of 100,000 entries would take some 400 MB.
  const auto text_of = [](const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); };
  std::string text = fmt::format(R"({{"schema": 1, "verdict": "{}", "summary": {})",
                                 is_complete() ? "pass" : "inconclusive", text_of(summary()));
  const auto add_list = [&](std::string_view key, std::size_t count, const auto& item) {
    text += fmt::format(",\n\"{}\": [", key);
    for (std::size_t i = 0; i < count; ++i) text.append(i == 0 ? "\n  " : ",\n  ") += text_of(item(i));
    text += ']';
  };
  add_list("entries", catalog_.entries.size(), [&](std::size_t i) {
    Json entry = entry_json(catalog_.entries[i]);
    if (seen_[i]) {
      const Measured& measured = seen_[i]->measured;
      entry["statistics"] = statistics_json(measured.finite);
      entry["statistics"].update(
          {{"zeros", measured.zeros}, {"nans", measured.nans}, {"infinities", measured.infinities}});
    }
    return entry;
  });
  add_list("prints", catalog_.prints.size(), [&](std::size_t i) {
    const Print& print = catalog_.prints[i];
    return Json{{"file", print.file}, {"core", print.core.empty() ? Json() : Json(print.core)}, {"text", print.text}};
  });
  add_list("skipped", catalog_.skipped.size(), [&](std::size_t i) {
    return Json{{"file", catalog_.skipped[i].file}, {"reason", catalog_.skipped[i].reason}};
  });
  return text + "}\n";
}

}  // namespace tileprobe::dumps
