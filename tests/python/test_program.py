"""Programs with a main: launches, ways to end, and the checks of the host's calls."""

import signal

import numpy as np
import pytest
from marked_sources import COMPILERS, copy_to_awkward_folder, line_of

from tileprobe import _core, ascendc


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return copy_to_awkward_folder("scenarios.asc", tmp_path_factory)


@pytest.fixture(scope="module", params=COMPILERS)
def run(request, source):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TILEPROBE_CXX", request.param)
        program = ascendc.build_program([source])
    return lambda scenario, **options: program.run(["scenarios", scenario], **options)


def test_every_form_of_launch_runs(run, capfd):
    for _ in range(2):  # Each run starts from fresh static variables.
        ended = run("launches")
        assert (ended.status, ended.failure, ended.arrays) == (0, "", [])
        assert capfd.readouterr() == (f"synchronised: 0\n-18 18 {np.float16(0.1):g}\ndestroyed after 1\n", "")


def test_a_failed_launch_fails_the_stream_and_skips_the_rest(run, capfd):
    run("trap")
    out, err = capfd.readouterr()
    assert out.startswith("synchronised: 507035\n2 2 ")
    assert "kernel trap did not complete" in err


def test_the_status_of_main_is_passed_on(run):
    ended = run("return")
    assert (ended.status, ended.failure, ended.file) == (3, "exit status 3", None)


@pytest.mark.parametrize(
    ("scenario", "status", "words"),
    [
        ("exit", 7, "exit status 7"),
        ("abort", 128 + signal.SIGABRT, "aborted"),
        ("assert", 128 + signal.SIGABRT, "assertion `argc == 99` failed"),
        ("throw", 128 + signal.SIGABRT, "uncaught std::out_of_range: vector"),
        ("null", 128 + signal.SIGSEGV, "segmentation fault"),
        ("in-library", 128 + signal.SIGSEGV, "segmentation fault"),
        ("wild-call", 128 + signal.SIGSEGV, "segmentation fault"),
        ("recursion", 128 + signal.SIGSEGV, "overflowed its stack"),
        ("thread", 128 + signal.SIGABRT, "aborted"),
        ("direct", 1, "negate is called like a function"),
        ("not-kernel", 1, "not a __global__ function"),
    ],
)
def test_an_early_end_comes_back_with_its_line(run, source, capfd, scenario, status, words):
    ended = run(scenario)
    assert (ended.status, ended.file, ended.line) == (status, str(source), line_of(source, scenario))
    assert words in ended.failure
    assert capfd.readouterr().out == "synchronised: 0\n" + ("destroyed after 1\n" if scenario == "exit" else "")


@pytest.mark.parametrize("scenario", ["spin", "sleep"])
def test_a_program_that_never_ends_is_stopped(run, scenario):
    ended = run(scenario, timeout=0.2)
    assert (ended.status, ended.failure) == (124, "the host program ran out of time")


def test_ctrl_c_ends_a_program(run):
    old = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run("interrupt")
    finally:
        signal.signal(signal.SIGINT, old)


@pytest.mark.parametrize(
    ("scenario", "cause", "words"),
    [
        ("long-read", "out-of-bounds", "aclrtMemcpy reads 4 bytes outside `x`"),
        ("long-write", "out-of-bounds", "writes 4 bytes outside a block of the host's heap"),
        ("small-room", "out-of-bounds", "told that 4 fit"),
        ("long-fill", "out-of-bounds", "aclrtMemset writes 4 bytes outside `x`"),
        ("unset", "out-of-bounds", "null"),
        ("stale-copy", "out-of-bounds", "reads `x` after it was freed"),
        ("stale-launch", "out-of-bounds", "ops::add is given `x` after it was freed"),
        ("direction", "api-misuse", "its pointers make it ACL_MEMCPY_DEVICE_TO_HOST"),
        ("wrong-free", "api-misuse", "came from aclrtMallocHost"),
        ("inner-free", "api-misuse", "4 bytes from the start"),
        ("foreign-free", "api-misuse", "aclrtMalloc did not allocate"),
        ("double-free", "api-misuse", "frees `x` a second time"),
        ("no-blocks", "api-misuse", "on 0 blocks"),
        ("host-pointer", "argument-mismatch", "`x` of ops::add points to host memory"),
    ],
)
def test_a_wrong_host_call_is_a_finding(run, source, capfd, scenario, cause, words):
    assert run(scenario).status == 0
    warning = capfd.readouterr().err.splitlines()[0]
    assert warning.startswith(f"tileprobe: warning: {source}:{line_of(source, scenario)}: ")
    assert warning.endswith(f"[{cause}]")
    assert words in warning


