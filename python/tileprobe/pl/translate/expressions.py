"""Gives the value of an expression, and emits what computes it."""

import ast
import enum
from typing import Any

from tileprobe.pl import annotations, language, scalars
from tileprobe.pl.annotations import Annotation, DynVar, MemRef
from tileprobe.pl.errors import ParserSyntaxError, UndefinedVariableError, rejected, unsupported
from tileprobe.pl.functions import method_name
from tileprobe.pl.names import Namespace
from tileprobe.pl.translate import calls, carrying, statements, subscripts
from tileprobe.pl.translate.state import Translation
from tileprobe.pl.values import Declared, Scalar, Shaped

_OPERATORS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "div",
    ast.FloorDiv: "floor_div",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.BitAnd: "bit_and",
    ast.BitOr: "bit_or",
    ast.BitXor: "bit_xor",
    ast.LShift: "shift_left",
    ast.RShift: "shift_right",
    ast.MatMult: "matmul",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}
_ON_TENSORS = {name: name for name in ("add", "sub", "mul", "div", "matmul")} | {"mod": "rem"}
BUILTINS = {each.__name__: each for each in (abs, bool, float, int, len, list, max, min, range, round, sum, tuple)}
_LARGEST_GROWTH = 4096  # Of a power, a shift or a list: enough for any kernel, and quick.


def evaluate(t: Translation, node: ast.expr) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return _named(t, name)
        case ast.Attribute():
            return _attribute(t, node)
        case ast.Call():
            return calls.call(t, node)
        case ast.List(items) | ast.Tuple(items):
            values = evaluate_all(t, items)
            return values if isinstance(node, ast.List) else tuple(values)
        case ast.ListComp(item, clauses) | ast.GeneratorExp(item, clauses):
            outer, t.frame.variables = t.frame.variables, dict(t.frame.variables)
            values = _comprehended(t, item, clauses, _LARGEST_GROWTH)
            t.frame.variables = outer
            return values
        case ast.Dict(keys, items) if all(keys):
            return {evaluate(t, key): evaluate(t, item) for key, item in zip(keys, items, strict=True) if key}
        case ast.Subscript(base, index):
            return _subscript(t, evaluate(t, base), index)
        case ast.Slice(lower, upper, step):
            return slice(*(part and evaluate(t, part) for part in (lower, upper, step)))
        case ast.BinOp(left, operator, right):
            return binary(t, operator, evaluate(t, left), evaluate(t, right))
        case ast.UnaryOp(operator, operand):
            return _unary(t, operator, evaluate(t, operand))
        case ast.Compare(left, operators, others):
            sides = [evaluate(t, side) for side in (left, *others)]
            result = binary(t, operators[0], sides[0], sides[1])
            for relation, first, second in zip(operators[1:], sides[1:], sides[2:], strict=False):
                result = scalars.binary("bit_and", result, binary(t, relation, first, second))
            return result
        case ast.BoolOp(operator, parts):
            return _logical(t, isinstance(operator, ast.And), parts)
        case ast.IfExp(test, first, second):
            statements.branch(t, evaluate(t, test), *(_chooser(t, arm) for arm in (first, second)))
            return carrying.settled(t.frame.variables.pop("$choice"))
        case ast.JoinedStr(parts):
            return "".join(map(str, evaluate_all(t, parts)))
        case ast.FormattedValue(field):
            return evaluate(t, field)
    raise ParserSyntaxError(f"a kernel cannot hold the expression `{ast.unparse(node)}`")


def evaluate_all(t: Translation, nodes: list[ast.expr]) -> list[Any]:
    values: list[Any] = []
    for node in nodes:
        values += evaluate(t, node.value) if isinstance(node, ast.Starred) else [evaluate(t, node)]
    return values


def declared(t: Translation, node: ast.expr | None) -> Declared:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        node = ast.increment_lineno(ast.parse(node.value, mode="eval").body, node.lineno - 1)
    return annotations.declared_by(node and evaluate(t, node))


def variable(t: Translation, name: str) -> Any:
    value = carrying.settled(t.frame.variables.get(name, carrying.UNDEFINED), t.core.lane)
    return value[0] if isinstance(value, carrying.Lanes) else value


def truth(value: Any) -> Any:
    if isinstance(value, Shaped):
        raise rejected("a condition must be a scalar; read one element of the tensor")
    if not isinstance(value, Scalar):
        return bool(value)
    return value if value.dtype.name == "BOOL" else scalars.binary("ne", value, 0)


