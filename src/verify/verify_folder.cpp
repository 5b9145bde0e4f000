#include "verify/verify_folder.h"

#include <unistd.h>

#include "formats/pypto/description.h"
#include "formats/pypto/dtypes.h"
#include "formats/wording.h"
#include "verify/clock.h"
#include "verify/judgement_cells.h"

namespace tileprobe::verify {
namespace {

using formats::printable;

constexpr std::string_view kDataFilesHeader =
    "NO.,PHASE_NAME,PATH_FUNC:func_magicname,PATH_FUNC:funcmagic,PATH_FUNC:hash,LOOP_INFO,ROOT_FUNC:functype,"
    "ROOT_FUNC:graphtype,ROOT_FUNC:funcmagic,ROOT_FUNC:hash,FUNC:functype,FUNC:graphtype,FUNC:funcmagic,FUNC:hash,"
    ":rawmagic,:rawshape,:datatype,:format,:symbol,:magic,:offset,:shape,:validshape,EVAL:dynvalidshape,"
    "ROOT_CALL:opmagic,ROOT_CALL:rawmagic,:opmagic,:opcode,OP_ATTR_SYM_OFFSET,OP_ATTR_ATOMIC,OP_IO_FLAG,TIMESTAMP,"
    "FILENAME,INPUT:FILENAMES,INPUT:validshape,INPUT:rawmagic";

constexpr std::string_view kResultsHeader =
    "NO.,A>PHASE_NAME,B>PHASE_NAME,PATH_FUNC:func_magicname,PATH_FUNC:funcmagic,PATH_FUNC:hash,LOOP_INFO,IO_FLAG,"
    "A>:rawmagic,B>:rawmagic,:rawshape,:datatype,:format,:symbol,:shape,:validshape,A>TIMESTAMP,A>FILENAME,"
    "B>TIMESTAMP,B>FILENAME,AB>RESULT,AB>rtol/atol,AB>fail_cnt/warn_cnt/tol_cnt,AB>total_cnt/zero_cnt/infnan_cnt,"
    "AB>mre,AB>mre_top8,AB>mre_top1permil,AB>mae,AB>mae_top8,AB>mae_top1permil,"
    "A>max,A>min,A>avg,A>aavg,A>zero,A>infnan,B>max,B>min,B>avg,B>aavg,B>zero,B>infnan";

constexpr std::string_view kMismatchCode = "[VERIFY]:ErrCode: 0xB4001U! ";

std::string result_line(const Phase& phase, std::size_t index, std::size_t of, std::string_view result) {
  return fmt::format("{} Verify for {} data view list index {} result {}", phase.key(), of, index, result);
}

std::string stamped_name(const std::string& stem, std::int64_t timestamp) {
  return fmt::format("{}~{}.data", safe_file_name(stem), timestamp);
}

Cells result_cells(const Phase& phase, const ComparedTensor& compared, const ErrorTolerance& tolerance,
                   const Judgement& judged) {
  Cells cells = judgement_cells(judged, tolerance);
  cells.insert(cells.end(), {
                                {"A>PHASE_NAME", compared.reference.phase},
                                {"B>PHASE_NAME", compared.result.phase},
                                {"PATH_FUNC:func_magicname", phase.function},
                                {"IO_FLAG", compared.role},
                                {"B>:rawmagic", std::to_string(compared.magic)},
                                {":rawshape", shape_cell(compared.shape)},
                                {":datatype", std::string(formats::pypto_name(compared.dtype))},
                                {":format", "0"},
                                {":symbol", compared.symbol},
                                {":shape", shape_cell(compared.shape)},
                                {":validshape", shape_cell(compared.shape)},
                                {"A>TIMESTAMP", timestamp_cell(compared.reference.timestamp)},
                                {"A>FILENAME", compared.reference.file},
                                {"B>TIMESTAMP", timestamp_cell(compared.result.timestamp)},
                                {"B>FILENAME", compared.result.file},
                                {"AB>RESULT", compared.passed.value_or(judged.passed()) ? "PASS" : "FAIL"},
                            });
  return cells;
}

}  // namespace

VerifyFolder::VerifyFolder(StagedFolder& root, std::filesystem::path path, Printer echo)
    : root_(root),
      path_(std::move(path)),
      echo_(std::move(echo)),
      data_files_(kDataFilesHeader),
      results_(kResultsHeader) {}

SavedTensor VerifyFolder::save(const Phase& phase, const std::string& stem, const Tensor& tensor, bool is_stamped) {
  SavedTensor saved{.phase = phase.name, .timestamp = next_timestamp()};
  if (tensor.count() == 0) return saved;
  saved.file = is_stamped ? stamped_name(stem, saved.timestamp) : safe_file_name(stem) + ".data";
  root_.write(path_ / phase.name / saved.file, tensor);
  return saved;
}

SavedTensor VerifyFolder::save_again(const Phase& phase, const std::string& stem, const Tensor& tensor,
                                     const SavedTensor& earlier) {
  SavedTensor saved{.phase = phase.name, .timestamp = next_timestamp()};
  saved.file = stamped_name(stem, saved.timestamp);
  const bool is_linked =
      !earlier.file.empty() && root_.link(path_ / phase.name / saved.file, path_ / earlier.phase / earlier.file);
  return is_linked ? saved : save(phase, stem, tensor);
}

void VerifyFolder::list(const SavedTensor& saved, Cells cells) {
  cells.insert(cells.end(),
               {{"PHASE_NAME", saved.phase}, {"TIMESTAMP", timestamp_cell(saved.timestamp)}, {"FILENAME", saved.file}});
  data_files_.add(cells);
}

void VerifyFolder::log(std::string_view event) { log("EVENT", event); }

void VerifyFolder::log(std::string_view level, std::string_view text) {
  const std::string line = fmt::format("[{}][{}][tid:{}] {}", format_time(next_timestamp(), "%Y-%m-%d %H:%M:%S"), level,
                                       ::gettid(), printable(text));
  log_.append(line) += '\n';
  if (echo_) echo_(line);
}

void VerifyFolder::report_skipped(const Phase& phase, std::size_t index, std::size_t of) {
  log(result_line(phase, index, of, "NO_COMPARE"));
}

void VerifyFolder::report(const Phase& phase, const ComparedTensor& compared, const ErrorTolerance& tolerance,
                          const Judgement& judgement) {
  results_.add(result_cells(phase, compared, tolerance, judgement));
  if (compared.passed.value_or(judgement.passed())) return log(result_line(phase, compared.index, compared.of, "PASS"));
  log("ERROR", std::string(kMismatchCode) + result_line(phase, compared.index, compared.of, "FAILED"));
  details_ += fmt::format("[VERIFY:FAIL] {}, {}, , {}, {}\n", phase.name, printable(phase.function), compared.magic,
                          printable(compared.symbol));
  details_ += deviation_table(judgement, compared.shape);
}

void VerifyFolder::report_culprit(const Phase& phase, std::string_view text) {
  log("ERROR", fmt::format("{}: {}", phase.key(), text));
  details_ +=
      fmt::format("[VERIFY:FIRST_WRONG_NODE] {}, {}\n{}\n", phase.name, printable(phase.function), printable(text));
}

void VerifyFolder::report_exception(const Phase& phase, std::string_view reason) {
  results_.add(
      {{"B>PHASE_NAME", phase.name}, {"PATH_FUNC:func_magicname", phase.function}, {"AB>RESULT", "EXCEPTION"}});
  log("ERROR", fmt::format("{} Verify EXCEPTION: {}", phase.key(), reason));
  details_ +=
      fmt::format("[VERIFY:EXCEPTION:PATH] {}, {}\n{}\n", phase.name, printable(phase.function), printable(reason));
}

void VerifyFolder::close() {
  root_.write(path_ / formats::kMetainfoFile, data_files_.text());
  root_.write(path_ / formats::kResultsFile, results_.text());
  root_.write(path_ / "verify_graph_result_brief.log", details_);
  root_.write(path_ / "interpreter.log", log_);
}

}  // namespace tileprobe::verify
