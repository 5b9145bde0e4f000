"""Torch extensions, agent tasks and kernel-launch projects, each run from its sources as it is checked out."""

import os
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

HERE = Path(__file__).parent
HOST = "csrc/ops/scale/op_host/scale.cpp"


@pytest.fixture
def checkout(tmp_path_factory):
    """A fresh copy of one of the folders here. It is always at the same place, so that the cache serves."""

    def copy(name):
        folder = tmp_path_factory.getbasetemp() / "checkouts" / name
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(HERE / name, folder, copy_function=shutil.copy, ignore=shutil.ignore_patterns("__pycache__"))
        (folder / ".git").mkdir()
        return folder

    return copy


def marked(folder, file, word):
    """The line whose comment is this word, as a report gives it."""
    lines = (folder / file).read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if line.endswith((f"// {word}", f"# {word}")))
    return {"file": file, "line": number}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def write_test(folder, text):
    (folder / "tests").mkdir()
    (folder / "tests/test_ops.py").write_text("import pytest, torch, toy_ops\n" + textwrap.dedent(text))


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if "__pycache__" not in path.parts)


def build(folder, *names, age=0):
    """Leaves files as a build would have, so many seconds before the sources were last changed."""
    (folder / "ascendc_op/build").mkdir()
    for name in names:
        (path := folder / "ascendc_op/build" / name).write_bytes(b"for another machine")
        os.utime(path, (path.stat().st_mtime - age,) * 2)


def test_an_extension_runs_its_own_host_code_and_builds_only_what_is_called(cli, checkout):
    folder = checkout("project")
    write_test(
        folder,
        """
        def test_scale():
            x = torch.randn(4, 128)
            assert torch.equal(torch.ops.toy.scale(x.npu()).cpu(), x * 2)
            assert torch.equal(torch.ops.toy.scale(x.npu()[2:], 0.25).cpu(), x[2:] / 4)

        def test_check():
            with pytest.raises(RuntimeError, match=r"^scale takes Float, not Half \\[2, 3\\]$"):
                torch.ops.toy.scale(torch.ones(2, 3).half().npu())
            with pytest.raises(RuntimeError, match="is invalid for input of size 20"):
                torch.ops.toy.tour(torch.ones(4, 5).npu(), [3])

        def test_aten():
            x = torch.arange(20.0).reshape(4, 5)
            edited = x.clone()
            edited[0], edited[1:, 2] = 7, -1
            edited[:, 0] *= 2
            expected = [x.reshape(2, 10).sum(0, True).double(), x + 3, 1 - x.clamp(max=5) / 2, x.topk(2)[1],
                        torch.cat([x, x[[3, 0]]]).T, torch.full((5, 2), 19).half(), edited]
            for got, want in zip(torch.ops.toy.tour(x.npu(), [2, 10]), expected, strict=True):
                assert (got.dtype, got.tolist()) == (want.dtype, want.tolist())
            assert torch.ops.toy.share(7, 2) == 3
        """,
    )
    before = files_in(folder)
    result = cli("debug", ".", cwd=folder)
    assert (result.report["verdict"], result.report["launches"]) == ("pass", 2), result.stdout
    assert "libtoy_ops.so has not been built, and runs from its sources" in result.report["assumptions"]
    assert files_in(folder) == before


def test_faults_of_host_code_are_placed_on_its_lines(cli, checkout):
    folder = checkout("project")
    write_test(
        folder,
        """
        @pytest.mark.parametrize("mistake", ["shape", "type", "idle", "host"])
        def test_scale(mistake):
            x = torch.randn(256)
            assert torch.allclose(torch.ops.toy.scale(x.npu(), mistake=mistake).cpu(), x * 2)

        def test_unknown(): torch.ops.toy.broken(torch.ones(1).npu())
        def test_check(): torch.ops.toy.scale(torch.ones(1).int().npu())
        def test_crash(): torch.ops.toy.share(1, 0)
        """,
    )
    report = cli("debug", "tests/test_ops.py", cwd=folder).report
    found = {each["location"]["line"]: (each["cause"], each["message"]) for each in report["findings"]}
    shape = "the output of toy::scale has the wrong shape: [2, 128], where the reference gives [256]"
    kind = "the output of toy::scale has the wrong type: float64, where the reference gives float32"
    idle = "toy::scale returns without launching a kernel, so nothing writes its output"
    host = "`tiling` of scale_float points to host memory, which a kernel cannot reach"
    assert found == {
        marked(folder, HOST, "reshapes")["line"]: ("argument-mismatch", shape),
        marked(folder, HOST, "converts")["line"]: ("argument-mismatch", kind),
        marked(folder, HOST, "allocates")["line"]: ("unwritten-output", idle),
        marked(folder, HOST, "launches")["line"]: ("argument-mismatch", host),
    }
    unknown, check, crash = report["obstacles"]
    assert (unknown["kind"], unknown["location"]) == (
        "unsupported",
        marked(folder, "csrc/ops/broken/op_host/broken.cpp", "unknown"),
    )
    assert "at::no_such_function" in unknown["message"]
    assert (check["location"], crash["location"]) == (
        marked(folder, HOST, "checks"),
        marked(folder, "csrc/register.cpp", "divides"),
    )
    assert crash["message"] == "the host code divided an integer by zero"


def test_a_task_that_was_never_built_passes(cli, checkout):
    folder = checkout("task")
    # One element of 2,048 is within the share that may be off by up to ten times the tolerance.
    edit(folder / "kernel.py", "return y", "y[0, 0] *= 1 + 6e-4\n        return y")
    before = files_in(folder)
    report = cli("debug", "ascendc_op", cwd=folder).report
    assert (report["verdict"], report["launches"], report["comparisons"][0]["mismatches"]) == ("pass", 1, 1)
    assert files_in(folder) == before


