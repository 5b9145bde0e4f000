"""Builds the parts of one package: its host code, and each variant of a kernel when it is first launched."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from tileprobe import _core, ascendc
from tileprobe._build import OWN_HEADERS, define_list, path_list
from tileprobe._program import Program, build_program
from tileprobe.runner.operators import generated, layout, settings
from tileprobe.runner.operators.description import Call, Definition, Description
from tileprobe.runner.operators.headers import Headers
from tileprobe.runner.project.files import read_text
from tileprobe.runner.project.sources import code_of

_HOST_CODE = re.compile(r"\b(OP_ADD|IMPL_OP\w*|TilingContext|InferShapeContext|REGISTER_TILING_\w+)\b")
_SHARED_HOST_CODE = re.compile(r"(^|/)op_host/(?!op_api/)")
_GENERATED_ROOT = "TILEPROBE_GENERATED"


def unsupported(message: str, file: str | None = None, mention: str = "") -> ascendc.CompileError:
    """It is placed at the first line of the file that holds `mention`."""
    lines = read_text(file).splitlines() if file else []
    line = next((number for number, text in enumerate(lines, 1) if mention in text), 1)
    return ascendc.CompileError(message, [("unsupported", message, file, line if file else None)])


class Workshop:
    def __init__(self, package: layout.Package, scratch: str, defines: dict[str, str], folders: list[str]) -> None:
        """`defines` and `folders` are the user's."""
        self.package = package
        self.settings = settings.read(package)
        self.defines = defines
        self.kernel_prelude: str | None = None  # In place of the tiling struct that the host declares.
        self._scratch = scratch
        # Deep enough for the headers that are included as "../../other/x.h".
        # With no operator's name in it, all operators share the compiled helpers of their repository.
        self._generated = os.path.join(scratch, "generated", "operators", "operator", "sources")
        self._variants: dict[str, int] = {}
        self._descriptions: dict[tuple[str, ...], Description] = {}
        places = [
            *(os.path.join(package.folder, part) for part in (layout.UNIT_TESTS, "op_kernel", "op_host", "")),
            *(os.path.join(package.root, part) for part in (layout.UNIT_TESTS, "tests/ut/common", "common/inc", "")),
            os.path.dirname(package.folder) if package.root != package.folder else package.folder,
        ]
        self.headers = Headers(
            package, [*folders, *filter(os.path.isdir, dict.fromkeys(map(os.path.normpath, places)))]
        )

    def write(self, name: str, text: str) -> str:
        path = Path(os.path.normpath(os.path.join(self._generated, name)))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, errors="surrogateescape")
        return str(path)

    def include(self, path: str) -> str:
        """By a name that holds wherever the package lies."""
        return generated.includes(os.path.relpath(path, self.package.root))

    def build(self, sources: list[str], defines: dict[str, str] | None = None) -> Program:
        with self._building() as folders:
            defines = (defines or {}) | self.defines
            # Host code may call the tiling of another chip, which is left out, in a branch that is never taken here.
            options = {"auto_sync": self.settings.auto_sync, "binds_late": self.headers.meets_other_chip}
            return build_program(sources, include_dirs=folders, defines=defines, **options)

    def host_sources(self, operator: str, infers: bool = False) -> list[str]:
        """With the runtime that they need."""
        home = os.path.dirname(
            self.package.definitions().get(operator, os.path.join(self.package.folder, "op_host", ""))
        )
        own = [path for path in self.package.sources() if path.startswith(home + os.sep)]
        others = filter(None, map(self.package.neighbour, self.settings.dependencies))
        shared = [path for folder in others for path in layout.sources_under(os.path.join(folder, "op_host"))]
        registers = re.compile(rf"\b(IMPL_OP\w*|REGISTER_\w+)\s*\(\s*\"?{operator}\b")
        own += [path for path in shared if registers.search(code_of(path)) and not self.package.is_for_other_chip(path)]
        chosen = [path for path in own if _is_host_code(path) and (infers or not _only_infers(path))]
        return [*self.headers.with_implementations(chosen, _SHARED_HOST_CODE), generated.RUNTIME]

    def definition(self, operator: str) -> Definition:
        file = self.package.definitions()[operator]
        # Older projects keep the tiling function there too, with its helpers elsewhere.
        sources = self.host_sources(operator)[:-1] if "SetTiling" in code_of(file) else [file]
        definitions = self._describe(sources).definitions
        found = next(
            (each for name, each in definitions.items() if layout.spelling(name) == layout.spelling(operator)), None
        )
        if found is None:
            raise _core.InputError(f"{file} does not register {operator} with OP_ADD")
        if not found.is_simulated:
            message = f"{operator} is defined for {found.chips or 'no AI core'}, and not for Atlas A2 or A3"
            raise unsupported(message, file, "AddConfig")
        return found

    def host_declares_tiling(self) -> bool:
        headers = Path(self.package.folder, "op_host").rglob("*.h")
        return any("REGISTER_TILING_DATA_CLASS" in code_of(str(path)) for path in headers)

    def tiling_prelude(self, operator: str, kernel: str, key: int | None = None) -> str:
        """What gives the kernel its tiling struct."""
        if self.kernel_prelude is not None:
            return self.kernel_prelude
        code = "\n".join(map(code_of, self.headers.closure([kernel])))
        if registered := re.findall(r"\bREGISTER_TILING_DEFAULT\s*\(\s*([\w:]+)\s*\)", code):
            return generated.default_tiling(registered[0]) if len(set(registered)) == 1 else ""
        host = self.headers.closure(self.host_sources(operator)[:-1])
        declaring = [file for file in host if "REGISTER_TILING_DATA_CLASS" in code_of(file)]
        if not declaring or re.search(r"#\s*define\s+GET_TILING_DATA\b", code):
            return ""
        if any(not file.endswith((".h", ".hpp")) for file in declaring):
            sources = self.host_sources(operator)[:-1]
        else:
            text = generated.includes("register/op_def_registry.h") + "".join(map(self.include, declaring))
            sources = [self.write(f"{operator}_structs.cpp", text)]
        tilings = self._describe(sources).tilings
        by_spelling = {layout.spelling(owner): struct for owner, struct in tilings.items()}
        default = tilings.get(f"{operator}_{key}") or by_spelling.get(layout.spelling(operator))
        structs = [
            struct for struct in tilings.values() if not re.search(rf"\b(struct|class)\s+{struct['name']}\s*{{", code)
        ]
        return generated.tiling_structs(structs) + (generated.default_tiling(default["name"]) if default else "")

    def prepare_variants(self, operator: str) -> None:
        """Does what takes a program of its own, which cannot run while another asks for a variant."""
        entry = self.entry(operator)
        self.tiling_prelude(operator, entry.file)
        if self._depends_on_types(entry) and operator in self.package.definitions():
            self.definition(operator)

    def variant(self, operator: str, key: int, call: Call | None, defines: dict[str, str]) -> int:
        """The address of a function that calls the kernel, as built for this key and for the call's types."""
        entry = self.entry(operator)
        values = self.settings.kernel_defines | defines | {"TILING_KEY_VAR": f"{key}UL"}
        if call and self._depends_on_types(entry):
            op = self.definition(operator)
            values |= generated.type_macros(op.types_in(call))
            pairs = zip(op.parameters, call.inputs + call.outputs, strict=False)
            values |= {f"FORMAT_{each.name.upper()}": f"FORMAT_{given[0].format}" for each, given in pairs if given}
        text = generated.macros(values) + generated.includes("cstring", "tileprobe/operator/variant.h")
        text += self.tiling_prelude(operator, entry.file, key) + self.include(entry.file)
        text += generated.variant_entry(entry)
        if text not in self._variants:
            sources = path_list(self.write(f"{entry.name}_variant.cpp", text))
            with self._building() as folders:
                options = path_list(folders), define_list(self.defines), OWN_HEADERS, self.settings.auto_sync
                self._variants[text] = _core.Module(sources, *options).address_of(generated.VARIANT_SYMBOL)
        return self._variants[text]

    def entry(self, operator: str) -> layout.Entry:
        return layout.entry_of(self.package, operator)

    def _depends_on_types(self, entry: layout.Entry) -> bool:
        return any(
            re.search(r"\b(ORIG_DTYPE|DTYPE|FORMAT)_", code_of(file)) for file in self.headers.closure([entry.file])
        )

    def _describe(self, sources: list[str]) -> Description:
        if tuple(sources) not in self._descriptions:
            self.headers.closure(sources)
            program = self.build([self.write("describe.cpp", generated.DESCRIBING_MAIN), *sources, generated.RUNTIME])
            path = os.path.join(self._scratch, "description.json")
            if failure := program.run(["describe", path]).failure:
                raise _core.InputError(f"the host code of {self.package.name} fails as it is loaded: {failure}")
            self._descriptions[tuple(sources)] = Description.parse(read_text(path))
        return self._descriptions[tuple(sources)]

    @contextlib.contextmanager
    def _building(self) -> Iterator[list[str]]:
        """Gives the include folders. The cache does not see where the generated files lie."""
        for name, target in self.headers.forwarded.items():
            self.write(name, generated.includes(target))
        os.environ[_GENERATED_ROOT] = self._scratch
        try:
            yield [*self.headers.folders, self._generated]
        finally:
            del os.environ[_GENERATED_ROOT]


def _is_host_code(path: str) -> bool:
    code = code_of(path)
    is_marked = _HOST_CODE.search(code) or _SHARED_HOST_CODE.search(path)
    return bool(is_marked) and not re.search(r"__global__|\bopdev/|\bint\s+main\s*\(", code)


def _only_infers(path: str) -> bool:
    return "IMPL_OP" in code_of(path) and not re.search(r"Tiling|OP_ADD", code_of(path))
