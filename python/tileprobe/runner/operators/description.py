"""What an operator's host code registers, and what one call of its tiling function is given."""

import json
from typing import Any, NamedTuple


class Parameter(NamedTuple):
    name: str
    option: str  # required, optional or dynamic
    form: str  # tensor, scalar, scalars or array
    types: list[str]  # "DT_FLOAT", for each combination.
    type_like: str  # The input whose type it has, or nothing.


class Attribute(NamedTuple):
    name: str
    kind: str  # bool, int, float, str, bools, ints, floats or lists
    default: Any  # None if it is required.


class Definition(NamedTuple):
    name: str
    inputs: list[Parameter]
    outputs: list[Parameter]
    attributes: list[Attribute]
    chips: str
    is_simulated: bool

    @property
    def parameters(self) -> list[Parameter]:
        return self.inputs + self.outputs

    def combinations(self) -> list[dict[str, str]]:
        """The type of each parameter, in each way that it can be built."""
        count = max((len(each.types) for each in self.parameters), default=0)
        found = []
        for index in range(max(count, 1)):
            own = {each.name: each.types[min(index, len(each.types) - 1)] for each in self.parameters if each.types}
            found.append({each.name: own[each.type_like] for each in self.parameters if each.type_like in own} | own)
        return found

    def types_in(self, call: "Call") -> dict[str, str]:
        """An absent input has the type that goes with the others."""
        pairs = [*zip(self.inputs, call.inputs, strict=False), *zip(self.outputs, call.outputs, strict=False)]
        given = {parameter.name: tensors[0].type for parameter, tensors in pairs if tensors}
        return max(self.combinations(), key=lambda types: len(types.items() & given.items())) | given


class Description(NamedTuple):
    definitions: dict[str, Definition]
    tilings: dict[str, dict[str, Any]]  # Structs, by the operator or the OPERATOR_KEY that they are registered for.

    @staticmethod
    def parse(text: str) -> "Description":
        description = Description({}, {})
        for kind, name, *facts in map(json.loads, text.splitlines()):
            if kind == "operator":
                inputs, outputs = ([*map(Parameter._make, rows)] for rows in facts[:2])
                attributes = [*map(Attribute._make, facts[2])]
                description.definitions[name] = Definition(name, inputs, outputs, attributes, *facts[3:])
            elif facts[0]:
                description.tilings[name] = facts[0]
        return description


class Tensor(NamedTuple):
    type: str
    format: str
    shape: list[int]
    is_read_on_host: bool


class Call(NamedTuple):
    operator: str
    inputs: list[list[Tensor]]  # For each that is declared: none, one, or the members of a list.
    outputs: list[list[Tensor]]
    attributes: list[Any]

    @staticmethod
    def of(operator: str, inputs: Any, outputs: Any, attributes: Any) -> "Call":
        sides = ([[*map(Tensor._make, group)] for group in side] for side in (inputs, outputs))
        return Call(operator, next(sides), next(sides), attributes)


# For each type, its names in a kernel and in NumPy.
TYPES = {
    "DT_FLOAT": ("float", "float32"),
    "DT_FLOAT16": ("half", "float16"),
    "DT_BF16": ("bfloat16_t", "bfloat16"),
    "DT_DOUBLE": ("double", "float64"),
    "DT_BOOL": ("bool", "bool"),
    "DT_INT4": ("AscendC::int4b_t", ""),
    "DT_COMPLEX64": ("complex64", "complex64"),
    **{
        f"DT_{sign.upper()}INT{bits}": (f"{sign}int{bits}_t", f"{sign}int{bits}")
        for sign in ("", "u")
        for bits in (8, 16, 32, 64)
    },
}
