"""Builds a program that calls operators through aclnn, together with their host code."""

import os
import re
from collections.abc import Callable

from tileprobe._program import Program
from tileprobe.runner.operators import generated, layout
from tileprobe.runner.operators.headers import Headers, included_by
from tileprobe.runner.operators.server import Server
from tileprobe.runner.operators.workshop import Workshop, unsupported
from tileprobe.runner.project.files import list_folder
from tileprobe.runner.project.sources import Build, has_main
from tileprobe.runner.witness import Witness

_HEADER = re.compile(r"(aclnnop/)?aclnn_\w+\.h")


def is_caller(source: str) -> bool:
    return any(map(_HEADER.fullmatch, included_by(source)))


def find(package: layout.Package) -> str | None:
    """The source with main of a program that calls one of its operators: in the package, or else beside it."""
    wanted = {layout.spelling(f"aclnn{name}.h") for name in package.definitions()}
    examples = layout.sources_under(os.path.join(package.folder, "examples"))
    beside = list_folder(os.path.dirname(package.folder)) if package.root == package.folder else []
    groups = [[path] for path in examples if not package.is_for_other_chip(path)]
    groups += [layout.sources_under(folder) for folder in (package.folder, *beside) if os.path.isdir(folder)]
    for group in groups:
        names = {layout.spelling(os.path.basename(name)) for source in group for name in included_by(source)}
        if names & wanted and (mains := list(filter(has_main, group))):
            return mains[0]
    return next(filter(is_caller, examples), None)


def headers_wanted(build: Build) -> dict[str, str]:
    """The aclnn headers that a build must generate, each with a file that includes it."""
    headers = Headers(layout.package_at(os.path.dirname(build.sources[0])), build.include_dirs)
    headers.closure(build.sources)
    return {name: file for name, file in headers.missing.items() if _HEADER.fullmatch(name)}


def build(
    caller: Build, workshop_for: Callable[[layout.Package], Workshop], witness: Witness
) -> tuple[Program, Server]:
    workshops: dict[str, Workshop] = {}
    texts, sources = {}, list(caller.sources)
    for header, file in headers_wanted(caller).items():
        package, operator = _defining(header, file)
        if not file.startswith(package.folder + os.sep):
            witness.assume(f"{header} was generated from {os.path.relpath(package.folder)}")
        workshop = workshops[operator] = workshop_for(package)
        texts[header] = generated.aclnn_header(workshop.definition(operator))
        workshop.prepare_variants(operator)
        sources += workshop.host_sources(operator)
    first, *others = workshops.values()
    first.headers.folders[:0] = caller.include_dirs
    for other in others:
        first.headers.folders += other.headers.folders
        first.headers.forwarded |= other.headers.forwarded
    for header, text in texts.items():
        first.write(header, text)
    return first.build(list(dict.fromkeys(sources)), caller.defines), Server(workshops, {}, [])


def _defining(header: str, file: str) -> tuple[layout.Package, str]:
    own = layout.package_around(file)
    places = ("op_api", "op_host/op_api", "op_host") if own else ()
    if own and any(os.path.isfile(os.path.join(own.folder, place, os.path.basename(header))) for place in places):
        message = (
            f"{header} is written by hand in op_api, and tileprobe supports only the aclnn that an OpDef generates"
        )
        raise unsupported(message, file, header)
    if found := layout.package_defining(header, file):
        return found
    raise unsupported(f"no operator near {os.path.basename(file)} generates {header}", file, header)
