"""The faults that the mutator plants. Each rule gives an edit, and the causes and lines that explain it."""

import blame
import cube_faults
import faults
import tiling_faults
from faults import LONG, OFFSET, SHORT, Rule, code, host, length, offset, reference, substitute, tensor, value

_BRACKETS = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_ATOM = rf"(?:[\w.]+(?:{_BRACKETS})?|{_BRACKETS})"
_START = r"(?<![\w.)\]])"
_DIALECT = r"(?:pypto|pl)\."
_EPSILON = r"\w*(?:EPS|eps)\w*"
_OTHER_OPS = (
    "Add:Sub,Mul Sub:Add Mul:Add,Div Div:Mul Max:Min Min:Max Adds:Muls Muls:Adds Maxs:Mins Mins:Maxs Abs:Relu Exp:Ln "
    "Ln:Sqrt Sqrt:Rsqrt ReduceMax:ReduceMin,ReduceSum ReduceSum:ReduceMax WholeReduceSum:WholeReduceMax add:sub "
    "sub:add mul:div div:mul exp:exp2,expm1 log:log2,log1p sqrt:rsqrt rsqrt:sqrt amax:amin sum:amax abs:relu "
    "maximum:minimum minimum:maximum tanh:sigmoid sigmoid:tanh erf:tanh neg:abs row_max:row_min,row_sum "
    "row_sum:row_max col_sum:col_max recip:rsqrt row_expand_sub:row_expand_add row_expand_mul:row_expand_div "
    "row_expand_div:row_expand_mul col_expand_mul:col_expand_add,col_expand_div col_expand_add:col_expand_sub"
)