def binary(t: Translation, operator: ast.AST, left: Any, right: Any) -> Any:
    if isinstance(operator, ast.Is | ast.IsNot):
        return (left is right) == isinstance(operator, ast.Is)
    if isinstance(operator, ast.In | ast.NotIn) and not isinstance(left, Scalar):
        return (left in right) == isinstance(operator, ast.In)
    kind = _OPERATORS.get(type(operator), type(operator).__name__)
    if isinstance(left, Shaped) or isinstance(right, Shaped):
        if kind not in _ON_TENSORS:
            raise unsupported(f"the operator `{kind}` on tensors and tiles")
        return calls.operate(t, _ON_TENSORS[kind], [left, right], {})
    if isinstance(left, DynVar) or isinstance(right, DynVar):
        return DynVar("")
    growth = [right] if kind in ("pow", "shift_left") else []
    if kind == "mul" and not (scalars.is_number(left) and scalars.is_number(right)):
        growth = [left, right]
    if any(isinstance(each, int) and each > _LARGEST_GROWTH for each in growth):
        raise rejected("this constant is too large")
    result = scalars.binary(kind, left, right)
    if isinstance(result, int) and result.bit_length() > _LARGEST_GROWTH:
        raise rejected("this constant is too large")
    return result


def _comprehended(t: Translation, item: ast.expr, clauses: list[ast.comprehension], room: int) -> list[Any]:
    """It is written out, as for `deps=[ids[i] for i in range(4)]`. Nested clauses share the room."""
    if not clauses:
        return [evaluate(t, item)]
    members, values = evaluate(t, clauses[0].iter), []
    if not isinstance(members, range | list | tuple):
        raise ParserSyntaxError("a comprehension must be over a list, a tuple or a `range` with constant bounds")
    if members[room:]:
        raise rejected(f"a comprehension may take at most {_LARGEST_GROWTH} steps")
    for member in members:
        statements.assign(t, clauses[0].target, member)
        if all(truth(evaluate(t, test)) for test in clauses[0].ifs):
            values += _comprehended(t, item, clauses[1:], room // len(members))
    return values


def _chooser(t: Translation, arm: ast.expr) -> Any:
    def choose() -> None:
        value = evaluate(t, arm)
        t.frame.variables["$choice"] = value

    return choose


def _named(t: Translation, name: str) -> Any:
    value = variable(t, name)
    if value is not carrying.UNDEFINED:
        return value
    for scope in (t.frame.function.names, t.frame.extents, BUILTINS):
        if name in scope:
            return _plain(t, scope[name])
    raise UndefinedVariableError(f"`{name}` is not defined")


def _plain(t: Translation, value: Any) -> Any:
    """Something from outside the kernel."""
    if isinstance(value, DynVar):
        return t.frame.extents.get(value.name, value)
    if isinstance(value, list) or type(value) is tuple:
        return type(value)([_plain(t, each) for each in value])
    return value.item() if type(value).__module__ == "numpy" and value.ndim == 0 else value


def _attribute(t: Translation, node: ast.Attribute) -> Any:
    function = t.frame.function
    if method_name(node) and function.program:
        if node.attr not in function.program.functions:
            raise UndefinedVariableError(f"the program {function.program.name} has no function `{node.attr}`")
        return function.program.functions[node.attr]
    base = evaluate(t, node.value)
    if isinstance(base, Shaped | Scalar):
        if node.attr not in ("shape", "dtype"):
            raise rejected(f"a {type(base).__name__.lower()} has no attribute `{node.attr}`")
    elif function.is_text:
        is_dialect = base is language or isinstance(base, Namespace | enum.EnumMeta | enum.Enum)
        if not is_dialect or node.attr.startswith("_"):
            raise ParserSyntaxError(f"a text cannot reach `{ast.unparse(node)}`")
    return _plain(t, getattr(base, node.attr))


def _subscript(t: Translation, base: Any, node: ast.expr) -> Any:
    index = evaluate(t, node)
    if isinstance(base, Shaped):
        return subscripts.read(t, base, index)
    if isinstance(index, Scalar) and not isinstance(base, MemRef) and not _is_annotation(base):
        raise rejected("the index into a list or a tuple must be a constant; pl.array.create makes an array")
    return _plain(t, base[index])


def _is_annotation(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Annotation)


def _unary(t: Translation, operator: ast.unaryop, value: Any) -> Any:
    match operator:
        case ast.USub():
            return calls.operate(t, "neg", [value], {}) if isinstance(value, Shaped) else -value
        case ast.Invert():
            return calls.operate(t, "not_", [value], {}) if isinstance(value, Shaped) else -1 - value
        case ast.Not():
            return scalars.binary("eq", truth(value), 0)
    return value


def _logical(t: Translation, is_and: bool, parts: list[ast.expr]) -> Any:
    result = evaluate(t, parts[0])
    for part in parts[1:]:
        if isinstance(result, Scalar):
            result = scalars.binary("bit_and" if is_and else "bit_or", truth(result), truth(evaluate(t, part)))
        elif truth(result) == is_and:
            result = evaluate(t, part)
    return result