def test_some_of_a_tasks_cases_can_be_chosen(cli, checkout):
    folder = checkout("task")
    edit(folder / "reference.py", "get_inputs():", "get_input_groups():")
    edit(folder / "reference.py", "[torch.randn(4, 512)]", "[[torch.randn(rows, 64)] for rows in (1, 2, 3)]")
    report = cli("debug", ".", "--", "2", cwd=folder).report
    assert (report["verdict"], [each["count"] for each in report["comparisons"]]) == ("pass", [3 * 64])


def test_a_tasks_kernel_is_diagnosed_like_any_other_and_its_old_library_is_named(cli, checkout):
    folder = checkout("task")
    edit(folder / "ascendc_op/shift_kernel.asc", "1.0f", "2.0f")
    build(folder, "libshift_ops.so", age=60)
    fault, stale = cli("debug", ".", cwd=folder).report["findings"]
    assert (fault["cause"], fault["location"]) == ("formula", marked(folder, "ascendc_op/shift_kernel.asc", "adds"))
    assert (stale["cause"], stale["location"]) == ("stale-binary", marked(folder, "kernel.py", "loads"))
    assert "older than its source ascendc_op/shift_kernel.asc" in stale["message"]


def test_the_wrong_library_and_an_output_that_is_no_tensor(cli, checkout):
    folder = checkout("task")
    edit(folder / "kernel.py", "return y", "return {'debug': y}")
    build(folder, "libolder_name.so", "libshift_ops.so")
    output, wrong = cli("debug", "kernel.py", cwd=folder).report["findings"]
    assert output["message"] == "the output of ModelNew is no tensor: a dict, where the reference gives a tensor"
    assert output["location"] == marked(folder, "kernel.py", "returns")
    assert wrong["cause"] == "stale-binary"
    assert "the wrong library, ascendc_op/build/libolder_name.so" in wrong["message"]


def test_a_missing_library_is_a_problem_of_the_build(cli, checkout):
    folder = checkout("task")
    build(folder, "CMakeCache.txt")
    report = cli("debug", ".", cwd=folder).report
    assert (report["verdict"], report["findings"], report["comparisons"]) == ("inconclusive", [], [])
    assert report["obstacles"][0]["kind"] == "build"
    assert "libshift_ops.so is missing from ascendc_op/build/" in report["summary"]


def test_a_module_is_imported_without_cmake_and_in_place_of_its_file(cli, checkout):
    folder = checkout("task")
    (folder / "ascendc_op/CMakeLists.txt").unlink()
    build(folder, "shift_ext.so")
    (folder / "test.py").write_text(
        textwrap.dedent("""
        import sys, torch
        sys.path.insert(0, "ascendc_op/build")
        import shift_ext
        from torch_npu.testing.testcase import TestCase, run_tests

        class Test(TestCase):
            def test_shift(self):
                x = torch.randn(2, 64)
                y, label = shift_ext.labelled(x.npu())
                self.assertRtolEqual(y, x + 1)
                self.assertEqual((label, shift_ext.labelled(label="mine", x=x.npu())[1]), ("plain!", "mine!"))
                self.assertRaises(TypeError, shift_ext.labelled)

        run_tests()
        """)
    )
    result = cli("debug", "test.py", cwd=folder)
    assert (result.report["verdict"], result.report["launches"]) == ("pass", 2), result.stdout + result.stderr
    assert result.report["comparisons"][0]["count"] == 128


def test_a_generated_launch_function_converts_its_arguments(cli, checkout):
    folder = checkout("launcher")
    assert cli("run", folder).stdout == "0: -1.5 8.5 18.5\n"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (", NULL)", ")", "kernel fill takes 5 arguments, and is given 4"),
        ("out, 0.5", "out, out", "the argument for `first` of kernel fill has the wrong type"),
        ("KERNEL(fill)", "KERNEL(full)", "none of the sources defines a kernel called full"),
    ],
)
def test_a_launch_that_would_not_build_is_named(cli, checkout, old, new, message):
    folder = checkout("launcher")
    edit(folder / "main.cpp", old, new)
    (obstacle,) = cli("debug", ".", cwd=folder).report["obstacles"]
    assert (obstacle["message"], obstacle["location"]) == (message, marked(folder, "main.cpp", "launches"))


@pytest.mark.parametrize(
    ("name", "target", "file", "old", "new"),
    [
        ("project", "tests/test_ops.py", HOST, "/ kMostCores;", "/ kMostCores / 2;"),
        ("task", ".", "ascendc_op/shift_torch.cpp", "x.size(1);", "x.size(0);"),
        ("launcher", ".", "main.cpp", "{size, ", "{size - 1, "),
    ],
)
def test_a_wrong_tiling_is_traced_to_the_hosts_line_and_patched(cli, checkout, name, target, file, old, new):
    folder = checkout(name)
    edit(folder / file, old, new)
    if name == "project":
        # Neither side is the kernel's own tensor, and the golden comes first.
        write_test(folder, "x = torch.randn(512)\nassert torch.equal(x > 1, torch.ops.toy.scale(x.npu()).cpu() > 2)")
    if name == "task":
        build(folder, "libshift_ops.so")  # The edits of the search must not make it stale.
    (finding,) = cli("debug", target, "--no-experiments", cwd=folder).report["findings"]
    assert (finding["location"], finding["evidence"]["side"]) == (marked(folder, file, "tiles"), "host")
    subprocess.run(["patch", "-p0"], input=finding["patch"], text=True, cwd=folder, check=True)
    assert (folder / file).read_text() == (HERE / name / file).read_text()
