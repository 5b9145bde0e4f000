#pragma once

#include <filesystem>

#include "graphs/model/folder.h"
#include "graphs/model/model.h"
#include "view/sources.h"

namespace tileprobe::view {

/// The graphs of a page. A function that many files repeat is held once, as a text that the page parses when it is
/// shown.
class GraphShelf {
 public:
  explicit GraphShelf(Sources& sources) : sources_(sources) {}

  void add_file(const std::string& path);
  /// A file that cannot be read is named in `problems`.
  void add_passes(const graphs::model::KernelFolder& kernel, std::vector<std::string>& problems);
  /// Tasks that wait for each other, without tensors.
  void add_tasks(const std::string& path, const Json& function);

  /// The first wrong operation, if its file is on the shelf; null otherwise.
  [[nodiscard]] Json place_of(const std::string& path, graphs::model::Magic operation) const;
  /// The same in our own files, where an operation's magic is its place in the graph before or after a pass.
  [[nodiscard]] Json place_in_pass(const std::string& pass, const char* side, graphs::model::Magic operation) const;

  [[nodiscard]] std::size_t steps() const { return steps_.size(); }
  /// {"functions": [{name, kind, hash, operations}], "steps": [{body, pass, before, after}]}.
  [[nodiscard]] Json index() const { return {{"functions", headings_}, {"steps", steps_}}; }
  /// By number. The first is empty.
  [[nodiscard]] const std::vector<std::string>& functions() const { return functions_.all(); }

 private:
  std::size_t shelve(const Json& function);
  void read_into(Json& step, const char* side, const std::filesystem::path& path);

  Sources& sources_;
  Texts functions_;
  std::size_t bytes_ = 0;
  Json headings_ = Json::array({nullptr});
  Json steps_ = Json::array();
  std::map<std::filesystem::path, Json> places_;  ///< Of each file's first function.
};

}  // namespace tileprobe::view
