#include "toolchain/build.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "toolchain/cache.h"
#include "toolchain/compiler.h"
#include "toolchain/diagnostics.h"
#include "toolchain/late_binding.h"
#include "toolchain/narrow_scalars.h"
#include "toolchain/probes.h"
#include "toolchain/rewrite.h"
#include "toolchain/rewrite_stubs.h"
#include "toolchain/unused.h"
#include "toolchain/vendor_headers.h"
#include "trace/user_code.h"

namespace tileprobe {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::uintmax_t kLargestText = std::uintmax_t{64} << 20;

// Stands for the probes in a cache key: the last step, whose number changes with the table.
constexpr std::string_view kProbeSample = "\tcall fmod@PLT";

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

void check_source(const fs::path& source) {
  std::error_code error;
  if (access(source.c_str(), R_OK) != 0) refuse("cannot read {}: {}", source.string(), std::strerror(errno));
  if (!fs::is_regular_file(source, error)) refuse("cannot compile {}: it is not a file", source.string());
  if (fs::file_size(source, error) > kLargestText) {
    refuse("cannot compile {}: it is larger than {} MiB", source.string(), kLargestText >> 20);
  }
  if (read_file(source).find('\0') != std::string::npos) {
    refuse("cannot compile {}: it is not text in UTF-8 or another 8-bit encoding", source.string());
  }
}

void check(const BuildRequest& request) {
  if (request.sources.empty()) refuse("there is no source to compile");
  for (const fs::path& source : request.sources) check_source(source);
  for (const std::string& define : request.defines) {
    const Tokens tokens(define);
    if (!tokens.is_word(0) || tokens.offset(0) != 0 || define.find_first_of(std::string("\n\0", 2)) != define.npos) {
      refuse("a define must read NAME or NAME=VALUE on one line, not '{}'", define);
    }
  }
}

bool opens_vendor_namespace(std::string_view text, const std::string& own_headers) {
  const Tokens tokens(text);
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] == "using" && tokens[at + 1] == "namespace" && tokens[at + 2] == "AscendC" &&
        is_users_file(tokens.location(at).file, own_headers)) {
      return true;
    }
  }
  return false;
}

std::string renamings(const Words& routed) {
  std::string table;
  for (const std::string& name : routed) {
    table += fmt::format("{} tileprobe_{}\n", name, name.substr(name.starts_with("__") ? 2 : 0));
  }
  return table;
}

std::string linker_script() {
  return fmt::format(
      "SECTIONS {{ .tileprobe : ALIGN(8) {{ {} = .; KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*))) "
      "KEEP(*(.init_array)) {} = .; }} }} INSERT AFTER .data;\n",
      kFirstInitializer, kEndOfInitializers);
}

/// Cube calls may hide behind an `#if` on one of the macros that only cube cores have.
bool tests_for_cubes(const SourceFiles& files) {
  return std::ranges::any_of(files.texts, [](const auto& file) {
    return file.second.find("_CUBE__") != std::string::npos || file.second.find("SPLIT_CORE_CUBE") != std::string::npos;
  });
}

/// One attempt, with one compiler.
class Build {
 public:
  Build(const BuildRequest& request, const Compiler& compiler)
      : request_(request), compiler_(compiler), own_headers_(fs::weakly_canonical(request.own_headers)) {}

