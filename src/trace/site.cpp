#include "trace/site.h"

namespace tileprobe {

std::size_t Sites::Hash::operator()(const CallStack& stack) const {
  std::size_t hash = 0;
  for (std::size_t i = 0; i < stack.size() && stack[i] != 0; ++i) hash = hash * 31 + stack[i];
  return hash;
}

Site Sites::intern(const CallStack& stack, std::string_view call) {
  Site& recent = recent_[Hash()(stack) * 0x9E3779B97F4A7C15 / (SIZE_MAX / recent_.size() + 1)];
  if (!has(recent) || stacks_[recent] != stack || calls_[recent] != call) recent = find_or_add(stack, call);
  return recent;
}

Site Sites::find_or_add(const CallStack& stack, std::string_view call) {
  // The index is not carried, and catches up here.
  for (auto site = static_cast<Site>(index_.size()); site < stacks_.size(); ++site) index_.emplace(stacks_[site], site);
  for (auto found = index_.find(stack); found != index_.end() && found->first == stack; ++found) {
    if (calls_[found->second] == call) return found->second;
  }
  stacks_.push_back(stack);
  calls_.emplace_back(call);
  return static_cast<Site>(stacks_.size() - 1);
}

Site Sites::intern(std::vector<Location> lines, std::string_view call) {
  CallStack key{};
  for (const Location& line : lines) key[0] = (key[0] * 31 + std::hash<std::string>()(line.file)) * 31 + line.line;
  lines_.resize(stacks_.size());
  for (auto found = index_.find(key); found != index_.end() && found->first == key; ++found) {
    if (calls_[found->second] == call && lines_[found->second] == lines) return found->second;
  }
  index_.emplace(key, size());
  stacks_.emplace_back();
  calls_.emplace_back(call);
  lines_.push_back(std::move(lines));
  return size() - 1;
}

const std::vector<Location>& Sites::lines(Site site) const {
  if (lines_.size() != stacks_.size()) lines_ = resolve(stacks_);
  return lines_[site];
}

}  // namespace tileprobe
