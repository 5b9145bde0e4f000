"""How a project's CMakeLists.txt, run.sh, README and scripts are read. Nothing is compiled here."""

import os
import random
import shutil
import subprocess
import sysconfig
import textwrap

import pytest

from tileprobe import _core
from tileprobe.runner.job import Job
from tileprobe.runner.project import arguments, cmake, files, layout

MAIN = "int main() { return 0; }\n"
KERNEL = 'extern "C" __global__ __aicore__ void twice(GM_ADDR x,\n    GM_ADDR y)\n{\n}\n'
CALLER = 'extern "C" __global__ __aicore__ void twice(GM_ADDR x, GM_ADDR y);\n' + MAIN


@pytest.fixture
def find(tmp_path):
    def find(contents, target=".", **defines):
        for name, text in contents.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(text))
        job = Job(target, [], True, "", True, 0, 0, defines, [], [])
        return layout.find(str(tmp_path / target), job)

    return find


def names(paths):
    return [os.path.basename(path) for path in paths]


def test_conditions_agree_with_cmake(tmp_path):
    real = shutil.which("cmake", path=f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}")
    if not real:
        pytest.skip("cmake is absent")
    rng = random.Random(1)
    values = ["N", "TEXT", "UNSET", "3", "12", '"3"', '"abc"', '"${N}"', '"${UNSET}"']
    relations = ["EQUAL", "LESS", "GREATER_EQUAL", "STREQUAL", "STRLESS"]

    def term(depth):
        simple = [
            rng.choice(["ON", "OFF", "0", "7", "TEXT", "UNSET", "NOPE", "ZERO"]),
            f"DEFINED {rng.choice(['N', 'UNSET'])}",
            f"{rng.choice(values)} {rng.choice(relations)} {rng.choice(values)}",
            f"{rng.choice(values)} IN_LIST ITEMS",
            f'{rng.choice(values)} MATCHES "^[1-4]$"',
        ]
        text = f"({condition(depth - 1)})" if depth and rng.random() < 0.3 else rng.choice(simple)
        return rng.choice(["", "NOT "]) + text

    def condition(depth):
        return (
            " ".join(f"{term(depth)} {rng.choice(['AND', 'OR'])}" for _ in range(rng.randrange(3))) + " " + term(depth)
        )

    conditions = [condition(2) for _ in range(300)]
    text = "cmake_minimum_required(VERSION 3.24)\nset(N 3)\nset(TEXT abc)\nset(ZERO 0)\nset(NOPE x-NOTFOUND)\n"
    text += "set(ITEMS 1 3 abc)\n"
    text += "".join(f"if({c})\nlist(APPEND R 1)\nelse()\nlist(APPEND R 0)\nendif()\n" for c in conditions)
    (tmp_path / "CMakeLists.txt").write_text(text + 'message("${R}")\n')
    expected = subprocess.run([real, "-P", "CMakeLists.txt"], cwd=tmp_path, capture_output=True, text=True, check=True)
    ours = cmake.Reader(str(tmp_path), {}).variables["R"].split(";")
    theirs = expected.stderr.split()[-1].split(";")
    assert [c for c, a, b in zip(conditions, ours, theirs, strict=True) if a != b] == []


def test_a_program_is_gathered_from_its_libraries(find, tmp_path):
    project = find(
        {
            "CMakeLists.txt": """
                #[[ add_executable(wrong other.cpp) ]]
                set(TILE 128 CACHE STRING "a (tile)")  # a comment )
                option(FAST "" OFF)
                if(NOT EXISTS /no/toolkit)
                  message(FATAL_ERROR "install the toolkit")
                endif()
                function(unused)
                  add_definitions(-DNEVER)
                endfunction()
                file(GLOB KERNELS ${CMAKE_CURRENT_SOURCE_DIR}/kernels/*.cpp)
                if("${RUN_MODE}" STREQUAL "cpu")
                  include(cmake/cpu.cmake)
                else()
                  add_definitions(-DON_DEVICE)
                endif()
                ADD_EXECUTABLE(demo main.cpp)
                target_link_libraries(demo PRIVATE $<BUILD_INTERFACE:$<$<STREQUAL:${RUN_MODE},cpu>:kernels_cpu>> m)
                target_include_directories(demo PRIVATE inc /no/such/folder)
                target_compile_definitions(demo PRIVATE TILE=${TILE} $<$<BOOL:${FAST}>:FAST> NAME="a b")
                target_compile_options(demo PRIVATE $<$<COMPILE_LANGUAGE:ASC>:--cce-auto-sync=off -DEXTRA> -O2)
            """,
            "cmake/cpu.cmake": "add_library(kernels_${RUN_MODE} SHARED ${KERNELS})",
            "main.cpp": MAIN,
            "other.cpp": MAIN,
            "kernels/a.cpp": "",
            "inc/a.h": "",
        },
        TILE="64",
        MINE="2",
    )
    assert names(project.build.sources) == ["main.cpp", "a.cpp"]
    assert project.build.include_dirs == [str(tmp_path / "inc")]
    assert project.build.defines == {"TILE": "64", "NAME": '"a b"', "EXTRA": "1", "MINE": "2"}
    assert not project.build.auto_sync


