"""`run` and `debug` on scripts and test suites."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

KERNELS = Path(__file__).with_name("kernels.cpp")
HELPER = f"""\
import numpy as np
from tileprobe import ascendc
module = ascendc.compile({str(KERNELS)!r})
x = np.arange(1, 65, dtype=np.float32)
def scaled(factor, count=64):
    y = np.empty_like(x)
    module.scale[1](x, y, count, factor)
    return y
"""
IMPORTS = "import os, sys, unittest; import numpy as np; from helper import *\n"


@pytest.fixture
def write(tmp_path):
    """Writes test.py, whose line 2 is the first of the text."""
    (tmp_path / "helper.py").write_text(HELPER)
    return lambda text, name="test.py": (tmp_path / name).write_text(IMPORTS + textwrap.dedent(text).lstrip("\n"))


def test_a_script_sees_what_python_would_show_it(cli, tmp_path):
    (tmp_path / "sub dir").mkdir()
    (tmp_path / "sub dir/test.py").write_text(
        "import atexit, pickle, sys, threading, time\n"
        "class Mine: pass\n"
        "pickle.dumps(Mine())\n"
        "print(__name__, __file__, sys.argv, sys.path, input())\n"
        "atexit.register(print, 'last')\n"
        "threading.Thread(target=lambda: (time.sleep(0.05), print('thread'))).start()\n"
        "def fail(): return {}['key']\n"
        "fail()\n"
    )
    words = ["--json", "--", "-x"]
    real = subprocess.run(
        [sys.executable, "sub dir/test.py", *words], cwd=tmp_path, input="typed", capture_output=True, text=True
    )
    ours = cli("run", "sub dir/test.py", "--", *words[1:], stdin="typed")
    assert ours.stdout == real.stdout.replace("'--json', ", "")
    assert (ours.status, ours.stderr) == (real.returncode, real.stderr)


def test_the_seed_fixes_every_unseeded_generator(cli, tmp_path):
    (tmp_path / "test.py").write_text(
        "import random, numpy as np\n"
        "from numpy.random import default_rng\n"
        "print(random.random(), np.random.rand(), default_rng().random(), default_rng(None).random())\n"
        "print(default_rng(5).random())\n"
    )
    first, again, other = (cli("run", "test.py", "--seed", seed).stdout.split() for seed in (1, 1, 2**40))
    assert first == again
    assert len({*first[:4], *other[:4]}) == 8
    assert first[4] == other[4]


def test_a_passing_test(cli, write):
    write("np.testing.assert_allclose(scaled(2), 2 * x)\nassert not np.allclose(scaled(3), x)\nprint('done')")
    result = cli("debug", "test.py")
    assert (result.status, result.report["verdict"], result.report["launches"]) == (0, "pass", 2)
    assert result.stdout.startswith("done\n")


@pytest.mark.parametrize(
    "check",
    [
        "np.testing.assert_allclose(y, golden)",
        "assert np.allclose(golden, y)",
        "print('same:', np.array_equal(y, golden))",
        "assert np.isclose(y, golden).mean() > 0.99",
        "assert abs(y - golden).max() < 1e-3",
        "if abs(y - golden).max() > 1e-3: raise ValueError('wrong')",
        "sys.exit(int(abs(y - golden).max() > 1e-3))",
        "os._exit(int(abs(y - golden).max() > 1e-3))",
    ],
)
def test_a_failed_check_is_analysed(cli, write, check):
    write(f"y, golden = scaled(2), 2 * x\ngolden[-8:] += 1\n{check}")
    result = cli("debug", "test.py")
    [finding] = result.report["findings"]
    assert (result.status, finding["cause"], [place["line"] for place in finding["related"]]) == (1, "formula", [3])
    [comparison] = result.report["comparisons"]
    assert comparison["mismatches"] == 8
    assert (comparison["first_mismatch"]["actual"], comparison["first_mismatch"]["golden"]) == (114, 115)
    assert "Traceback" not in result.stderr


def test_the_golden_is_found_in_a_main_that_has_returned(cli, write):
    write("""
        def main():
            want = {"y": 2 * x}
            want["y"][:8] += 1
            y = np.zeros_like(x)
            module.scale[1](x, y, 64, 2)
            return int(abs(y - want["y"]).max() > 0)
        sys.exit(main())
    """)
    assert [comparison["mismatches"] for comparison in cli("debug", "test.py").report["comparisons"]] == [8]


def test_an_unwritten_output_is_a_bug(cli, write):
    write("np.testing.assert_allclose(scaled(2, count=56), 2 * x)")
    result = cli("debug", "test.py")
    assert (result.status, result.report["findings"][0]["cause"]) == (1, "unwritten-output")


def test_golden_flag(cli, write):
    write("scaled(2)\nnp.save('good.npy', 2 * x)\nnp.save('bad.npy', 3 * x)")
    assert cli("debug", "test.py", "--golden", "y=good.npy").report["verdict"] == "pass"
    assert cli("debug", "test.py", "--golden", "y=bad.npy").report["comparisons"][0]["mismatches"] == 64
    refused = cli("debug", "test.py", "--golden", "y=absent.npy")
    assert (refused.status, "absent.npy" in refused.stderr) == (2, True)


def test_unequal_shapes_are_the_reason(cli, write):
    write("np.testing.assert_allclose(scaled(2), x.reshape(8, 8))")
    result = cli("debug", "test.py")
    assert result.status == 3
    assert "unequal shapes, [64] and [8, 8]" in result.report["summary"]


@pytest.mark.parametrize(
    ("statement", "message"),
    [("import absent", "ModuleNotFoundError"), ("scaled(2); golden", "NameError"), ("def (", "SyntaxError")],
)
def test_another_exception_is_an_obstacle(cli, write, statement, message):
    write(statement)
    result = cli("debug", "test.py")
    [obstacle] = result.report["obstacles"]
    assert (result.status, obstacle["kind"], obstacle["location"]) == (3, "exception", {"file": "test.py", "line": 2})
    assert obstacle["message"].startswith(message)
    assert "runner" not in result.stderr.replace(str(Path(__file__).parents[3]), "")


def test_a_compile_error_is_an_obstacle(cli, write, tmp_path):
    (tmp_path / "bad.cpp").write_text('#include "kernel_operator.h"\n__global__ __aicore__ void k() { nothing; }\n')
    write("ascendc.compile('bad.cpp')")
    result = cli("debug", "test.py")
    assert (result.status, result.report["obstacles"][0]["location"]) == (3, {"file": "bad.cpp", "line": 2})


@pytest.mark.parametrize("verb", ["run", "debug"])
def test_a_missing_compiler_is_one_sentence(cli, write, tmp_path, verb):
    write("scaled(2)")
    result = cli(verb, "test.py", env={"PATH": tmp_path, "CXX": "", "TILEPROBE_CACHE": tmp_path / "cache"})
    assert (result.status, result.stderr.count("\n"), "compiler" in result.stderr) == (2, 1, True)


def test_findings_survive_a_crash_of_the_test(cli, write):
    write("try: module.scale[1](x, np.zeros(8, np.float32), 64, 2)\nfinally: os.abort()")
    result = cli("debug", "test.py")
    assert (result.status, result.report["launches"], result.report["findings"][0]["cause"]) == (1, 1, "out-of-bounds")
    assert "signal 6" in result.report["obstacles"][-1]["message"]


def test_a_kernel_that_hangs_is_a_finding(cli, write):
    write("module.spin[1](x)")
    cli("run", "helper.py")  # Compiling is not to count.
    report = cli("debug", "test.py", "--timeout", "8").report
    assert (report["findings"][0]["cause"], Path(report["findings"][0]["location"]["file"]).name) == (
        "crash",
        KERNELS.name,
    )


FUNCTIONS = """
    def test_right():
        np.testing.assert_allclose(scaled(2), 2 * x)
    def test_wrong():
        y, golden = scaled(2), 2 * x
        golden[:3] = 0
        assert abs(y - golden).max() == 0
