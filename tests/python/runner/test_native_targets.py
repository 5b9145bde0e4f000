"""`run` and `debug` on sources with a main, and on projects."""

import os
import textwrap
import time
from pathlib import Path

import pytest

from tileprobe.runner.project import recipe
from tileprobe.runner.project.transcript import Transcript

HERE = Path(__file__).parent

# One program serves most tests, so that it is compiled once. Its argument says how it behaves.
MAIN = r"""
#include <cstdio>
#include <string>
#include <vector>
#include "acl/acl.h"
#include "scale.h"

__global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, uint32_t count) { scale_elements(x, y, count, SCENARIO_NUM); }

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  std::vector<float> host(64, 1.0f);
  if (FILE* in = fopen("./input/x.bin", "rb")) { fread(host.data(), 4, 64, in); fclose(in); }
  aclInit(nullptr);
  aclrtSetDevice(0);
  aclrtStream stream;
  aclrtCreateStream(&stream);
  uint8_t *x, *y;
  aclrtMalloc((void**)&x, 256, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc((void**)&y, 256, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(x, 256, host.data(), 256, ACL_MEMCPY_HOST_TO_DEVICE);
  scale<<<1, nullptr, stream>>>(x, y, mode == "short" ? 56 : 64);
  aclrtSynchronizeStream(stream);
  aclrtMemcpy(host.data(), 256, y, 256, ACL_MEMCPY_DEVICE_TO_HOST);
  printf("y[1] is %g\n", host[1]);
  if (mode == "complain") printf("test failed!\n");
  for (volatile bool hang = mode == "hang"; hang;) {}
  if (mode == "crash") *(volatile int*)8 = 0;
  FILE* out = mode == "idle" ? nullptr : fopen("./output/y.bin", "wb");
  if (out) { fwrite(host.data(), 4, 64, out); fclose(out); }
  aclrtFree(x);
  aclrtFree(y);
  aclrtDestroyStream(stream);
  aclrtResetDevice(0);
  aclFinalize();
  return mode == "seven" ? 7 : 0;
}
"""
CMAKE = f"""
add_executable(demo scale.asc)
target_include_directories(demo PRIVATE "{HERE}")
target_compile_definitions(demo PRIVATE SCENARIO_NUM=${{SCENARIO_NUM}})
"""
GENERATOR = """
import argparse, numpy as np
parser = argparse.ArgumentParser()
parser.add_argument("-scenarioNum", type=int, default=1)
x = np.arange(1, 65, dtype=np.float32)
x.tofile("input/x.bin")
left_open = open("output/golden_y.bin", "wb")
left_open.write((parser.parse_args().scenarioNum * x).tobytes())
"""
VERIFIER = """
import sys, numpy as np
def verify(output, golden):
    output, golden = np.fromfile(output, np.float32), np.fromfile(golden, np.float32)
    golden[:{wrong}] += 1
    return {check}
if verify(sys.argv[1], sys.argv[2]):
    print("test pass")
else:
    {failure}
"""


def verifier(wrong=0, check="np.isclose(output, golden).mean() > 0.99", failure="sys.exit(1)"):
    return VERIFIER.format(wrong=wrong, check=check, failure=failure)


def write(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))