@pytest.mark.parametrize(
    ("text", "defines", "sentence"),
    [
        ("add_definitions(-DMODE=${MODE})", {}, "needs MODE; give it with -D MODE=VALUE"),
        ('if(NOT DEFINED MODE)\nmessage(FATAL_ERROR "MODE is not set")\nendif()', {}, "-D MODE=VALUE"),
        ('if(MODE GREATER 2)\nmessage(FATAL_ERROR "1 or 2, not ${MODE}")\nendif()', {"MODE": "5"}, "1 or 2, not 5"),
        ("include(CMakeLists.txt)", {}, "nests over"),
        ("set(A aaaaaaaa)\n" + "set(A ${A}${A}${A}${A})\n" * 40, {}, "more than"),
    ],
)
def test_cmake_refusals(find, text, defines, sentence):
    with pytest.raises(_core.InputError, match=sentence):
        find({"CMakeLists.txt": text + "\nadd_executable(demo main.cpp)", "main.cpp": MAIN}, **defines)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_a_project_as_windows_saves_and_copies_it(find, tmp_path, encoding):
    folder = tmp_path / "算子 - 副本 (2)"
    contents = {
        "CMakeLists.txt": "add_executable(demo main.cpp)  # 程序\nadd_compile_options(-I${CMAKE_SOURCE_DIR}/inc -DA)\n",
        "README.md": f"生成数据\n![](data:image/png;base64,{'A' * 4_000_000})\npython3 gen_data.py \\\n  8\n",
        "gen_data.py": "",
        "main.cpp": MAIN,
    }
    (folder / "inc").mkdir(parents=True)
    for name, text in contents.items():
        (folder / name).write_text(text, encoding=encoding, newline="\r\n")
    project = find({}, folder.name)
    assert project.build[:3] == ([str(folder / "main.cpp")], [str(folder / "inc")], {"A": "1"})
    assert project.generators == [("gen_data.py", ["8"], ".")]


def test_an_edited_copy_replaces_its_original(find):
    contents = {"CMakeLists.txt": "add_executable(demo k.cpp main.cpp)", "main.cpp": CALLER, "k.cpp": KERNEL}
    assert names(find(contents | {"k2.cpp": KERNEL}, "k2.cpp").build.sources) == ["main.cpp", "k2.cpp"]
    assert names(find({"main2.cpp": CALLER}, "main2.cpp").build.sources) == ["main2.cpp", "k.cpp"]


def test_siblings_join_only_when_they_are_called(find):
    contents = {"main.cpp": CALLER, "k.cpp": KERNEL, "unrelated.cpp": "void other() {}\n// int main() {}"}
    project = find(contents, "main.cpp")
    assert (names(project.build.sources), project.in_place) == (["main.cpp", "k.cpp"], True)
    assert find({}, "unrelated.cpp") is None
    with pytest.raises(_core.InputError, match=r"k\.cpp and k2\.cpp define the same function"):
        find({"k2.cpp": KERNEL})
    assert names(find({}, "k2.cpp").build.sources) == ["main.cpp", "k2.cpp"]