"""
CASES = """
    class Scale(unittest.TestCase):
        def test_right(self):
            np.testing.assert_allclose(scaled(2), 2 * x)
        def test_wrong(self):
            self.y, self.golden = scaled(2), 2 * x
            self.golden[:3] = 0
            self.assertEqual(abs(self.y - self.golden).max(), 0)
"""


@pytest.mark.parametrize(
    ("text", "with_pytest"),
    [
        (FUNCTIONS, True),
        (FUNCTIONS, False),
        (
            FUNCTIONS + "    if __name__ == '__main__': import pytest; pytest.main([__file__, '-pno:cacheprovider'])",
            True,
        ),
        (CASES, False),
        (CASES + "    if __name__ == '__main__': unittest.main()", False),
    ],
    ids=["pytest", "plain functions", "pytest.main", "plain cases", "unittest.main"],
)
def test_suites(cli, write, tmp_path, text, with_pytest):
    write(text)
    (tmp_path / "sitecustomize.py").write_text("" if with_pytest else "import sys; sys.modules['pytest'] = None")
    result = cli("debug", "test.py", env={"PYTHONPATH": tmp_path})
    assert (result.status, result.report["launches"]) == (1, 2)
    assert [entry["mismatches"] for entry in result.report["comparisons"] if entry["mismatches"]] == [3]
    assert "puts in 0 after `Muls`" in result.report["summary"]


def test_node_ids(cli, write):
    write(FUNCTIONS)
    result = cli("debug", "test.py::test_right")
    assert (result.report["verdict"], result.report["launches"]) == ("pass", 1)
    assert cli("run", "test.py::test_wrong").status == 1
    assert cli("debug", "test.py::test_absent").status == 2


def test_a_folder_with_a_python_test(cli, write, tmp_path):
    write("np.testing.assert_allclose(scaled(2), 2 * x)\nassert os.path.exists('helper.py')", "test_scale.py")
    before = sorted(tmp_path.rglob("*"))
    assert cli("debug", tmp_path.name, cwd=tmp_path.parent).report["verdict"] == "pass"
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("target", ["outer/inner/main.py", "outer/inner/plain.py"])
def test_a_file_with_relative_imports_runs_as_a_module_of_its_package(cli, tmp_path, target):
    (tmp_path / "outer/inner").mkdir(parents=True)
    (tmp_path / "outer/__init__.py").write_text("ROWS = 3\n")
    (tmp_path / "outer/inner/__init__.py").touch()
    shown = "import sys\nprint(__name__, __package__, sys.path[0], ROWS)\n"
    (tmp_path / "outer/inner/main.py").write_text("from .. import ROWS\n" + shown)
    (tmp_path / "outer/inner/plain.py").write_text("try: from .. import ROWS\nexcept ImportError: ROWS = 0\n" + shown)
    words = ["-m", "outer.inner.main"] if target.endswith("main.py") else [target]
    real = subprocess.run([sys.executable, *words], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert cli("run", target).stdout == real.stdout


@pytest.mark.parametrize(("encoding", "status", "said"), [("utf-8-sig", 0, "中文"), ("utf-16", 2, "T.PY is UTF-16")])
def test_a_script_as_windows_saves_it(cli, tmp_path, encoding, status, said):
    (tmp_path / "T.PY").write_text("print('中文')\n", encoding=encoding, newline="\r\n")
    result = cli("run", "T.PY")
    assert result.status == status and said in result.stdout + result.stderr


def test_a_kernel_is_found_in_a_file_with_comments_in_gbk(cli, tmp_path):
    text = "import pypto.language as pl\n@pl.function\ndef same(x: pl.Tensor[[8], pl.FP32]):  # 不变\n    return x\n"
    (tmp_path / "test.py").write_text(text, encoding="gbk")
    assert cli("run", "test.py").status == 0
