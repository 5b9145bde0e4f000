#include "dumps/pl/args.h"

#include "base/error.h"
#include "dumps/listing.h"
#include "formats/characters.h"
#include "formats/pl/args_dump.h"
#include "formats/pypto/description.h"

namespace tileprobe::dumps {

bool is_args_dump(const std::string& path, std::string_view content) {
  const std::string_view start = content.substr(0, 1024);
  return file_name(path) == formats::kArgsManifest ||
         (formats::contains(start, "\"bin_format\"") && formats::contains(start, "\"run_dir\""));
}

void read_args_dump(const std::string& path, const Bytes& /*content*/, Catalog& catalog) {
  const formats::ArgsDump dump = formats::read_args_dump(path);
  if (dump.dropped_records > 0)
    catalog.skipped.push_back({path, fmt::format("the runtime dropped {} of its records", dump.dropped_records)});
  for (const formats::DumpedArg& arg : dump.args) {
    Entry entry{.run = "task" + formats::task_name(arg.task_id),
                .op = "func" + formats::joined(arg.func_ids, '+'),
                .role = arg.stage == formats::DumpedArg::Stage::before_dispatch ? Role::input : Role::output,
                .index = arg.index,
                .type_name = arg.foreign_type,
                .shape = arg.shape};
    entry.op_type = entry.op;
    if (arg.foreign_type.empty()) entry.dtype = arg.dtype;
    if (arg.is_damaged || arg.is_overwritten)
      catalog.skipped.push_back({path, fmt::format("`{}` has no elements: {}", entry.label(), arg.absent)});
    if (entry.dtype && arg.absent.empty()) {
      entry.load = [arg] { return arg.values(); };
      if (arg.is_truncated) entry.dumped = arg.payload.view.size() / bytes_of(arg.dtype, 1);
    }
    catalog.entries.push_back(std::move(entry));
  }
}

}  // namespace tileprobe::dumps