def test_blocks_as_large_as_a_device_allocation_are_kept(run, source):
    _core.configure_device("", True, 0, 0, True)
    try:
        arrays = dict(run("plain").arrays)
    finally:
        _core.configure_device("", True, 0, 0, False)
    values = arrays[f"the block allocated at scenarios.asc:{line_of(source, 'values')}"]
    assert values.view(np.float32).tolist() == [2] * 8
    assert {array.size for array in arrays.values()} == {32}


def test_a_leak_is_only_a_note(cli, source):
    report = cli("debug", source, "--", "leak").report
    assert report["verdict"] == "pass"
    (leak,) = [note for note in report["notes"] if "never freed" in note["message"]]
    assert leak["location"]["line"] == line_of(source, "allocation")


def test_cpu_mode_links_several_sources(tmp_path, capfd):
    (tmp_path / "kernel.cpp").write_text('extern "C" __global__ __aicore__ void twice(GM_ADDR x) { *x *= 2; }')
    (tmp_path / "main.cpp").write_text(
        """#if defined(ASCENDC_CPU_DEBUG) && defined(__CCE_KT_TEST__)
        #include "tikicpulib.h"
        #endif
        extern "C" __global__ __aicore__ void twice(GM_ADDR x);
        int main() {
          auto* x = static_cast<uint8_t*>(AscendC::GmAlloc(32));
          *x = 21;
          AscendC::SetKernelMode(KernelMode::AIV_MODE);
          ICPU_SET_TILING_KEY(1);
          ICPU_RUN_KF(twice, 1, x);
          std::cout << int{*x};
          AscendC::GmFree(x);
        }"""
    )
    assert ascendc.build_program([tmp_path / "main.cpp", tmp_path / "kernel.cpp"]).run().status == 0
    assert capfd.readouterr() == ("42", "")


def test_link_errors_are_compile_errors(tmp_path):
    source = tmp_path / "f.cpp"
    source.write_text("\nvoid f() {}")
    with pytest.raises(ascendc.CompileError, match="none of the sources defines main"):
        ascendc.build_program([source])
    with pytest.raises(ascendc.CompileError, match=r"f\.cpp:2: multiple definition of `f\(\)'"):
        ascendc.build_program([source, source])


def test_a_graph_runs_what_it_captured_each_time_and_not_before(tmp_path, capfd):
    (tmp_path / "main.asc").write_text("""
        #include <cstdio>
        #include "acl/acl.h"
        __global__ void add(int* total, int step) { *total += step; }
        int main() {
          int *total, seen = -1, step = 5;
          aclrtMalloc((void**)&total, 4, ACL_MEM_MALLOC_HUGE_FIRST);
          aclrtMemset(total, 4, 0, 4);
          aclmdlRI graph;
          aclmdlRICaptureBegin(nullptr, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);
          add<<<1, nullptr, nullptr>>>(total, step);
          aclrtMemcpyAsync(&seen, 4, total, 4, ACL_MEMCPY_DEVICE_TO_HOST, nullptr);
          aclmdlRICaptureEnd(nullptr, &graph);
          for (step = 0; step < 3; ++step) {
            printf("%d ", seen);
            aclmdlRIExecuteAsync(graph, nullptr);
            aclrtSynchronizeStream(nullptr);
          }
          aclmdlRIDestroy(graph);
          aclrtFree(total);
          return aclmdlRIExecuteAsync(graph, nullptr) == ACL_ERROR_INVALID_PARAM ? 0 : 1;
        }""")
    assert ascendc.build_program([tmp_path / "main.asc"]).run(["main"]).status == 0
    assert capfd.readouterr().out == "-1 5 10 "
