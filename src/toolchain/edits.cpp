#include "toolchain/edits.h"

#include <algorithm>

namespace tileprobe {

void Edits::insert_before(std::size_t token, std::string text) {
  edits_.push_back({tokens_.offset(token), 0, std::move(text)});
}

void Edits::insert_after(std::size_t token, std::string text) {
  edits_.push_back({tokens_.offset(token) + tokens_[token].size(), 0, std::move(text)});
}

void Edits::erase(std::size_t first, std::size_t end) {
  for (std::size_t token = first; token < end; ++token) {
    // A raw string may span lines.
    const std::size_t lines = std::ranges::count(tokens_[token], '\n');
    edits_.push_back({tokens_.offset(token), tokens_[token].size(), lines == 0 ? " " : std::string(lines, '\n')});
  }
}

std::string Edits::apply() {
  std::ranges::stable_sort(edits_, {}, &Edit::offset);
  std::string result;
  std::size_t copied = 0;
  for (const Edit& edit : edits_) {
    if (edit.offset > copied) result += tokens_.text().substr(copied, edit.offset - copied);
    result += edit.inserted;
    copied = std::max(copied, edit.offset + edit.erased);
  }
  return result += tokens_.text().substr(copied);
}

}  // namespace tileprobe
