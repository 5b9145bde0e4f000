#include <unistd.h>

#include <algorithm>

#include <protozero/pbf_writer.hpp>

#include "base/error.h"
#include "dumps/cann/operator_dump.h"
#include "dumps/cann/operator_schema.h"
#include "dumps/output.h"
#include "formats/raw.h"
#include "formats/wording.h"

namespace tileprobe::dumps {
namespace {

using protozero::pbf_writer;

/// proto3 leaves out a zero.
void add_number(pbf_writer& message, std::uint32_t field, std::uint64_t value) {
  if (value != 0) message.add_uint64(field, value);
}

void add_shape(pbf_writer& message, std::uint32_t field, const Shape& shape) {
  pbf_writer(message, field).add_packed_int64(schema::kShapeDim, shape.begin(), shape.end());
}

void add_operand(pbf_writer message, const schema::OperandFields& fields, const OperatorDump::Operand& operand) {
  const Tensor& tensor = operand.tensor;
  const auto* const type = std::ranges::find(schema::kTypes, tensor.dtype, &schema::Type::dtype);
  const auto* const layout = std::ranges::find(schema::kLayouts, operand.layout, &schema::Layout::name);
  invariant(type != std::end(schema::kTypes), "an operator dump has a code for every dtype");
  if (layout == std::end(schema::kLayouts))
    refuse("an operator dump has no layout {}", formats::excerpt(operand.layout));
  add_number(message, schema::kDataType, type->code);
  add_number(message, schema::kFormat, layout->code);
  add_shape(message, schema::kShape, tensor.shape);
  add_number(message, fields.size, bytes_of(tensor.dtype, tensor.count()));
  add_shape(message, fields.original_shape, operand.original_shape.value_or(tensor.shape));
  add_number(message, fields.address, operand.address);
  add_number(message, fields.argument, operand.argument);
}

std::string header_of(const OperatorDump& dump) {
  using namespace schema::dump_data;
  std::string header;
  pbf_writer message(header);
  message.add_string(kVersion, "2.0");
  add_number(message, kTime, dump.time);
  for (const auto& output : dump.outputs) add_operand({message, kOutput}, schema::kOutputFields, output);
  for (const auto& input : dump.inputs) add_operand({message, kInput}, schema::kInputFields, input);
  message.add_string(kOpName, dump.op_name);
  return header;
}

std::string name_part(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c <= ' ' || c == '.' || c == '/' || c == '\\'; }, '_');
  return text.empty() ? "_" : text;
}

}  // namespace

std::string write_operator_dump(const std::string& folder, const OperatorDump& dump) {
  const std::string name = fmt::format("{}.{}.{}.{}.{}", name_part(dump.op_type), name_part(dump.op_name), dump.task,
                                       dump.stream, dump.time);
  const std::string header = header_of(dump), kept_name = short_name(name);
  std::string path = fmt::format("{}/{}", folder, kept_name);
  const std::uint64_t length = header.size();
  make_folder(folder);
  NewFile file(path);
  file.write({reinterpret_cast<const char*>(&length), sizeof length}).write(header);
  for (const auto* operands : {&dump.inputs, &dump.outputs}) {
    for (const OperatorDump::Operand& operand : *operands)
      formats::write_raw(file, operand.tensor, operand.tensor.dtype);
  }
  if (kept_name != name) {
    const std::string mapping = fmt::format("{}/{}", folder, kMappingFile);
    std::string table = ::access(mapping.c_str(), F_OK) == 0 ? read_file(mapping) : "";
    add_mapping(table, kept_name, name);
    NewFile(mapping).write(table).commit();
  }
  file.commit();
  return path;
}

}  // namespace tileprobe::dumps
