"""Compile errors, the choice of compiler, and the cache."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from marked_sources import COMPILERS

from tileprobe import _core, ascendc

STORE = '#include "value.h"\n__global__ void store(__gm__ int* out) { *out = VALUE; }\n'


@pytest.fixture
def write(tmp_path):
    def write_file(text, name="核 k.cpp"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write_file


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TILEPROBE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def stored_by(module):
    out = np.zeros(1, np.int32)
    module.store[1](out)
    return out[0]


def obstacles_of(source):
    with pytest.raises(ascendc.CompileError) as caught:
        ascendc.compile(source)
    return caught.value.obstacles


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    ("text", "kind", "words"),
    [
        ("void f() {\n  int a = 1;\n  a += missing;\n}", "compile-error", "missing"),
        ("#include <array>\nstruct S;\nstd::array<S, 2> a;", "compile-error", "incomplete"),
        ('\n\n#include "mine.h"', "compile-error", "mine.h"),
        ("void helper(int);\n__global__ void k() {\n  helper(1);\n}", "compile-error", r"helper(int) is used"),
        ('\n\n#include "hccl/hccl.h"', "unsupported", "hccl/hccl.h"),
        ("namespace AscendC {}\nvoid f() {\n  AscendC::Novel<int> n;\n  n.Run();\n}", "unsupported", "AscendC::Novel"),
        ("namespace AscendC { struct Q {}; }\nvoid f(AscendC::Q q) {\n  q.Peek();\n}", "unsupported", "Q::Peek"),
        ("namespace AscendC {}\nusing namespace AscendC;\nvoid f() { Novel(1); }", "unsupported", "Novel"),
        ('#include "acl/acl.h"\nvoid f() {\n  aclrtMapMem(0);\n}', "unsupported", "aclrtMapMem"),
    ],
)
def test_an_error_is_one_obstacle_at_line_3(write, monkeypatch, compiler, text, kind, words):
    monkeypatch.setenv("TILEPROBE_CXX", compiler)
    source = write(text)
    ((found_kind, message, file, line),) = obstacles_of(source)
    assert (found_kind, file, line) == (kind, str(source), 3)
    assert words in message


@pytest.mark.skipif(not shutil.which("clang++"), reason="clang++ is not installed")
def test_what_only_clang_takes_is_given_to_it(write, monkeypatch):
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.delenv("TILEPROBE_CXX", raising=False)
    source = write(
        "struct S { template <class T> int get() { return 1; } template <> int get<int>() { return 2; } };\n"
        "__global__ void store(__gm__ int* out) { *out = S().get<int>(); }"
    )
    assert stored_by(ascendc.compile(source)) == 2


def test_no_edit_is_missed(write, cache):
    source = write("\ufeff" + STORE.replace("\n", "\r\n"))
    header = write("#define VALUE (BASE + 1)", "include/value.h")
    assert stored_by(ascendc.compile(source, include_dirs=header.parent, defines={"BASE": 10})) == 11
    assert stored_by(ascendc.compile(source, include_dirs=[header.parent], defines=["BASE=20"])) == 21
    times = header.stat()
    header.write_text("#define VALUE (BASE + 2)")
    os.utime(header, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert stored_by(ascendc.compile(source, include_dirs=[header.parent], defines=["BASE=20"])) == 22
    write("#define VALUE 5", "value.h")  # A new header hides the old.
    assert stored_by(ascendc.compile(source, include_dirs=[header.parent], defines=["BASE=20"])) == 5


def test_an_entry_is_shared_reused_and_rebuilt(write, cache):
    source = write(STORE)
    write("#define VALUE 1", "value.h")
    with ThreadPoolExecutor(3) as pool:
        assert [stored_by(module) for module in list(pool.map(ascendc.compile, [source] * 3))] == [1] * 3
    (entry,) = cache.iterdir()
    whole = entry.stat()
    ascendc.compile(source)
    assert entry.stat().st_ino == whole.st_ino
    entry.write_bytes(entry.read_bytes()[:1000])
    assert stored_by(ascendc.compile(source)) == 1
    assert entry.stat().st_size > 1000


def test_an_unusable_cache_folder_is_replaced(write, tmp_path, monkeypatch):
    monkeypatch.setenv("TILEPROBE_CACHE", str(write("#define VALUE 1", "value.h") / "cache"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    assert stored_by(ascendc.compile(write(STORE))) == 1
    assert len(list(tmp_path.glob("tileprobe-cache-*/*"))) == 1


def test_ctrl_c_leaves_no_compiler_and_no_files(write, cache, tmp_path):
    os.mkfifo(tmp_path / "value.h")  # The preprocessor waits on it.
    code = "import sys; from tileprobe import ascendc; ascendc.compile(sys.argv[1])"
    process = subprocess.Popen([sys.executable, "-c", code, write(STORE)], stderr=subprocess.PIPE, text=True)
    with open(tmp_path / "value.h", "wb", buffering=0) as pipe:
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]
        with pytest.raises(BrokenPipeError):
            pipe.write(b" " * (1 << 24))
    assert list(cache.iterdir()) == []


def test_bad_input_gets_one_sentence(write, tmp_path, monkeypatch):
    def refusal(path, **options):
        with pytest.raises(_core.InputError) as caught:
            ascendc.compile(path, **options)
        assert not isinstance(caught.value, ascendc.CompileError)
        return str(caught.value)

    assert "No such file" in refusal(tmp_path / "absent.cpp")
    assert "not a file" in refusal(tmp_path)
    assert "not text" in refusal(write("\0\1"))
    assert "NAME=VALUE" in refusal(write(""), defines=["-x"])
    monkeypatch.setenv("TILEPROBE_CXX", "no-such-c++")
    assert "TILEPROBE_CXX names 'no-such-c++'" in refusal(write(""))
    monkeypatch.delenv("TILEPROBE_CXX")
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "no C++ compiler was found" in refusal(write(""))
