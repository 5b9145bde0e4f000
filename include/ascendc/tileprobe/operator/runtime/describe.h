// Writes down what host code has registered, from which the runner generates what the vendor's build would.
#pragma once

#include "register/tilingdata_base.h"
#include "tileprobe/operator/runtime/contexts.h"

namespace tileprobe::op {

/// As the simulated chip's configuration has them.
inline std::vector<const ops::OpParamDef*> parameters_of(const ops::OpDef& op, bool outputs) {
  const Parameters& special = op.tileprobe_core.config;
  std::vector<const ops::OpParamDef*> parameters;
  for (const ops::OpParamDef* parameter : outputs ? op.outputs : op.inputs) {
    for (const ops::OpParamDef* other : outputs ? special.outputs : special.inputs) {
      if (other->name == parameter->name) parameter = other;
    }
    parameters.push_back(parameter);
  }
  return parameters;
}

inline std::string json_of_parameter(const ops::OpParamDef* parameter) {
  constexpr const char* kOptions[] = {"optional", "optional", "required", "dynamic", "required"};
  constexpr const char* kForms[] = {"tensor", "scalar", "scalars", "array"};
  const auto name = [](auto value) { return json_of(name_of(value)); };
  return "[" + json_of(parameter->name) + ", " + json_of(kOptions[parameter->option]) + ", " +
         json_of(kForms[static_cast<int>(parameter->form)]) + ", " + json_list(parameter->types, name) + ", " +
         json_of(parameter->type_like) + "]";
}

inline std::string json_of_attribute(const ops::OpAttrDef* attribute) {
  constexpr const char* kKinds[] = {"bool", "int", "float", "str", "bools", "ints", "floats", "lists"};
  return "[" + json_of(attribute->name) + ", " + json_of(kKinds[static_cast<int>(attribute->value.kind)]) + ", " +
         (attribute->is_required ? "null" : json_of(attribute->value)) + "]";
}

/// A line of JSON for each operator, and for each tiling struct.
int describe(const char* path) {
  FILE* file = fopen(path, "w");
  if (file == nullptr) return 1;
  for (const Definition* each = Definition::last; each != nullptr; each = each->next) {
    const ops::OpDef& op = *each->op;
    fprintf(file, "[\"operator\", %s, %s, %s, %s, %s, %s]\n", json_of(op.tileprobe_type).c_str(),
            json_list(parameters_of(op, false), json_of_parameter).c_str(),
            json_list(parameters_of(op, true), json_of_parameter).c_str(),
            json_list(op.tileprobe_attributes, json_of_attribute).c_str(), json_of(op.tileprobe_core.chips).c_str(),
            op.tileprobe_core.is_simulated ? "true" : "false");
  }
  for (const TilingClass* each = TilingClass::last; each != nullptr; each = each->next) {
    LayoutPrinter printer(file);
    fprintf(file, "[\"tiling\", \"%s\", ", each->owner);
    each->print(printer);
    fputs("]\n", file);
  }
  return fclose(file);
}

}  // namespace tileprobe::op
