#include "dumps/parse/result_table.h"

#include <algorithm>

#include "dumps/listing.h"
#include "dumps/output.h"
#include "formats/csv.h"
#include "verify/judgement_cells.h"

namespace tileprobe::dumps {
namespace {

using formats::inert_cell;
using verify::shape_cell;

// An apostrophe after a long number keeps a spreadsheet from rounding it.
constexpr std::string_view kDumpColumns =
    "NO.,B>PHASE_NAME,B>version,B>headSize,B>opId,B>funcId,B>taskId,ROOT_CALL:opmagic,B>blockIdx,B>execStart,B>execEnd,"
    "ROOT_FUNC:hash,FUNC:hash,B>TIMESTAMP,B>loopVarCount,B>seqNo,B>EXEC_TIMESTAMP";
constexpr std::string_view kTensorColumns =
    "ROOT_CALL:rawmagic,B>:validshape,B>OP_ATTR_SYM_OFFSET,B>:rawshape,B>tensorAddr,B>loopVarInfos,B>:datatype,IO_FLAG,"
    "B>FILENAME,B>holes,B>conflicts";

constexpr std::pair<std::string_view, std::string VerifyRow::*> kRowColumns[] = {
    {"LOOP_INFO", &VerifyRow::loops},
    {"PATH_FUNC:hash", &VerifyRow::path_hash},
    {"A>PHASE_NAME", &VerifyRow::phase},
    {"A>:datatype", &VerifyRow::dtype},
    {"A>:rawmagic", &VerifyRow::raw_magic},
    {"A>:format", &VerifyRow::format},
    {"A>:symbol", &VerifyRow::symbol},
    {"A>:magic", &VerifyRow::magic},
    {"A>:offset", &VerifyRow::offset},
    {"A>EVAL:dynvalidshape", &VerifyRow::dynamic_shape},
    {"A>:opmagic", &VerifyRow::op_magic},
    {"A>:opcode", &VerifyRow::opcode},
    {"A>OP_ATTR_SYM_OFFSET", &VerifyRow::op_offset},
    {"A>OP_ATTR_ATOMIC", &VerifyRow::atomic},
    {"A>OP_IO_FLAG", &VerifyRow::role},
};

verify::Cells check_cells(const Check& check) {
  verify::Cells cells;
  for (const auto& [column, cell] : kRowColumns)
    cells.emplace_back(column, check.row != nullptr ? inert_cell(check.row->*cell) : "");
  cells.insert(cells.end(), {{"A>:validshape", check.file.empty() ? "" : shape_cell(check.shape)},
                             {"A>FILENAME", inert_cell(file_name(check.file))},
                             {"AB>RESULT", check.failed()                        ? "FAIL"
                                           : check.result == Check::Result::pass ? "PASS"
                                                                                 : "NO_CMP"},
                             {"AB>RESULT_REASON", inert_cell(check.reason)}});
  for (auto& [column, text] :
       verify::judgement_cells(check.judgement ? *check.judgement : verify::Judgement(), check.tolerance))
    cells.emplace_back(column, check.judgement ? std::move(text) : "");
  return cells;
}

class ResultTable {
 public:
  ResultTable(const std::string& path, bool is_verified) : path_(path), file_(path), is_verified_(is_verified) {
    file_.write(kDumpColumns).write(",").write(kTensorColumns);
    for (const auto& cell : is_verified ? check_cells({}) : verify::Cells()) file_.write(",").write(cell.first);
    file_.write("\n");
  }

  void add(const TaskOperand& operand) {
    const formats::StoredTaskDump& stored = operand.stored;
    const formats::TaskDump& task = stored.task;
    file_.write(fmt::format("{},task_dump,{},{},{},{},{},{},{},{}',{}',{}',{}',{}',{},{},{}',", ++rows_, stored.version,
                            stored.header_size, task.op_id, task.function_id, task.task_id, task.call_magic, task.core,
                            task.start, task.end, task.root_hash, task.function_hash, task.timestamp, task.loops.size(),
                            stored.sequence, stored.is_input ? task.start : task.end));
    finish_row(operand, operand.data_name(), nullptr);
  }

  void add(const Merge& merge) {
    const std::string empty_cells(std::ranges::count(kDumpColumns, ','), ',');
    file_.write(fmt::format("{},raw_merge{}", ++rows_, empty_cells));
    finish_row(*merge.shards[0], merge.name, &merge);
  }

  void commit() { file_.commit(); }

 private:
  void finish_row(const TaskOperand& operand, const std::string& name, const Merge* merge) {
    const formats::TaskDump& task = operand.stored.task;
    const bool is_merged = merge != nullptr;
    const Check& check = is_merged ? merge->check : operand.check;
    std::vector<std::string> cells = {std::to_string(task.raw_magic),
                                      shape_cell(is_merged ? task.raw_shape : task.box.shape),
                                      is_merged ? "" : shape_cell(task.offsets),
                                      shape_cell(task.raw_shape),
                                      fmt::format("{}'", task.address),
                                      is_merged ? "" : inert_cell(task.loop_info()),
                                      std::string(operand.stored.type_name),
                                      operand.flag(),
                                      inert_cell(name),
                                      is_merged ? std::to_string(merge->holes) : "",
                                      is_merged ? std::to_string(merge->conflicting) : ""};
    for (auto& cell : is_verified_ ? check_cells(check) : verify::Cells()) cells.push_back(std::move(cell.second));
    file_.write(formats::csv_line(cells));
    if (check.failed()) write_details(name, check, is_merged ? nullptr : &task.box.shape);
  }

  void write_details(const std::string& name, const Check& check, const Shape* dumped) const {
    const auto without_extension = [](const std::string& path) { return path.substr(0, path.rfind('.')); };
    const std::string folder = without_extension(path_) + ".DETAIL";
    Shape common = check.shape;
    if (dumped != nullptr) std::ranges::transform(common, *dumped, common.begin(), std::ranges::min);
    make_folder(folder);
    NewFile(fmt::format("{}/{}.csv", folder, without_extension(name)))
        .write(verify::deviation_table(*check.judgement, common))
        .commit();
  }

  const std::string& path_;
  NewFile file_;
  bool is_verified_;
  std::size_t rows_ = 0;
};

}  // namespace

void write_result_table(const Parsed& parsed) {
  ResultTable table(parsed.table, parsed.reference != nullptr);
  for (const TaskOperand& operand : parsed.operands) table.add(operand);
  for (const Merge& merge : parsed.merges) {
    if (!merge.name.empty()) table.add(merge);
  }
  table.commit();
}

}  // namespace tileprobe::dumps