  Binary finish() {
    SourceFiles files{.defines = request_.defines};
    const auto text_of = [&](const fs::path& source, const Words& flags) {
      std::string text = preprocess(source, flags);
      files.add(source, request_.include_dirs, text, own_headers_);
      if (!flags.empty()) files.sources.pop_back();
      text = without_unused_library(without_core_marks(outside_mirror(std::move(text))), own_headers_);
      text = with_launch_stubs(std::move(text), request_.siblings.empty() ? request_.sources : request_.siblings);
      const std::string watched = with_watched_scalars(text, own_headers_, request_.wide_lines);
      std::string rewritten = rewrite(watched, own_headers_);
      if (watched != text) unwatched_.emplace(rewritten, std::move(text));
      return rewritten;
    };
    Words texts;
    Words cube_texts;
    for (const fs::path& source : request_.sources) {
      const std::string& text = texts.emplace_back(text_of(source, {}));
      const bool has_twin = may_use_cubes(text) || (has_kernels(text) && tests_for_cubes(files));
      cube_texts.push_back(has_twin ? text_of(source, {"-DTILEPROBE_FOR_CUBES"}) : text);
    }
    const bool needs_twin = cube_texts != texts && std::ranges::any_of(cube_texts, may_use_cubes);
    const auto shared_files = std::make_shared<const SourceFiles>(std::move(files));
    Binary binary = binary_of(std::move(texts), shared_files);
    if (!needs_twin) return binary;
    binary.for_cubes = std::make_shared<const Binary>(binary_of(std::move(cube_texts), shared_files));
    binary.key += binary.for_cubes->key;
    return binary;
  }

 private:
  Binary binary_of(Words texts, std::shared_ptr<const SourceFiles> files) {
    Binary binary{.own_headers = own_headers_, .texts = std::move(texts), .files = std::move(files)};
    // The texts hold every header, ours too, and every define that matters.
    Digest digest;
    const Words recipe = {compiler_.identity, renamings(request_.routed), linker_script(), with_probes(kProbeSample)};
    for (const std::string& part : compiler_.command + compiler_.code_flags() + link_flags() + recipe) digest.add(part);
    const Digest of_recipe = digest;
    for (const std::string& text : binary.texts) digest.add(text);
    if (request_.binds_late) digest.add(late_bindings("U sample", "sample()"));
    binary.key = digest.hex();

    if (std::optional<std::string> known = cache_.find(binary.key)) {
      binary.image = std::move(*known);
      return binary;
    }
    Words objects;
    for (const std::string& text : binary.texts) {
      const std::size_t number = objects.size();
      objects.push_back(binary.texts.size() == 1 ? compile(text, number) : compile_once(text, number, of_recipe));
    }
    binary.image = link(objects);
    if (request_.binds_late) binary.image = link(objects + late_objects(binary.texts.front()));
    cache_.publish(binary.key, binary.image);
    return binary;
  }

  // The user's own functions win over those of the process: a kernel may be called `gamma` or `index`.
  static Words link_flags() { return {"-shared", "-pthread", "-Wl,-Bsymbolic"}; }

  void run_tool(const Words& arguments, std::string_view text = {}) const {
    const CommandResult result = run({.arguments = arguments, .poll = request_.poll});
    if (!result.succeeded) fail(result, text);
  }

  [[noreturn]] void fail(const CommandResult& result, std::string_view text = {}) const {
    throw CompileError(parse_diagnostics(result.output, {own_headers_, opens_vendor_namespace(text, own_headers_)}));
  }

  [[nodiscard]] std::string write(std::string_view name, std::string_view contents) const {
    std::string file = scratch_ / name;
    write_file(file, contents);
    return file;
  }

  [[nodiscard]] std::string preprocess(const fs::path& source, const Words& more) const {
    const std::string output = scratch_ / "preprocessed.ii";
    // Our folder comes first, so that it wins even where the include_dirs lead to an installed CANN.
    Words flags = {"-std=c++17", "-E", "-I" + own_headers_, "-include", own_headers_ + "/tileprobe/language.h"};
    for (const fs::path& folder : request_.include_dirs) flags.push_back("-I" + full_path(folder / ""));
    for (const std::string& define : request_.defines) flags.push_back("-D" + define);
    const std::string supplied = scratch_ / "supplied";
    const Words command = compiler_.command + compiler_.message_flags() + flags + more +
                          Words{"-idirafter", supplied, "-x", "c++", full_path(source), "-o", output};
    for (CommandResult result; !(result = run({.arguments = command, .poll = request_.poll})).succeeded;) {
      if (!supply_vendor_header(result.output, supplied)) fail(result);
    }
    if (std::error_code error; fs::file_size(output, error) > kLargestText && !error) {
      refuse("cannot compile {}: with its headers it is larger than {} MiB", source.string(), kLargestText >> 20);
    }
    // The supplied headers count as ours, and their folder's name must not reach the cache's key.
    return replaced(read_file(output), supplied, own_headers_);
  }

