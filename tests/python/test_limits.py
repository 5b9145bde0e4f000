"""An input just past each limit of docs/limits.md, given to the command under caps on memory and on CPU time.

Left out are those that cost seconds to reach: the numbers of a text, a pipe's bytes, and the graphs of a page.
"""

import json
import os
import pickle
import resource
import shutil
import struct
import subprocess
import zipfile
from pathlib import Path

import pytest

HERE = Path(__file__).parent
MIB, GIB = 1 << 20, 1 << 30
CAPS = {resource.RLIMIT_DATA: 2 * GIB, resource.RLIMIT_CPU: 60}


def put(name, content, size=None):
    """With a size, the rest is a hole, which takes no disk."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    os.truncate(name, size or os.path.getsize(name))
    return name


def compare(*file):
    return "compare", put(*file), file[0]


def show(*file):
    return "dump", "show", put(*file)


def view(*file):
    return "view", put(*file), "--out", "page.html"


def project(*file):
    put("main.cpp", "int main() {}")
    put(*file)
    return "run", "."


def stages(*file, inputs=()):
    shutil.copytree(HERE / "data/stages-1", ".", dirs_exist_ok=True)
    put(*file)
    return "bisect", ".", *(f"--inputs={each}" for each in inputs)


def graph(body, x="4, 8"):
    return stages("tensor_graph.ir", f"tileprobe_ir 1\ngraph g(%x: fp32[{x}], %out: fp32[4, 8]) {{\n{body}\n}}\n")


def vendor_pass(ending, content, size=None):
    for side in ("Before", "After"):
        put(f"Pass_00_AutoCast/{side}_000_AutoCast_TENSOR_f.json", "{}")
        put(f"Pass_00_AutoCast/{side}_000_AutoCast_TENSOR_f{ending}", content, size)
    return "bisect", "."


def npy(shape):
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(4)


def zip_claiming(sizes):
    """Each entry says that it unpacks to its size, and has just enough bytes for that to be possible."""
    body = listing = b""
    for name, size in sizes.items():
        packed = bytes(size // 1000)
        fields = struct.pack("<5H3I2H", 20, 0, zipfile.ZIP_DEFLATED, 0, 0, 1, len(packed), size, len(name), 0)
        listing += b"PK\1\2\0\0" + fields + struct.pack("<3H2I", 0, 0, 0, 0, len(body)) + name
        body += b"PK\3\4" + fields + name + packed
    return body + listing + b"PK\5\6" + struct.pack("<4H2IH", 0, 0, len(sizes), len(sizes), len(listing), len(body), 0)


def zip_counting(entries):
    end = b"PK\6\6" + struct.pack("<Q2H2I4Q", 44, 45, 45, 0, 0, entries, entries, 0, 0)
    return b"PK\3\4" + end + b"PK\6\7" + struct.pack("<IQI", 0, 4, 1) + b"PK\5\6" + bytes(18)


def opcodes(value):
    return pickle.dumps(value, 2)[2:-1]


def expanded_tensor(count):
    storage = opcodes("storage") + b"ctorch\nFloatStorage\n" + opcodes("0") + opcodes("cpu") + opcodes(1)
    layout = opcodes(0) + opcodes((count,)) + opcodes((0,))
    return b"ctorch._utils\n_rebuild_tensor_v2\n((" + storage + b"tQ" + layout + b"\x89}tR"


def pt(body):
    with zipfile.ZipFile("a.pt", "w") as archive:
        archive.writestr("a/data.pkl", b"\x80\2" + body + b".")
        archive.writestr("a/data/0", bytes(4))
    return "compare", "a.pt", "a.pt"


def tasks(rows):
    """Two tasks each dump one row of a tensor of so many."""
    for task in range(2):
        head = struct.pack("<4I4i2q3Q", 200, 0, task, 10, 0, 7, 7, 2, 0, 0, 11, 22, 1)
        head += b"".join(struct.pack("<5Q", *axes, 0, 0, 0) for axes in ((1, 8), (task, 0), (rows, 8)))
        put(f"{task}_0_10_11_22_7_1_float_output0.tdump", head + bytes(8 + 32))
    return "dump", "parse", "."


def bundle(change):
    with zipfile.ZipFile(HERE / "reproducing/version1/ascendc.bundle") as old, zipfile.ZipFile("a.zip", "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == "bundle.json" else old.read(name))
    return "replay", "a.zip"


def included(mebibytes):
    put("a.h", f"int {'a' * 1018};\n" * 1024)
    return project("main.cpp", '#include "a.h"\n' * mebibytes + "int main() {}")


def verify_table(content):
    words = tasks(2)
    return *words, "--verify", put("verify/verify_graph_data_metainfo.csv", content)


BOMB = {b"a.npy": 2 * GIB, b"b.npy": 2 * GIB + 1}

# The command line, and what it says of the limit.
REFUSED = {
    "axes": (lambda: compare("a.npy", npy((1,) * 33)), "limit of 32"),
    "elements": (lambda: compare("a.npy", npy((2**40 + 1,))), f"limit of {2**40}"),
    "zip entries": (lambda: compare("a.npz", zip_counting(100_001)), "limit is 100000"),
    "unpacked": (lambda: compare("a.npz", zip_claiming(BOMB)), "limit of 4 GiB"),
    "text": (lambda: stages("x.txt", "1\n" * 40_000, GIB + 1, inputs=["x=x.txt"]), "text of 1 GiB"),
    "lines": (lambda: stages("x.txt", b"1\n" * (2**26 + 1), inputs=["x=x.txt"]), f"lines than the limit of {2**26}"),
    "cells": (lambda: verify_table(b":datatype" + b"," * (2**26 + 1)), f"cells than the limit of {2**26}"),
    "header": (lambda: compare("a.safetensors", struct.pack("<Q", 32 * MIB + 1) + b"{", 33 * MIB), "limit of 32 MiB"),
    "header's values": (lambda: compare("a.safetensors", struct.pack("<Q", 2**21) + b"{" * 2**21), "100000 tensors"),
    "opcodes": (lambda: pt(b"N" * 4_000_000), "limit of 4000000 steps"),
    "shared objects": (lambda: pt(b"]" + b"q\0h\0\x86" * 22), "limit of 4000000 objects"),
    "pickle's levels": (lambda: pt(b"]" + b"\x85" * 101), "limit of 100"),
    "name": (lambda: pt(b"}" + opcodes("a" * 4097) + expanded_tensor(1) + b"s"), "limit of 4096 bytes"),
    "repeats": (lambda: pt(expanded_tensor(2**32 + 2)), f"limit of {2**32}"),
    "operator": (lambda: show("Add.a.1.2.3", struct.pack("<Q", 64 * MIB + 1) + b"\n\x032.0", 65 * MIB), "of 64 MiB"),
    "folders": (lambda: ("dump", "show", put("d/" * 34 + "a.npy", npy((1,)))[0]), "more than 32 folders"),
    "msprobe's levels": (lambda: show("dump.json", '{"data": {"a": ' + "[" * 100), "more than 64 deep"),
    "graph's text": (lambda: stages("tensor_graph.ir", "", GIB + 1), "limit of 1024 MiB"),
    "nodes": (lambda: graph("move %out, %x\n" * 2_000_001), "limit of 2000000"),
    "nested blocks": (lambda: graph("if condition=1 {\n" * 201), "limit of 200"),
    "attributes": (lambda: graph("print %x" + "".join(f", a{i}=1" for i in range(257))), "limit of 256"),
    "expression": (lambda: graph("%n = size %x, axis=0\nif condition=%n" + " / %n" * 1001), "1000 operations deep"),
    "graph's axes": (lambda: graph("", ",".join("1" * 17)), "may have 16 axes"),
    "graph's elements": (lambda: graph("", 2**57), "below 2^57"),
    "stages' levels": (lambda: stages("tileprobe_stages.json", "[" * 65), "limit of 64"),
    "JSON": (lambda: view("a.json", "{", 512 * MIB + 1), "limit of 512 MiB"),
    "JSON's values": (lambda: view("a.json", b"[" + b"0," * 16_000_001), "limit of 16000000 values"),
    "JSON's levels": (lambda: view("a.json", "[" * 65), "limit of 64"),
    "source": (lambda: project("main.cpp", "int main() {}", 64 * MIB + 1), "larger than 64 MiB"),
    "headers": (lambda: included(65), "headers it is larger than 64 MiB"),
    "CMake file": (lambda: project("CMakeLists.txt", "", 4 * MIB + 1), "limit of 4 MiB"),
    "CMake's levels": (lambda: project("CMakeLists.txt", "if(1)\n" * 33), "over 32 deep"),
    "CMake's steps": (lambda: project("CMakeLists.txt", f"foreach(i {'a ' * 1000})\n" * 4), "over 100000 commands"),
    "expansion": (lambda: project("CMakeLists.txt", f"set(A {'a' * 10**5})\nf({'${A}' * 10**5})"), f"than {MIB} char"),
    "settings": (lambda: project("pyproject.toml", "[tool.tileprobe]", 3 * GIB), "limit of 1 MiB"),
    "settings' levels": (lambda: project("pyproject.toml", "tool.tileprobe = " + "[" * 10**5), "nested"),
    "blocks": (lambda: bundle(lambda text: json.dumps(json.loads(text) | {"blocks": 65_536})), "from 1 to 65535"),
    "bundle": (lambda: ("replay", put("a.zip", zip_claiming(BOMB))), "limit of 4 GiB"),
    "manifest": (lambda: ("replay", put("a.zip", zip_claiming({b"bundle.json": 3 * GIB}))), "larger than 64 MiB"),
    "manifest's levels": (lambda: bundle(lambda _: "[" * 65), "limit of 64"),
}

# One file of a folder, whose others can still be used.
LEFT_OUT = {
    "merged": (lambda: tasks(2**28 + 1), "limit of 8 GiB"),
    "graph file": (lambda: vendor_pass(".json", "{", 512 * MIB + 1), "limit of 512 MiB"),
    "its text form": (lambda: vendor_pass(".tifwkgr", "", 3 * GIB), "limit of 512 MiB"),
    "pl dump": (lambda: ("bisect", put("d/00_frontend.py", "#\n", 32 * MIB + 1)[0]), "may have 32 MiB"),
}


@pytest.fixture
def capped(command, tmp_path, monkeypatch):
    def cap():
        for kind, most in CAPS.items():
            resource.setrlimit(kind, (most, most))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # NumPy's buffers grow with the host's cores.
    yield lambda words: subprocess.run([command, *words], preexec_fn=cap, capture_output=True, text=True)
    shutil.rmtree(tmp_path)  # pytest would keep these large files.


@pytest.mark.parametrize(("make", "limit"), REFUSED.values(), ids=REFUSED)
def test_the_input_is_refused_in_one_sentence(capped, make, limit):
    done = capped(make())
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and limit in done.stderr, done.stderr


@pytest.mark.parametrize(("make", "limit"), LEFT_OUT.values(), ids=LEFT_OUT)
def test_one_file_of_a_folder_is_left_out(capped, make, limit):
    done = capped(make())
    assert done.returncode == 3 and limit in " ".join(done.stdout.split()), done.stdout + done.stderr


def test_a_lack_of_memory_is_no_verdict(capped):
    done = capped(["replay", put("a.zip", zip_claiming({b"memory.bin": 3 * GIB}))])
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "not enough memory" in done.stderr, done.stderr
