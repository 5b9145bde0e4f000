#include <unistd.h>

#include <algorithm>

#include <protozero/pbf_reader.hpp>

#include "base/error.h"
#include "dumps/cann/kernel_dump.h"
#include "dumps/cann/operator_dump.h"
#include "dumps/cann/operator_schema.h"
#include "dumps/elements.h"
#include "dumps/listing.h"
#include "dumps/output.h"
#include "formats/characters.h"
#include "formats/csv.h"
#include "formats/cursor.h"
#include "formats/limits.h"

namespace tileprobe::dumps {
namespace {

using protozero::pbf_reader;

constexpr std::size_t kLengthBytes = 8;
constexpr std::size_t kLargestHeaderMiB = 64;

/// protozero only asserts that a field has the type that it is read as.
pbf_reader& typed(pbf_reader& message, protozero::pbf_wire_type type) {
  if (message.wire_type() != type) refuse("field {} of its header has the wrong type, so it is damaged", message.tag());
  return message;
}

std::uint64_t number_in(pbf_reader& message) { return typed(message, protozero::pbf_wire_type::varint).get_uint64(); }

protozero::data_view bytes_in(pbf_reader& message) {
  return typed(message, protozero::pbf_wire_type::length_delimited).get_view();
}

Shape shape_in(pbf_reader& message) {
  Shape shape;
  const auto add = [&](std::int64_t extent) {
    if (shape.size() == formats::kMaxRank) refuse("a shape in its header has over {} axes", formats::kMaxRank);
    shape.push_back(extent);
  };
  for (pbf_reader dims(bytes_in(message)); dims.next(schema::kShapeDim);) {
    if (dims.wire_type() == protozero::pbf_wire_type::length_delimited) {
      for (const std::int64_t extent : dims.get_packed_int64()) add(extent);
    } else {
      add(static_cast<std::int64_t>(number_in(dims)));
    }
  }
  return shape;
}

std::string layout_name(std::uint64_t code) {
  const auto* const found = std::ranges::find(schema::kLayouts, code, &schema::Layout::code);
  return found != std::end(schema::kLayouts) ? std::string(found->name) : fmt::format("FORMAT_{}", code);
}

struct Payload {
  Entry entry;
  std::uint64_t type = 0;
  std::uint64_t size = 0;
};

Payload operand_in(pbf_reader message, Role role) {
  const schema::OperandFields& fields = role == Role::input ? schema::kInputFields : schema::kOutputFields;
  Payload payload{{.role = role, .layout = layout_name(0)}};
  Entry& entry = payload.entry;
  while (message.next()) {
    if (const std::uint32_t field = message.tag(); field == schema::kDataType) {
      payload.type = number_in(message);
    } else if (field == schema::kFormat) {
      entry.layout = layout_name(number_in(message));
    } else if (field == schema::kShape) {
      entry.shape = shape_in(message);
    } else if (field == fields.size) {
      payload.size = number_in(message);
    } else if (field == fields.original_shape) {
      entry.original_shape = shape_in(message);
    } else if (field == fields.sub_format) {
      entry.groups = static_cast<std::int64_t>(number_in(message));
    } else if (field == fields.address) {
      entry.address = number_in(message);
    } else if (field == fields.original_op) {
      pbf_reader original(bytes_in(message));
      entry.original_layout = layout_name(original.next(schema::kOriginalOpFormat) ? number_in(original) : 0);
    } else {
      message.skip();
    }
  }
  if (entry.shape.size() != 4 && formats::is_one_of(entry.layout, {"NCHW", "NHWC", "HWCN"})) entry.layout = "ND";
  return payload;
}

Payload buffer_in(pbf_reader message, Role role) {
  return {.entry = {.role = role}, .size = message.next(schema::kBufferSize) ? number_in(message) : 0};
}

struct OperatorHeader {
  std::string op_name;
  std::int64_t time = 0;
  std::vector<Payload> payloads;  ///< In the order of their elements.
  std::int64_t end = 0;
};

OperatorHeader parse_operator_header(std::string_view content) try {
  formats::Cursor cursor(content, "its header");
  const std::string_view bytes = cursor.counted(kLengthBytes);
  if (bytes.size() > kLargestHeaderMiB << 20) refuse("its header is past the limit of {} MiB", kLargestHeaderMiB);
  OperatorHeader header{.end = static_cast<std::int64_t>(kLengthBytes + bytes.size())};
  for (pbf_reader message(bytes.data(), bytes.size()); message.next();) {
    using namespace schema::dump_data;
    if (const std::uint32_t field = message.tag(); field == kTime) {
      header.time = static_cast<std::int64_t>(number_in(message));
    } else if (field == kOpName) {
      header.op_name = bytes_in(message).to_string();
    } else if (field == kInput || field == kOutput) {
      header.payloads.push_back(
          operand_in(pbf_reader(bytes_in(message)), field == kInput ? Role::input : Role::output));
    } else if (field == kBuffer || field == kSpace) {
      const Role role = field == kBuffer ? Role::buffer : Role::workspace;
      header.payloads.push_back(buffer_in(pbf_reader(bytes_in(message)), role));
    } else {
      message.skip();
    }
    if (header.payloads.size() > formats::kMaxTensors) refuse("it lists over {} tensors", formats::kMaxTensors);
  }
  std::ranges::stable_sort(header.payloads, {}, [](const Payload& payload) { return payload.entry.role; });
  return header;
} catch (const protozero::exception&) {
  refuse("its header is not a protobuf message, so it is damaged");
}

void set_type(Entry& entry, std::uint64_t code, std::int64_t size) {
  const auto* const type = std::ranges::find(schema::kTypes, code, &schema::Type::code);
  if (code == 0) {
    entry.dtype = DType::u8;
    entry.shape = {size};
    entry.layout.clear();
  } else if (type == std::end(schema::kTypes)) {
    entry.type_name = fmt::format("type {}", code);
  } else {
    entry.dtype = type->dtype;
    entry.type_name = type->name;
  }
}

/// The name that the file would have, were it not too long.
std::string full_name(const std::string& path) {
  std::string name(file_name(path));
  const std::string mapping = fmt::format("{}{}", folder_of(path), kMappingFile);
  if (!formats::all_digits(name) || ::access(mapping.c_str(), R_OK) != 0) return name;
  for (const formats::CsvRow& row : formats::parse_csv(map_file(mapping).view, name)) {
    if (row.cell(0) == name && !row.cell(1).empty()) return row.cells[1];
  }
  return name;
}

}  // namespace

bool is_operator_dump(const std::string& /*path*/, std::string_view content) {
  // The format has no magic number. The length's high half is 0, and a version such as "2.0" comes first.
  if (content.size() <= kLengthBytes + 2 || content.substr(4, 4) != std::string_view("\0\0\0\0", 4)) return false;
  const std::string_view start = content.substr(kLengthBytes, 5);
  if (start.size() == 5 && start.starts_with("\x0a\x03") && formats::is_digit(start[2]) && start[3] == '.') return true;
  try {
    const OperatorHeader header = parse_operator_header(content);
    std::uint64_t size = header.end;
    for (const Payload& payload : header.payloads) size += payload.size;
    return !header.payloads.empty() && size == content.size();
  } catch (const InputError&) {
    return false;
  }
}

void read_operator_dump(const std::string& path, const Bytes& content, Catalog& catalog) {
  OperatorHeader header = parse_operator_header(content.view);
  const std::string name = full_name(path);
  const std::size_t dot = name.find('.');
  const std::string type = dot == std::string::npos ? "" : name.substr(0, dot);
  if (header.op_name.empty()) header.op_name = name.substr(dot + 1, name.find('.', dot + 1) - dot - 1);
  Range place{0, header.end};
  const Entry* previous = nullptr;
  catalog.entries.reserve(header.payloads.size());
  for (Payload& payload : header.payloads) {
    Entry& entry = catalog.entries.emplace_back(std::move(payload.entry));
    entry.index = previous != nullptr && previous->role == entry.role ? previous->index + 1 : 0;
    if (const std::uint64_t left = content.view.size() - place.end; payload.size > left)
      refuse("its {} takes {} bytes and {} are left, so the file is truncated", entry.slot(), payload.size, left);
    place = {place.end, place.end + static_cast<std::int64_t>(payload.size)};
    set_type(entry, payload.type, place.size());
    place_elements(entry, path, place);
    previous = &entry;
  }
  for (std::size_t i = 0; i < header.payloads.size(); ++i) {
    const Range space = *catalog.entries[i].place;
    if (catalog.entries[i].role == Role::workspace &&
        is_kernel_dump(path, content.view.substr(space.begin, space.size())))
      read_kernel_records(path, content.view, space, catalog);
  }
  for (Entry& entry : catalog.entries) {
    if (entry.role == Role::probe) entry.name = fmt::format("{}.{}", entry.core, entry.name);
    entry.run = file_name(path);
    entry.op = header.op_name;
    entry.op_type = type;
    entry.time = header.time;
  }
}

}  // namespace tileprobe::dumps