  /// Watching narrow integers goes by tokens, and must never be why a source fails to compile.
  [[nodiscard]] std::string compile(const std::string& text, std::size_t number) const try {
    std::string object = scratch_ / fmt::format("{}.o", number);
    const std::string assembly = scratch_ / "compiled.s";
    run_tool(compiler_.command + compiler_.message_flags() + compiler_.code_flags() +
                 Words{"-S", write("rewritten.ii", text), "-o", assembly},
             text);
    run_tool(compiler_.command +
             Words{"-c", kHasProbes ? write("probed.s", with_probes(read_file(assembly))) : assembly, "-o", object});
    run_tool({"objcopy", "--redefine-syms", write("renamings", renamings(request_.routed)), object});
    return object;
  } catch (const CompileError&) {
    const auto plain = unwatched_.find(text);
    if (plain == unwatched_.end()) throw;
    return compile(rewrite(plain->second, own_headers_), number);
  }

  /// An edit leaves most sources of a program as they were, and programs share their helpers.
  [[nodiscard]] std::string compile_once(const std::string& text, std::size_t number, Digest recipe) const {
    const std::string key = recipe.add("object").add(text).hex();
    if (const std::optional<std::string> known = cache_.find(key)) return write(fmt::format("{}.o", number), *known);
    std::string object = compile(text, number);
    cache_.publish(key, read_file(object));
    return object;
  }

  [[nodiscard]] std::string link(const Words& objects) const {
    const std::string output = scratch_ / "linked.so";
    run_tool(compiler_.command + link_flags() + objects + Words{"-T", write("script", linker_script()), "-o", output});
    return read_file(output);
  }

  /// For what the last link has left undefined.
  [[nodiscard]] Words late_objects(std::string_view text) const {
    const CommandResult undefined = run({.arguments = {"nm", "-D", "--undefined-only", scratch_ / "linked.so"}});
    const std::string object = scratch_ / "late.o";
    run_tool(compiler_.command + Words{"-c", write("late.s", late_bindings(undefined.output, text)), "-o", object});
    return {object};
  }

  const BuildRequest& request_;
  const Compiler& compiler_;
  const std::string own_headers_;
  std::map<std::string, std::string> unwatched_;  // For each text with watches, the one that it was made from.
  const Cache cache_ = Cache::from_environment();
  const ScratchFolder scratch_ = cache_.scratch();
};

bool is_unsupported(const CompileError& error) {
  return error.problems().front().kind == CompileProblem::Kind::unsupported;
}

}  // namespace

bool mentions(const BuildRequest& request, const Words& names) {
  check(request);
  for (const fs::path& source : request.sources) {
    std::string text = read_file(source);
    // Without their marks, directives are tokens like any others, while comments still are not.
    std::ranges::replace(text, '#', ' ');
    const Tokens tokens(text);
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      std::string name(tokens[at]);
      if (tokens[at - 1] == "include" && name == "<") name = tokens.spell(at + 1, std::min(at + 4, tokens.size()));
      if (tokens[at - 1] == "include") std::erase(name, '"');
      if (std::ranges::find(names, name) != names.end()) return true;
    }
  }
  return false;
}

Binary build(const BuildRequest& request) {
  check(request);
  const Compiler compiler = find_compiler();
  for (const char* tool : {"objcopy", "addr2line"}) {
    if (!find_program(tool)) refuse("{} was not found: install binutils", tool);
  }
  try {
    return Build(request, compiler).finish();
  } catch (const CompileError& error) {
    const std::optional<Compiler> other = is_unsupported(error) ? std::nullopt : second_opinion(compiler);
    if (!other) throw;
    try {
      return Build(request, *other).finish();
    } catch (const CompileError& other_error) {
      if (is_unsupported(other_error)) throw;
    }
    throw;
  }
}

}  // namespace tileprobe
