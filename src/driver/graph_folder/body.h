#pragma once

#include "graphs/reading/dump.h"

namespace tileprobe::driver {

/// A body after a pass; or before one, where that is not how the last dump left it.
struct BodyStage {
  std::string pass;
  bool is_before = false;
  bool keeps_bits = false;
  std::optional<graphs::reading::BodyDump> dump;
  std::string obstacle;  ///< Why there is no dump.

  [[nodiscard]] std::string name() const { return is_before ? "before " + pass : pass; }
};

/// What lies between two loops or branches of a kernel, through all passes.
struct Body {
  std::string name;
  std::vector<BodyStage> stages;

  [[nodiscard]] std::vector<const graphs::reading::BodyDump*> dumps() const;
};

/// A file that is missing or unreadable becomes the obstacle of its stage.
Body read_body(const graphs::model::KernelFolder& kernel, const std::string& name);

/// The same for all bodies of our own files together.
Body read_own_kernel(const graphs::model::KernelFolder& kernel, const std::string& name);

/// Whether tileprobe wrote the folder.
bool is_own(const graphs::model::KernelFolder& kernel);

}  // namespace tileprobe::driver
