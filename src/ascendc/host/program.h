#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ascendc/host/heap.h"
#include "ascendc/host/host.h"
#include "toolchain/build.h"
#include "toolchain/library.h"

namespace tileprobe {

struct ProgramExit {
  int status = 0;                    ///< As a shell gives it: 128 plus the number of a fatal signal.
  std::string failure;               ///< "exit status 1", "assertion `n > 0` failed"; empty for status 0.
  std::optional<Location> location;  ///< Where it called exit, threw or crashed.
  std::vector<HostArray> arrays;     ///< Only if the device keeps history.
};

/// Adds what code needs that runs on the host's fiber.
BuildRequest for_host_code(BuildRequest request);

/// Sources with a `main`, which launches kernels by `<<<>>>` or in CPU mode.
class Program {
 public:
  /// Throws CompileError.
  Program(BuildRequest request, bool auto_sync);

  /// Runs it in this process, from fresh static variables. `arguments` starts with the program's name. Throws what
  /// the device's poll throws.
  ProgramExit run(std::vector<std::string> arguments, std::optional<double> timeout = std::nullopt, Server server = {},
                  bool spoils_results = false);

 private:
  Binary binary_;
  bool auto_sync_;
  std::optional<Library> unused_;  ///< Loaded to see that it links, and kept for the first run.
};

}  // namespace tileprobe
