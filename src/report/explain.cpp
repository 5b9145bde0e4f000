#include <fmt/core.h>

#include "base/error.h"
#include "report/lore.h"
#include "report/page.h"
#include "report/printable.h"

namespace tileprobe {
namespace {

void add_code(Page& page, std::string_view label, std::string_view code) {
  for (std::string_view shown = label; !code.empty(); shown = "") {
    const std::size_t end = std::min(code.find('\n'), code.size());
    page.line(fmt::format("  {:<{}}{}", shown, Page::kFieldIndent - 2, code.substr(0, end)));
    code.remove_prefix(std::min(end + 1, code.size()));
  }
}

void list_causes(Page& page) {
  constexpr std::size_t kColumn = 25;
  for (int number = 0; number <= static_cast<int>(Cause::device_data); ++number) {
    const Lore& lore = lore_of(static_cast<Cause>(number));
    page.hanging(fmt::format("{:<{}}", name(lore.cause), kColumn), std::string(kColumn, ' '), kColumn, lore.gist,
                 Ink::plain);
  }
}

}  // namespace

std::string explain(std::string_view cause, const TextOptions& options) {
  Page page(options);
  if (cause.empty()) {
    list_causes(page);
    return page.text();
  }
  std::string spelling(cause);
  for (char& letter : spelling)
    letter = letter == '_' || letter == ' ' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const auto known = parse_cause(spelling);
  if (!known) refuse("there is no cause `{}`; `tileprobe explain` lists them", printable(cause));

  const Lore& lore = lore_of(*known);
  page.heading(name(lore.cause), Ink::blue, lore.gist);
  page.gap();
  page.hanging("  ", "  ", 2, lore.story, Ink::plain);
  page.gap();
  add_code(page, "example", lore.wrong);
  add_code(page, "better", lore.right);
  page.gap();
  for (std::size_t i = 0; i < lore.lessons.size(); ++i) page.item("lessons", i, "- ", lore.lessons.at(i));
  return page.text();
}

}  // namespace tileprobe
