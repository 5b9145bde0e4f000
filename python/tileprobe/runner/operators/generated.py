"""The sources that the vendor's build generates for an operator."""

import re
from typing import Any

from tileprobe._build import OWN_HEADERS
from tileprobe.runner.operators.description import TYPES, Definition, Parameter
from tileprobe.runner.operators.layout import Entry

VARIANT_SYMBOL = "tileprobe_variant"
CPU_MODE = {"ASCENDC_CPU_DEBUG": "1", "__CCE_KT_TEST__": "1"}

RUNTIME = str(OWN_HEADERS / "tileprobe" / "operator" / "runtime.cpp")
DESCRIBING_MAIN = """namespace tileprobe::op { int describe(const char*); }
int main(int, char** words) { return tileprobe::op::describe(words[1]); }
"""
CALLING_MAIN = """namespace tileprobe::op { int call_from_python(char**); }
int main(int, char** words) { return tileprobe::op::call_from_python(words + 1); }
"""
TESTING_MAIN = """int main(int count, char** words) {
  testing::InitGoogleTest(&count, words);
  return RUN_ALL_TESTS();
}
"""

_ATTRIBUTES = {"bool": "bool", "int": "int64_t", "float": "double", "str": "const char*"}
_ATTRIBUTES |= {"bools": "const aclBoolArray*", "floats": "const aclFloatArray*"}


def macros(values: dict[str, str]) -> str:
    """What the user gives with -D wins."""
    return "".join(f"#ifndef {name}\n#define {name} {value}\n#endif\n" for name, value in values.items())


def includes(*names: str) -> str:
    return "".join(f"#include <{name}>\n" for name in names)


def as_ours(name: str) -> str:
    """What follows is never the line of a finding."""
    path = str(OWN_HEADERS.resolve() / "generated" / name)
    return '#line 1 "' + re.sub(r'["\\]', r"\\\g<0>", path) + '"\n'


def type_macros(types: dict[str, str]) -> dict[str, str]:
    named = {f"DTYPE_{name.upper()}": TYPES[kind][0] for name, kind in types.items() if kind in TYPES}
    return named | {f"ORIG_DTYPE_{name.upper()}": kind for name, kind in types.items()}


def default_tiling(struct: str) -> str:
    return (
        "#undef GET_TILING_DATA\n"
        f"#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT({struct}, name, address)\n"
    )


def tiling_structs(structs: list[dict[str, Any]]) -> str:
    """The kernel's copies of structs that the host declares field by field."""
    texts: dict[str, str] = {}
    vendors = "".join(path.read_text() for path in (OWN_HEADERS / "kernel_tiling").glob("*.h"))

    def declare(struct: dict[str, Any]) -> None:
        fields = []
        for field in struct["fields"]:
            kind = field["type"].rpartition("::")[2]
            is_nested = field["struct"] or kind.endswith("Tiling")
            if field["struct"] and not re.search(rf"\b{kind}\b", vendors):
                declare(field["struct"])
            extent = f"[{field['count']}]" if field["count"] else ""
            fields.append(f"  {'alignas(8) ' if is_nested else ''}{kind} {field['name']}{extent} = {{}};\n")
        texts.setdefault(struct["name"], f"struct alignas(8) {struct['name']} {{\n{''.join(fields)}}};\n")

    for struct in structs:
        declare(struct)
    return includes("kernel_tiling/kernel_tiling.h") + "".join(texts.values())


def variant_entry(entry: Entry) -> str:
    """Calls the kernel with the template arguments that TILING_KEY_VAR holds."""
    values = [
        f"::tileprobe::op::decode_key(g_tilingDeclareParams, TILING_KEY_VAR, {index})"
        for index in range(len(entry.template))
    ]
    pairs = zip(values, entry.template, strict=True)
    head = ", ".join(f"TypeFromId<{value}>::type" if is_type else value for value, is_type in pairs)
    arguments = ", ".join(f"arguments[{index}]" for index in range(len(entry.parameters)))
    callee = f"{entry.name}<{head}>" if head else entry.name
    body = f'extern "C" void {VARIANT_SYMBOL}(uint8_t* const* arguments) {{ {callee}({arguments}); }}\n'
    return as_ours("variant.cpp") + body


def kernel_stub(operator: str, entry: Entry, has_c_linkage: bool) -> str:
    """For a test that only declares its kernel."""
    return (
        includes("tileprobe/operator/service.h")
        + as_ours("stub.cpp")
        + ('extern "C" ' if has_c_linkage else "")
        + f"void {entry.name}({', '.join(f'uint8_t* {name}' for name in entry.parameters)}) {{\n"
        + f"  uint8_t* const tileprobe_arguments[] = {{{', '.join(entry.parameters)}}};\n"
        + f'  tileprobe::op::kernel_variant("{operator}", tileprobe_chosen_tiling_key())(tileprobe_arguments);\n}}\n'
    )


def aclnn_header(op: Definition) -> str:
    """An output that has an input's name is that input."""
    names = {each.name: f"input{index}" for index, each in enumerate(op.inputs)}
    parameters = [f"const {_acl_type(each)}* {names[each.name]}" for each in op.inputs]
    steps = [f"add_input(call, {name})" for name in names.values()]
    for index, attribute in enumerate(op.attributes):
        parameters.append(f"{_ATTRIBUTES.get(attribute.kind, 'const aclIntArray*')} attribute{index}")
        steps.append(f"add_attribute(call, attribute{index})")
    for index, output in enumerate(op.outputs):
        if output.name not in names:
            parameters.append(f"const {_acl_type(output)}* output{index}")
        steps.append(f"add_output(call, {names.get(output.name, f'output{index}')})")
    body = "".join(f"  tileprobe::op::{step};\n" for step in steps)
    return f"""#pragma once
{includes("tileprobe/operator/aclnn.h")}{as_ours("aclnn.h")}
inline aclnnStatus aclnn{op.name}GetWorkspaceSize({", ".join(parameters)}, uint64_t* bytes, aclOpExecutor** executor) {{
  aclOpExecutor* call = tileprobe::op::begin_call("{op.name}");
{body}  return tileprobe::op::prepare(call, bytes, executor);
}}
inline aclnnStatus aclnn{op.name}(void* workspace, uint64_t bytes, aclOpExecutor* executor, aclrtStream) {{
  return tileprobe::op::execute(executor, workspace, bytes);
}}
"""


def _acl_type(parameter: Parameter) -> str:
    if parameter.form == "array":
        return {"DT_FLOAT": "aclFloatArray", "DT_BOOL": "aclBoolArray"}.get("".join(parameter.types[:1]), "aclIntArray")
    tensor = "aclTensorList" if parameter.option == "dynamic" else "aclTensor"
    return {"scalar": "aclScalar", "scalars": "aclScalarList"}.get(parameter.form, tensor)
