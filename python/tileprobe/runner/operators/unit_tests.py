"""Builds an operator's kernel tests as its repository would, and lays out the folders that they expect."""

import os
import re
import shutil
from collections import Counter
from pathlib import Path

from tileprobe import ascendc
from tileprobe._program import Program
from tileprobe.runner.operators import generated, layout
from tileprobe.runner.operators.description import TYPES
from tileprobe.runner.operators.headers import included_by
from tileprobe.runner.operators.server import Server
from tileprobe.runner.operators.workshop import Workshop, unsupported
from tileprobe.runner.project import files
from tileprobe.runner.project.sources import code_of, has_main
from tileprobe.runner.witness import Witness

_HELPERS = re.compile(r"(^|/)tests/")
_DATA_PATH = re.compile(r'"(?:\.\./|/)*((?:\w+/)*?(\w+))/tests/ut/op_kernel')
_RELATIVE_PATH = re.compile(r'["\s]((?:\.\./)+(?:\w+/)*?(\w+))/tests/ut/op_kernel')
_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')


class UnitTests:
    def __init__(self, workshop: Workshop, tests: list[str], witness: Witness) -> None:
        self._workshop = workshop
        self._witness = witness
        self._package = workshop.package
        self._tests, defines = self._one_suite(self._for_our_chip(tests))
        folder = os.path.join(self._package.folder, layout.UNIT_TESTS)
        others = [path for path in layout.sources_in(folder) if path not in self._package.unit_tests()]
        # Such as one that instantiates the kernel's template.
        self._companions = [path for path in others if os.path.basename(path) in workshop.settings.test_files]
        self._files = workshop.headers.closure([*self._tests, *self._companions])
        self._test_code = "\n".join(code_of(file) for file in self._files if self._is_test(file))
        self._operator = next(iter(self._package.definitions()), self._package.name)
        self._defines = generated.CPU_MODE | {"KERNELUT": "1"} | defines
        self._is_tiled_by_host = any("tiling_context" in name for file in self._files for name in included_by(file))

    def build(self) -> tuple[Program, Server]:
        own_struct = self._tests_own_struct()
        try:
            return self._build(own_struct)
        except ascendc.CompileError as error:
            if own_struct is None or own_struct in self._files or error.obstacles[0][2] != own_struct:
                raise
        self._witness.assume(
            f"{os.path.basename(own_struct)} does not compile and no test includes it, so it was left out"
        )
        return self._build(None)

    def _build(self, own_struct: str | None) -> tuple[Program, Server]:
        workshop = self._workshop
        workshop.kernel_prelude = own_struct and workshop.include(own_struct)
        named = set(re.findall(r"\w+", _STRING.sub("", self._test_code)))
        entries = [each for each in self._package.entries() if each.name in named]
        kernels = list(dict.fromkeys(each.file for each in entries or self._package.entries()[:1]))
        declared = [each for each in entries if each.file not in self._files or self._is_launched_bare(each)]
        # Where the test says which types and key it wants, it gets the variant that a device would run.
        on_demand = [each for each in declared[:1] if self._is_tiled_by_host or _needs_constant_key(each)]
        if not (on_demand and self._is_tiled_by_host):
            self._defines = self._guess_types(kernels) | self._defines
        prelude = generated.macros(self._defines) + generated.includes("cstring", "kernel_operator.h")
        structs = workshop.tiling_prelude(self._operator, kernels[0]) if kernels else ""
        prelude += generated.includes(os.path.basename(workshop.write("tiling_prelude.h", "#pragma once\n" + structs)))
        if (name := f"{self._package.name}_tiling_data.h") in workshop.headers.missing:
            workshop.write(name, generated.includes("tiling_prelude.h"))

        linked = list(dict.fromkeys(each.file for each in declared if each not in on_demand))
        texts = {file: prelude + workshop.include(file) for file in [*self._tests, *self._companions, *linked]}
        if not any(map(has_main, self._tests)):
            texts[self._tests[0]] += generated.as_ours("main.cpp") + generated.TESTING_MAIN
        sources = [workshop.write(f"{number}/{Path(file).stem}.cpp", texts[file]) for number, file in enumerate(texts)]
        for entry in on_demand:
            has_c_linkage = re.search(rf'extern\s*"C"[^;(]*\b{entry.name}\s*\(', self._test_code) is not None
            sources.append(workshop.write("stub.cpp", generated.kernel_stub(self._operator, entry, has_c_linkage)))
            workshop.prepare_variants(self._operator)
        sources += workshop.headers.with_implementations(self._tests, _HELPERS)[len(self._tests) :]
        if self._is_tiled_by_host:
            host = workshop.host_sources(self._operator)
            sources += [file for file in host if file not in self._files and not _only_defines(file)]
        workshop.headers.closure(linked)
        program = workshop.build(sources, {"BUILD_SOC_VERSION": "ascend910b"})
        scripts = [str(path) for folder in self._data_folders().values() for path in sorted(Path(folder).rglob("*.py"))]
        return program, Server({self._operator: workshop}, self._defines, scripts)

    def enter_scratch(self, root: str) -> None:
        """Makes `root` look like the repository, and enters the folder in which its tests run."""
        for place, folder in self._data_folders().items():
            files.copy_project(folder, os.path.join(root, place, layout.UNIT_TESTS))
        os.makedirs(os.path.join(root, layout.BUILD_FOLDER), exist_ok=True)
        for script in Path(self._package.folder, layout.UNIT_TESTS).rglob("*.py"):
            if script.name in self._workshop.settings.test_files:  # The build copies it.
                shutil.copy(script, os.path.join(root, layout.BUILD_FOLDER))
        for mark in ("CMakeLists.txt", "README.md"):  # Helpers know the root by these.
            Path(root, mark).touch()
        os.chdir(os.path.join(root, layout.BUILD_FOLDER))

    def _data_folders(self) -> dict[str, str]:
        """For each operator's path that the tests may name, its tests. They often name one that it has moved from."""
        package = self._package
        steps = os.path.relpath(package.folder, package.root).split(os.sep)
        places = {os.path.join(*steps[start:]): package.folder for start in range(len(steps))}
        for path, name in _DATA_PATH.findall(self._test_code):
            for start in range(len(steps)):
                places.setdefault(os.path.join(*steps[:start], path), package.neighbour(name) or package.folder)
        for path, name in _RELATIVE_PATH.findall(self._test_code):  # Some count on another working folder.
            if not (place := os.path.normpath(os.path.join(layout.BUILD_FOLDER, path))).startswith(".."):
                places.setdefault(place, package.neighbour(name) or package.folder)
        folders = {place: os.path.join(folder, layout.UNIT_TESTS) for place, folder in places.items()}
        return {place: folder for place, folder in folders.items() if os.path.isdir(folder)}

    def _is_launched_bare(self, entry: layout.Entry) -> bool:
        """A template without its arguments, which the tiling key must then give."""
        return bool(entry.template and re.search(rf"\bICPU_RUN_KF\s*\(\s*{entry.name}\s*,", self._test_code))

    def _one_suite(self, tests: list[str]) -> tuple[list[str], dict[str, str]]:
        """Those that make one program, with its defines."""
        suites = self._workshop.settings.suites
        for name, defines in suites.items() if len(suites) > 1 else ():
            if own := [test for test in tests if os.path.basename(test).startswith(f"test_{name}")]:
                if own != tests:
                    self._witness.assume(
                        f"of the suites {', '.join(suites)}, {name} ran; give a test's file for another"
                    )
                return own, defines
        return tests, next(iter(suites.values()), {})

    def _is_test(self, file: str) -> bool:
        return _HELPERS.search(os.path.relpath(file, self._package.root)) is not None

    def _for_our_chip(self, tests: list[str]) -> list[str]:
        def is_ours(test: str) -> bool:
            kernels = [name for name in included_by(test) if name.endswith(".cpp")]
            return not self._package.is_for_other_chip(test) and not any(map(layout.OTHER_CHIP.search, kernels))

        ours = list(filter(is_ours, tests))
        chips = self._workshop.settings.test_chips
        if not ours or any("950" in chip or "910_95" in chip for chip in chips):
            message = f"the tests of {self._package.name} are for {', '.join(chips) or 'another chip'}"
            raise unsupported(f"{message}, and tileprobe simulates Atlas A2 and A3", tests[0], "TEST")
        return ours

    def _tests_own_struct(self) -> str | None:
        """The header in which the tests declare the tiling struct by hand, in place of the generated one."""
        folder = os.path.join(self._package.folder, layout.UNIT_TESTS)
        named = [os.path.join(folder, self._package.name + ending) for ending in ("_tiling_def.h", "_tiling.h")]
        included = [file for file in self._files if self._is_test(file) and file.endswith(".h")]
        defining = [file for file in included if re.search(r"#\s*define\s+GET_TILING_DATA", code_of(file))]
        kernels = self._workshop.headers.closure([entry.file for entry in self._package.entries()])
        words = set(re.findall(r"\w+", "\n".join(map(code_of, kernels))))
        fitting = [file for file in defining if words & set(re.findall(r"\b(?:struct|class)\s+(\w+)", code_of(file)))]
        return next(
            filter(os.path.isfile, named + (fitting if self._workshop.host_declares_tiling() else defining)), None
        )

    def _guess_types(self, kernels: list[str]) -> dict[str, str]:
        """For the DTYPE_ macros that nothing defines: the definition's types that the tests mention most."""
        workshop = self._workshop
        sources = workshop.headers.closure([*kernels, *self._tests, *filter(None, [self._tests_own_struct()])])
        code = "\n".join(map(code_of, sources))
        used = set(re.findall(r"\bDTYPE_\w+", code)) - set(re.findall(r"#\s*define\s+(\w+)", code))
        used -= {*self._defines, *workshop.defines, *re.findall(r"\b(DTYPE_\w+)\s*=", code)}
        # A test's own default is meant for its kernel too.
        defaults = dict(re.findall(r"#\s*ifndef\s+(DTYPE_\w+)\s+#\s*define\s+\1[ \t]+(\w+)", self._test_code))
        if not used or self._operator not in self._package.definitions():
            return defaults
        words = Counter(re.findall(r"\w+", "\n".join(map(code_of, self._tests))))
        given = defaults | self._defines | workshop.defines

        def score(types: dict[str, str]) -> tuple[int, int]:
            agreed = len(generated.type_macros(types).items() & given.items())
            return agreed, sum(words[word] for kind in types.values() for word in {kind, *TYPES.get(kind, ())})

        best = max(workshop.definition(self._operator).combinations(), key=score)
        chosen = {name: value for name, value in generated.type_macros(best).items() if name in used}
        if chosen:
            listed = ", ".join(f"{name}={value}" for name, value in chosen.items())
            self._witness.assume(
                f"nothing defines the kernel's types, so it was built with {listed}; -D chooses others"
            )
        return defaults | chosen


def _needs_constant_key(entry: layout.Entry) -> bool:
    return bool(entry.template or re.search(r"(#\s*(el)?if|constexpr\s*\().*\bTILING_KEY_", code_of(entry.file)))


def _only_defines(file: str) -> bool:
    return file.endswith("_def.cpp") and "Tiling" not in code_of(file)
