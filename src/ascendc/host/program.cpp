#include "ascendc/host/program.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <iostream>
#include <utility>

#include "ascendc/host/c_library.h"
#include "ascendc/host/fiber.h"
#include "ascendc/host/host.h"
#include "ascendc/module/module.h"
#include "ascendc/process/hooks.h"
#include "ascendc/process/native_kernel.h"
#include "base/error.h"
#include "device/device.h"
#include "toolchain/compile_error.h"

namespace tileprobe {
namespace {

BuildRequest for_program(BuildRequest request) {
  request = for_host_code(std::move(request));
  if (mentions(request, {"tikicpulib.h", "ICPU_RUN_KF"})) {
    request.defines.insert(request.defines.begin(), {"ASCENDC_CPU_DEBUG=1", "__CCE_KT_TEST__=1"});
  }
  return request;
}

int run_main(const Library& library, std::vector<std::string>& arguments) {
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  host().kernels = initialize_kernels(library);
  const auto main = reinterpret_cast<int (*)(int, char**, char**)>(library.find("main"));
  const int status = main(static_cast<int>(arguments.size()), pointers.data(), environ);
  run_exit_handlers();
  return status;
}

}  // namespace

BuildRequest for_host_code(BuildRequest request) {
  request.routed = instrumentation_names();
  for (std::string& name : c_library_names()) request.routed.push_back(std::move(name));
  request.wide_lines = Device::instance().intervention().wide_lines;
  request.poll = Device::instance().options().poll;
  return request;
}

Program::Program(BuildRequest request, bool auto_sync)
    : binary_(build(for_program(std::move(request)))), auto_sync_(auto_sync), unused_(binary_) {
  require_native_chip();
  if (unused_->find("main") == nullptr) throw CompileError({.message = "none of the sources defines main"});
}

ProgramExit Program::run(std::vector<std::string> arguments, std::optional<double> timeout, Server server,
                         bool spoils_results) {
  if (program_is_running()) refuse("a program is already running in this process");
  const Library library = unused_ ? *std::exchange(unused_, std::nullopt) : Library(binary_);
  reset_host();
  host().auto_sync = auto_sync_;
  host().server = std::move(server);
  host().spoils_results = spoils_results;
  const Ending ending = run_on_fiber([&] { return run_main(library, arguments); }, timeout);
  std::cout.flush();
  std::fflush(nullptr);
  if (const auto& poll = Device::instance().options().poll) poll();

  ProgramExit exit{ending.status & 0xFF, ending.failure, innermost_line(ending.stack), host().heap.take_arrays()};
  // A program that gives up early need not tidy up.
  if (exit.status == 0) host().allocations.note_leaks();
  if (exit.status != 0 && exit.failure.empty()) exit.failure = fmt::format("exit status {}", exit.status);
  reset_host();
  return exit;
}

}  // namespace tileprobe
