#include "report/excerpt.h"

#include <algorithm>
#include <span>

#include "base/source.h"
#include "report/printable.h"

namespace tileprobe {
namespace {

constexpr std::size_t kWidestCode = 160;

std::string line_of(std::string_view source, int number) {
  const std::string code = printable(to_utf8(line_in(source, number)));
  const std::string_view shown = clip(code, kWidestCode);
  return shown.size() == code.size() ? code : std::string(shown) + "...";
}

std::size_t indent_of(std::string_view code) { return code.find_first_not_of(' '); }

std::string_view without_comment(std::string_view code) {
  const std::size_t comment = std::min(code.find(" //", indent_of(code)), code.find("  #", indent_of(code)));
  if (comment == std::string_view::npos || code.find('"') < comment) return code;
  return code.substr(0, code.find_last_not_of(' ', comment) + 1);
}

// The lines of one file, in order, without the indentation that they share.
class Excerpt {
 public:
  Excerpt(Page& page, std::span<const Label> labels, Ink ink)
      : page_(page), labels_(labels), ink_(ink), digits_(std::to_string(labels.back().location.line).size()) {
    const std::string source = source_of(labels.front().location.file);
    for (const Label& label : labels) {
      code_.push_back(line_of(source, label.location.line));
      shared_indent_ = std::min(shared_indent_, indent_of(code_.back()));
    }
  }

  void add() {
    for (std::size_t i = 0; i < labels_.size(); ++i) {
      const int line = labels_[i].location.line;
      const int previous = i == 0 ? line : labels_[i - 1].location.line;
      const std::string code = code_[i].empty() ? "" : code_[i].substr(shared_indent_);
      if (code.empty()) {
        add_unquoted(labels_[i]);
        continue;
      }
      if (line - 1 > previous) page_.line(page_.paint(Ink::blue, fmt::format("   {:>{}}", "..", digits_)));
      if (i == 0 || line != previous) page_.line(gutter(std::to_string(line)) + code);
      add_label(labels_[i], code);
    }
  }

 private:
  [[nodiscard]] std::string gutter(std::string_view number) const {
    return page_.paint(Ink::blue, fmt::format("   {:>{}} |", number, digits_)) + "   ";
  }

  void add_unquoted(const Label& label) {
    if (label.text.empty()) return;
    page_.hanging(gutter(std::to_string(label.location.line)), gutter(""), digits_ + 8, label.text, ink_of(label));
  }

  void add_label(const Label& label, std::string_view code) {
    const std::size_t indent = indent_of(code);
    const std::string margin = gutter("") + std::string(indent, ' ');
    if (label.primary) {
      const std::string carets(columns_of(without_comment(code)) - indent, '^');
      const std::string text = printable(label.text);
      const bool fits = digits_ + 9 + indent + carets.size() + columns_of(text) <= page_.width();
      page_.line(margin + page_.paint(ink_, fits && !text.empty() ? carets + ' ' + text : carets));
      if (fits) return;
    }
    if (!label.text.empty()) page_.hanging(margin, margin, digits_ + 8 + indent, label.text, ink_of(label));
  }

  [[nodiscard]] Ink ink_of(const Label& label) const { return label.primary ? ink_ : Ink::blue; }

  Page& page_;
  std::span<const Label> labels_;
  Ink ink_;
  std::size_t digits_;
  std::vector<std::string> code_;
  std::size_t shared_indent_ = std::string::npos;
};

}  // namespace

std::vector<Label> labels_of(const Finding& finding) {
  std::vector<Label> labels;
  if (finding.location) labels.push_back({*finding.location, finding.label, true});
  for (const Related& related : finding.related) labels.push_back({related.location, related.role});
  return labels;
}

void add_excerpt(Page& page, std::vector<Label> labels, Ink ink) {
  for (auto first = labels.begin(); first != labels.end();) {
    const Location lead = first->location;
    const auto last = std::stable_partition(first, labels.end(),
                                            [&](const Label& label) { return label.location.file == lead.file; });
    std::stable_sort(first, last, [](const Label& a, const Label& b) { return a.location.line < b.location.line; });
    page.line("  " + page.place(lead));
    Excerpt(page, {first, last}, ink).add();
    first = last;
  }
}

}  // namespace tileprobe