# Where two rules give the same edit, the first one labels it.
# fmt: off
RULES: list[Rule] = [
    substitute("guard", "overflow formula", blame.guarded, value,
               (r" - \w*peak\b(?=\)|$)", ""), (r"(?:pypto\.|pl\.row_expand_)sub\((\w+), peak\)", r"\1"),
               (r"(?<=, )-\w*[pP]eak(?=, )", "0.0f"), (r"^.*\bSub\((\w+), \1, peak.*", "")),
    substitute("guard", "domain formula", blame.guarded, value,
               (rf" \+ {_EPSILON}", ""), (rf"^.*\b(?:Adds|Maxs)\((\w+), \1, {_EPSILON}.*", ""),
               (rf"{_DIALECT}(?:maximum|add)\(({_ATOM}), {_EPSILON}\)", r"\1")),
    faults.one_pass_variance,
    substitute("saturation", "overflow integer-overflow formula", blame.gap, value,
               (r", satmode=pypto\.SaturationMode\.ON", ""), (r"pypto\.clip\((\w+), [^()]*\)", r"\1"),
               (r"^.*\b(?:Mins|Maxs)\((\w+), \1, -?\w*LIMIT.*", ""),
               (r"^\s*(\w+) = pl\.m..imum\(\1, -?\w*LIMIT.*", "")),
    substitute("saturation", "overflow integer-overflow low-precision", blame.readers, value,
               (r"pypto\.matmul\((\w+, \w+), pypto\.DT_INT32\)",
                r"pypto.cast(pypto.cast(pypto.cast(pypto.cast(\g<0>, pypto.DT_INT16), pypto.DT_FP32), "
                r"pypto.DT_INT32), pypto.DT_INT32)")),
    substitute("operator", "formula", blame.statement, value,
               *((rf"\b{op}\(", *(f"{other}(" for other in others.split(",")))
                 for op, others in (pair.split(":") for pair in _OTHER_OPS.split())),
               (r" \+ ", " - "), (r" - ", " + "), (r" \* (?!sizeof)", " / ", " + "), (r" / ", " * "),
               (r" > ", " < "), (r"(?<=, )-(?=[a-z])", ""), (r"CMPMODE::LT", "CMPMODE::GT")),
    faults.constants,
    faults.operands,
    substitute("order", "formula", blame.statement, value,
               (r"\b(Sub|Div)\(([\w\[\]]+), ([\w\[\]]+), ([\w\[\]]+)", r"\1(\2, \4, \3"),
               (rf"\b(sub|div)\(({_ATOM}), ({_ATOM})\)", r"\1(\3, \2)"),
               (rf"{_START}({_ATOM}) ([-/]) ({_ATOM})", r"\3 \2 \1"),
               (r"\b(where\(\w+|Select\(\w+, \w+), (\w+), (\w+)", r"\1, \3, \2"),
               (r"concat\(\[(\w+), (\w+)\]", r"concat([\2, \1]")),
    faults.swapped_steps,
    substitute("axis", "formula wrong-offset", blame.statement, value,
               (r", -?1(?=, keepdim)", ", 0"), (r", 0(?=, keepdim)", ", 1"), (r"(softmax\(\w+), -1", r"\1, 0"),
               (r", [ab]_trans=True", ""), (r"(matmul\(\w+, \w+, [\w.]+)\)", r"\1, b_trans=True)"),
               (r"(matmul\(\w+, \w+, out_dtype=[\w.]+)\)", r"\1, b_trans=True)")),
    faults.dropped_statement,
    substitute("omitted-step", "formula", blame.gap, value,
               (rf"{_DIALECT}(?:exp|log|sqrt|abs|tanh|sigmoid|neg|erf|recip|relu)(?:\((\w+)\)|({_BRACKETS}))", r"\1\2"),
               (rf"{_DIALECT}(?:..._expand_)?(?:add|sub|mul|div|maximum)\(({_ATOM}), {_ATOM}\)", r"\1"),
               (rf" [-+*/] (?!sizeof){_ATOM}(?=[,);]|$)", "")),
    substitute("omitted-step", "core-overlap formula", blame.statement, code, (r", atomic=[\w.]+", "")),
    substitute("unit", SHORT, blame.readers, code, (r" \* sizeof\(\w+\)(?=\), )", "")),
    substitute("unit", OFFSET, blame.statement, code, (r"(?<=Gm\[)(\w+)\]", r"\1 * sizeof(float)]", r"\1 / 8]")),
    substitute("unit", LONG, blame.statement, code, (r"(DataCopy\(.*, \w+)\);", r"\1 * sizeof(half));")),
    substitute("unit", SHORT, blame.readers, code, (r"(DataCopy\(.*, \w+)\);", r"\1 / sizeof(half));")),
    substitute("offset", OFFSET, blame.statement, offset,
               (r" \* \w+", ""), (r" \+ \w+(?: \* \w+)?(?![\w(])", ""), (r" \+ ", " - "), (r" % ", " / "),
               (r"(?<=\w) \* (\w+)\b(?!\()", r" * (\1 - 1)", r" * (\1 + 8)"), (r"(?<=Gm)\[\w+\]", "")),
    substitute("offset", OFFSET, blame.statement, code,
               (r"(?<=, \[)([a-z][\w *]*), 0\]", r"\1 + 1, 0]", r"0, 0]", r"\1, 1]"),
               (r"(?<=, \[)([a-z][\w *]*), ([a-z][\w *]*)\](?=[,)])(?!\)$)", r"\2, \1]")),
    substitute("length", SHORT, blame.extent, length,
               (r"\((\w+) \+ [\w()]+ - 1\)", r"\1"), (r"pypto\.ceildiv\((.+?), (\w+)\)", r"\1 // \2"),
               (r" < (\w+); ", r" < \1 - 1; "), (r"loop\((\w+)\)", r"loop(\1 - 1)"),
               (r"(pl\.\w+\(.*)\):$", r"\1 - 1):")),
    substitute("length", LONG, blame.extent, length,
               (r"= .* \? ([A-Z_]+) : .*;", r"= \1;"), (r"= .* : ([A-Z_]+);", r"= \1;")),
    substitute("length", LONG, blame.readers, length, (r" < (\w+); ", r" <= \1; ")),
    substitute("length", SHORT, blame.readers, tensor, (r", (count|cols)\);", r", \1 - 8);", r", \1 / 2);")),
    substitute("length", LONG, blame.readers, tensor, (r"((?:Reduce|DataCopy)\w*\(.*), count\);", r"\1, TILE);")),
    substitute("valid-shape", f"padding {LONG}", blame.extent, code,
               (r", valid_shape=(\[[^\]]*\]|\w+)", ""), (r"\(.*\)\.min\((\w+)\)", r"\1"),
               (r"(valid_shape=\[\w+, [a-z]\w*)\]", r"\1 + 1]"), (rf"{_DIALECT}fillpad\((\w+), [^()]*\)", r"\1"),
               (r"pl\.min\((\w+), .*\)", r"\1"),
               (r"(?<=PadValue\.)(min|zero)", "max"), (r"(?<=PadValue\.)min", "zero")),
    substitute("valid-shape", f"{SHORT} padding", blame.extent, code,
               (r"(valid_shape=\[\w+)(, \w+)\]", r"\1 - 1\2]", r"\1\2 - 1]")),
    faults.narrowed_tensor,
    substitute("narrow-type", "low-precision overflow", blame.readers, value,
               (r"(?<=  )float (\w+) = (.*);", r"float \1 = static_cast<float>(static_cast<half>(\2));")),
    substitute("approximation", "approximate-instruction", blame.statement, value,
               (r"^(\s*(?:AscendC::)?)Sqrt\((\w+), (\w+), (\w+)\);",
                r"\1Rsqrt(\2, \3, \4);\n\1Reciprocal(\2, \2, \4);"),
               (r"^(\s*(?:AscendC::)?)Div\((\w+), (\w+), tmp, (\w+)\);",
                r"\1Reciprocal(tmp, tmp, \4);\n\1Mul(\2, \3, tmp, \4);")),
    substitute("round-mode", "round-mode", blame.statement, code,
               ("CAST_RINT", "CAST_TRUNC", "CAST_FLOOR", "CAST_CEIL", "CAST_ROUND"),
               (r", pypto\.CastMode\.CAST_RINT", ""),
               (r"(cast\(\w+, pypto\.DT_(?:FP|BF)16)\)", r"\1, pypto.CastMode.CAST_TRUNC)",
                r"\1, pypto.CastMode.CAST_CEIL)"),
               (r', mode="rint"', "", ', mode="trunc"', ', mode="floor"', ', mode="ceil"')),
    substitute("index-type", "integer-overflow wrong-offset", blame.statement, offset,
               (r"(?<=  )u?int(?:32|64)_t(?= \w+ = )", "uint8_t", "int16_t")),
    substitute("index-type", "integer-overflow wrong-length unwritten-output", blame.extent, length,
               (r"(?<=  )u?int(?:32|64)_t(?= \w+ = )", "uint8_t")),
    faults.clobbering,
    substitute("initialisation", "uninitialized", blame.unset, code,
               (r"^.*Duplicate\(\w+, 0\.0f, .*", ""), (r"pypto\.full\((\[.*\]), [^,]+, ", r"pypto.tensor(\1, "),
               (r"pl\.full(.*), value=.*", r"pl.create_tensor\1)"),
               (r"pl\.tile\.full(.*), value=.*", r"pl.create_tile\1)")),
    faults.hoisted_initialisation,
    substitute("sync", "missing-sync", blame.unordered, code, (r"^\s*(Sync|WaitPipe)<.*MTE.*>\(\);", "")),
    faults.skipped_queue,
    substitute("queue", "queue-misuse missing-sync", blame.queue, code,
               (r"^.*\.(EnQue|FreeTensor)\(.*", ""), (r"^\s*\w+ = \w+\.DeQue<.*", ""),
               (r"\.DeQue<", ".AllocTensor<")),
    faults.arguments,
    *tiling_faults.RULES,
    *cube_faults.RULES,
    substitute("argument", "argument-mismatch", blame.argument, host, (r"\.contiguous\(\)$", "")),
    substitute("stale-state", "stale-state", blame.argument, host, (r"^\s*\w+\.(zero_\(\)|fill\(0\))$", "")),
    substitute("stale-state", "stale-state formula uninitialized", blame.readers, code,
               (r"(?<=  )float \w+ = -?[\d.e]+f;", r"static \g<0>")),
    substitute("reference", "wrong-golden", blame.readers, reference,
               (r"(?<=\w)\.(float|double)\(\)", r".bfloat16()\g<0>"),
               (r"\.astype\(np\.float(32|64)\)", ".astype(np.float16)"),
               (r" - \w+\.a?max\([^()]*\)", ""), (r" \+ 1e-\d+", "")),
    substitute("tolerance", "tolerance accumulation-order tie-break", blame.nowhere, host,
               (r"rtol=[\de.-]+, atol=[\de.-]+", "rtol=1e-5, atol=1e-8", "rtol=1e-7, atol=0")),
]
# fmt: on
