"""Follows #include lines, and finds the headers that only the vendor's build puts within reach."""

import functools
import os
import re

from tileprobe._build import OWN_HEADERS
from tileprobe.runner.operators.layout import Package
from tileprobe.runner.project.sources import code_of

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include\s*[<"]([^">\n]+)[">]', re.MULTILINE)

# The vendor's headers go by many paths. Unlike a file among our own, a row here yields to the project's header.
_OURS = {
    r"(op_common/)?op_kernel/(math|platform)_util": "tileprobe/operator/arithmetic.h",
    r"(op_common/)?(op_host/)?tiling_base_class": "tileprobe/operator/tiling_steps.h",
    r"(op_common/)?(op_host/)?util/(math|shape|platform|const)_util": "tileprobe/operator/utilities.h",
    r"(op_common/)?(op_host/)?(tiling_base|infershape_(elewise|broadcast))_util": "tileprobe/operator/utilities.h",
    r"(op_common/)?atvoss/\w+/\w+_tiling": "tileprobe/operator/other_chips.h",
    r"(op_common/)?log/log|base/err_msg|(toolchain/)?slog": "tileprobe/operator/log.h",
    r"(base/context_builder/)?op_tiling_context_builder": "tileprobe/operator/builder.h",
    r"(exe_graph/)?runtime/\w+|base/registry/op_impl_space_registry_v2|register/(device_)?op_impl_registry\w*": (
        "register/op_impl_registry.h"
    ),
    r"register/(op_def|op_config_registry)": "register/op_def_registry.h",
    r"graph/(operator|ascend_string|(ge_)?error_codes)": "graph/tensor.h",
    r"utils/tiling/template_argument": "ascendc/host_api/tiling/template_argument.h",
}


@functools.cache
def included_by(file: str) -> list[str]:
    return _INCLUDE.findall(code_of(file))


class Headers:
    def __init__(self, package: Package, folders: list[str]) -> None:
        self._package = package
        self.folders = folders
        self.forwarded: dict[str, str] = {}  # For a name that the compiler would not find, one that it will.
        self.missing: dict[str, str] = {}  # Each with a file that includes it.
        self.meets_other_chip = False  # Whether host code includes a header of one.

    def closure(self, sources: list[str]) -> list[str]:
        """The sources, and the project's files that they include under any #if."""
        files = list(sources)
        for file in files:
            for name in included_by(file):
                path = self._find(name, file)
                if path is None or path in files:
                    continue
                if not self._package.is_for_other_chip(path):
                    files.append(path)
                elif f"{os.sep}op_host{os.sep}" in path:
                    self.meets_other_chip = True
                    files.append(path)
        return files

    def with_implementations(self, sources: list[str], may_link: re.Pattern[str]) -> list[str]:
        """Adds the source beside each header that they include."""
        files = self.closure(sources)
        beside = (os.path.splitext(file)[0] + ".cpp" for file in files)
        more = [path for path in dict.fromkeys(beside) if path not in files and os.path.isfile(path)]
        more = [path for path in more if may_link.search(os.path.relpath(path, self._package.root))]
        more = [path for path in more if not self._package.is_for_other_chip(path)]
        return self.with_implementations(sources + more, may_link) if more else sources

    def _find(self, name: str, includer: str) -> str | None:
        for folder in (os.path.dirname(includer), str(OWN_HEADERS), *self.folders):
            if os.path.isfile(path := os.path.join(folder, name)):
                return None if folder == str(OWN_HEADERS) else os.path.normpath(path)
        if ours := next((ours for names, ours in _OURS.items() if re.fullmatch(rf"({names})\.h", name)), None):
            self.forwarded[name] = ours
        elif staged := self._staged(name):
            self.forwarded[name] = os.path.relpath(staged, self._package.root)
            return staged
        else:
            self.missing.setdefault(name, includer)
        return None

    def _staged(self, name: str) -> str | None:
        """The build copies each op_kernel to a folder that is named after its operator, beside the common `inc`."""
        found = re.fullmatch(r"(?:\.\./){0,2}(\w+)/([\w/]+\.\w+)", name)
        if not found:
            return None
        folder = os.path.join(self._package.root, "common", "inc") if found[1] == "inc" else None
        folder = folder or self._package.neighbour(found[1])
        paths = [os.path.join(folder, part, found[2]) for part in ("op_kernel", "")] if folder else []
        return next(filter(os.path.isfile, paths), None)