def contents_of(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("工程 a")


@pytest.fixture
def project(cli, folder):
    """Runs a command on the project, with these files changed, and checks that it leaves the folder alone."""

    def run(verb, *words, changed=(), target="."):
        usual = {"scale.asc": MAIN, "CMakeLists.txt": CMAKE, "README.md": "", "scripts/gen_data.py": GENERATOR}
        write(folder, usual | {"scripts/verify_result.py": verifier()} | dict(changed))
        before = contents_of(folder)
        result = cli(verb, folder / target, "-DSCENARIO_NUM=3", *words)
        assert contents_of(folder) == before
        return result

    return run


@pytest.mark.parametrize("target", [".", "scale.asc"])
def test_generator_main_and_verifier_run_in_order(project, target):
    result = project("run", target=target)
    assert (result.status, result.stdout, result.stderr) == (0, "y[1] is 6\ntest pass\n", "")


def test_a_readme_is_followed(project):
    readme = """
        ```bash
        mkdir build && cd build
        python3 ../scripts/gen_data.py -scenarioNum=1
        ./demo short
        python3 ../scripts/verify_result.py output/y.bin output/golden_y.bin
        ```
    """
    result = project("debug", changed={"README.md": readme})
    assert (result.status, result.report["findings"][0]["cause"]) == (1, "unwritten-output")
    assert result.report["comparisons"][0]["location"]["file"].endswith("工程 a0/scripts/verify_result.py")


@pytest.mark.parametrize("words", ["-n=1 --seed=1", "--seed 1 --num 1"])
def test_a_mode_that_the_readme_spells_twice_follows_the_flag(project, words):
    readme = f"```sh\ncmake -DSCENARIO_NUM=1 .\npython3 scripts/gen_data.py {words}\n./demo\n```\n"
    generator = GENERATOR.replace('"-scenarioNum"', '"-n", "--num"').replace(".scenarioNum", ".num")
    generator = generator.replace("x = ", 'parser.add_argument("--seed", choices=["1"])\nx = ', 1)
    readme = readme.replace("./demo", "./demo\npython3 scripts/verify_result.py output/y.bin output/golden_y.bin")
    report = project("debug", changed={"README.md": readme, "scripts/gen_data.py": generator}).report
    assert report["verdict"] == "pass"
    assert "scripts/gen_data.py gets 3 where README.md has 1, as SCENARIO_NUM does" in report["assumptions"]


@pytest.mark.parametrize(("defines", "arguments"), [({}, []), ({"WIDE": "OFF"}, []), ({"WIDE": "ON"}, ["--wide"])])
def test_a_variation_in_the_readme_is_taken_if_a_flag_asks_for_it(tmp_path, defines, arguments):
    lines = ["cmake .", "python3 gen_data.py", "cmake -DWIDE=ON .", "python3 gen_data.py --wide"]
    write(tmp_path, {"gen_data.py": "", "README.md": "\n".join([*lines, "cmake -DX=1 .", "python3 gen_data.py -x"])})
    assert [step.arguments for step in recipe.read(str(tmp_path), defines).scripts] == [arguments]


def test_a_correct_project_passes(project):
    result = project("debug", "--golden", "output/y.bin=output/golden_y.bin")
    assert (result.report["verdict"], result.report["launches"]) == ("pass", 1)
    assert result.stdout.startswith("y[1] is 6\ntest pass\n")


@pytest.mark.parametrize(
    "script",
    [
        verifier(5),
        verifier(5, failure="print('[ERROR] result error')"),
        verifier(5, check="np.allclose(output, golden)", failure="print('hmm')"),
        verifier(5, check="abs(output - golden).max() == 0"),
        verifier(5, check="abs(output - golden).max() == 0", failure="print('FAILED')"),
    ],
    ids=["exits", "prints", "allclose", "by hand", "by hand and prints"],
)
def test_a_failing_verifier_is_noticed(project, script):
    result = project("debug", changed={"scripts/verify_result.py": script})
    assert (result.status, [entry["mismatches"] for entry in result.report["comparisons"]]) == (1, [5])
    [finding] = result.report["findings"]
    [wanted] = finding["related"]
    assert (finding["cause"], Path(wanted["file"]).name, wanted["line"]) == ("formula", "verify_result.py", 5)


def test_a_printed_failure_is_heard_if_the_relay_ends_first(monkeypatch, capfd):
    redirect = os.dup2
    with Transcript() as transcript:
        os.write(1, b"FAILED\n")
        monkeypatch.setattr(os, "dup2", lambda *descriptors: (redirect(*descriptors), time.sleep(0.2)))
    monkeypatch.undo()
    assert (transcript.failure, capfd.readouterr().out) == ("FAILED", "FAILED\n")


def test_a_main_that_prints_its_failure_does_not_pass(project):
    result = project("debug", "--", "complain")
    assert (result.status, "test failed!" in result.report["summary"]) == (3, True)


def test_a_stale_output_does_not_pass(project):
    stale = {"output/y.bin": "old", "scripts/verify_result.py": "print('test pass')"}
    result = project("debug", "--", "idle", changed=stale)
    assert (result.status, "wrote no file" in result.report["summary"]) == (3, True)


def test_a_failing_generator_is_an_obstacle(project):
    result = project("debug", changed={"scripts/gen_data.py": "\nimport absent"})
    assert (result.status, result.report["launches"], result.report["obstacles"][0]["location"]["line"]) == (3, 0, 2)


def test_a_main_that_hangs(project):
    assert project("run", "--", "seven").status == 7
    result = project("debug", "--timeout", "3", "--", "hang")
    assert (result.status, result.report["launches"]) == (3, 1)
    [obstacle] = result.report["obstacles"]
    assert (obstacle["kind"], obstacle["location"]["line"]) == ("timeout", 27)


def test_a_main_that_crashes(project):
    result = project("run", "--", "crash")
    assert (result.status, result.stderr.startswith("tileprobe: scale.asc:28: ")) == (139, True)


def test_a_lone_source_runs_where_it_is_called(cli, tmp_path):
    write(tmp_path, {"elsewhere/scale.asc": MAIN, "output/keep": ""})
    result = cli("run", "elsewhere/scale.asc", "-D", "SCENARIO_NUM=3", "-I", HERE)
    assert (result.status, result.stdout, (tmp_path / "output/y.bin").stat().st_size) == (0, "y[1] is 3\n", 256)
    failed = cli("debug", "elsewhere/scale.asc", "-I", HERE)
    assert (failed.status, failed.report["obstacles"][0]["location"]) == (3, {"file": "elsewhere/scale.asc", "line": 8})


def test_the_older_layout_runs_in_cpu_mode(cli, tmp_path):
    main = r"""
        #include <cstdio>
        #ifndef ASCENDC_CPU_DEBUG
        #include "aclrtlaunch_scale.h"
        #else
        #include "tikicpulib.h"
        extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, uint32_t count, float factor);
        #endif
        int main() {
          uint8_t *x = (uint8_t*)AscendC::GmAlloc(256), *y = (uint8_t*)AscendC::GmAlloc(256);
          FILE *in = fopen("./input/x.bin", "rb"), *out = fopen("./output/z.bin", "wb");
          fread(x, 1, 256, in);
          AscendC::SetKernelMode(KernelMode::AIV_MODE);
          ICPU_RUN_KF(scale, 1, x, y, 64, 2.0f);
          fwrite(y, 1, 256, out);
          AscendC::GmFree(x);
          AscendC::GmFree(y);
        }
    """
    run_sh = """
        rm -rf input output
        python3 scripts/verify_result.py output/z.bin output/golden.bin
    """
    sources = {name: (HERE / name).read_text() for name in ("kernels.cpp", "scale.h")}
    data = {"input/x.bin": "\0\0\0\x40" * 64, "output/golden.bin": "\0\0\0\x40" * 64}  # All are 2.0.
    halved = verifier(check="np.allclose(output, golden * 2)")
    write(tmp_path, sources | data | {"main.cpp": main, "run.sh": run_sh, "scripts/verify_result.py": halved})
    result = cli("debug", ".")
    assert (result.report["verdict"], result.report["comparisons"][0]["count"]) == ("pass", 64)