README = """
    ```bash
    CASE=1
    mkdir -p build && cd build;  # 创建目录
    cmake .. -DSCENARIO_NUM=$CASE; make -j
    python3 -m pip install something
    python3 ../scripts/plot.py
    python3 ../scripts/gen_data.py -scenarioNum=${CASE}
    ./demo fast > log.txt 2>&1
    python3 ../scripts/verify_result.py "output/out put.bin" output/golden.bin | tee log
    ```
    ```bash
    cd build; cmake .. -DSCENARIO_NUM=9; python3 ../scripts/gen_data.py -scenarioNum=9
    ```
"""
SCRIPTS = {"scripts/gen_data.py": "", "scripts/verify_result.py": "", "scripts/plot.py": "", "main.cpp": MAIN}


@pytest.mark.parametrize(("defines", "scenario"), [({}, "1"), ({"SCENARIO_NUM": "2"}, "2")])
def test_a_readme_gives_the_command_lines(find, defines, scenario):
    cmake_text = "add_executable(demo main.cpp)\nadd_definitions(-DSCENARIO_NUM=${SCENARIO_NUM})"
    project = find(SCRIPTS | {"README.md": README, "CMakeLists.txt": cmake_text}, **defines)
    assert project.generators == [("scripts/gen_data.py", [f"-scenarioNum={scenario}"], "build")]
    assert (project.main_arguments, project.main_folder) == (["fast"], "build")
    assert project.verifiers == [("scripts/verify_result.py", ["output/out put.bin", "output/golden.bin"], "build")]
    assert project.build.defines == {"SCENARIO_NUM": scenario}
    assert project.assumptions == ([] if defines else ["SCENARIO_NUM: 1, as in README.md"])


def test_what_takes_a_shell_is_inferred_instead(find):
    run_sh = """
        HERE=$(cd $(dirname $0); pwd)
        cd $HERE
        python3 scripts/gen_data.py $(cat size.txt)
        ( ./kernels_bbit )
        python3 $HERE/scripts/verify_result.py a.bin b.bin
        python3 scripts/verify_result.py \\
            c.bin d.bin
    """
    project = find(SCRIPTS | {"run.sh": run_sh}, "main.cpp")
    assert project.generators == [("scripts/gen_data.py", None, ".")]
    assert [verifier.arguments for verifier in project.verifiers] == [["a.bin", "b.bin"], ["c.bin", "d.bin"]]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("check()", [[]]),
        ("f(sys.argv[1], sys.argv[2])", [["out_a", "golden_a"], ["out_b", "golden_b"]]),
        ("golden, actual = sys.argv[1:]", [["golden_a", "out_a"], ["golden_b", "out_b"]]),
        (
            "def f(o0, o1, golden0, golden1): pass\nf(sys.argv[1], sys.argv[2], sys.argv[3], sys.argv[4])",
            [["out_a", "out_b", "golden_a", "golden_b"]],
        ),
    ],
)
def test_a_verifiers_files_are_inferred(tmp_path, source, expected):
    (tmp_path / "v.py").write_text(source)
    interface = arguments.interface_of(str(tmp_path / "v.py"))
    assert arguments.for_verifier("v.py", interface, ["out_a", "out_b"], ["golden_a", "golden_b"]) == expected


@pytest.mark.parametrize(
    ("source", "given", "expected"),
    [
        ("p.add_argument('-scenarioNum')", ["a"], ["a", "-scenarioNum", "3"]),
        ("", ["--scenario=1", "a"], ["--scenario=3", "a"]),
        ("", ["-scenario_num", "1", "a"], ["-scenario_num", "3", "a"]),
        ("scenario = int(sys.argv[2])", ["a"], ["a", "3"]),
        ("size = int(sys.argv[1])", ["8"], ["8"]),
    ],
)
def test_scripts_get_the_scenario_that_was_compiled(tmp_path, source, given, expected):
    (tmp_path / "g.py").write_text(source)
    assert arguments.with_scenario(given, arguments.interface_of(str(tmp_path / "g.py")), "3") == expected


def test_the_copy_has_no_link_back(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/x.bin").write_text("mine")
    (project := tmp_path / "project").mkdir()
    (project / "input").symlink_to(tmp_path / "data")
    (project / "loop").symlink_to(project)
    (project / "dangling").symlink_to(tmp_path / "nothing")
    copy = tmp_path / "scratch/project/project"
    files.copy_project(str(project), str(copy))
    assert [str(path.relative_to(copy)) for path in sorted(copy.rglob("*"))] == ["input", "input/x.bin"]
    (copy / "input/x.bin").write_text("changed")
    assert (tmp_path / "data/x.bin").read_text() == "mine"
