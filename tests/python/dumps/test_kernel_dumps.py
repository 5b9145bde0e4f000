"""DumpTensor and printf output, from a console and in binary, and the `pl` args dump."""

import json
import struct

import numpy as np
import pytest
from built_dumps import operator_dump, sample, tileprobe

from tileprobe import dumps

FLAT = sample(64, "float16")
ROWS = [", ".join(f"{value:.6f}" for value in part) for part in np.split(FLAT, [31, 61])]
LINES = [
    "opType=scale, DumpHead: AIV-2, CoreType=AIV, block dim=8, magic=5aa5bccd",
    "tile is 4",
    "DumpTensor: desc=4, addr=a00, data_type=DT_FLOAT16, position=UB",
    f"[{ROWS[0]}, ",
    f"{ROWS[1]}, ",
    f"{ROWS[2]}]",
    "DumpTensor: desc=4, addr=0, data_type=int64, position=GM, dump_size=3",
    "shape is [2, 2], dumpSize is 3, data is not enough.",
    "[[9007199254740993,-2],",
    "[3,-]]",
    "[AIC Block 1] DumpTensor: desc=4, addr=0x20, data_type=float32, position=L0C, dump_size=3",
    "[-inf, -nan, 1.500000]",
]
FORMS = {
    "plain": lambda lines: "\n".join(lines).encode(),
    "windows": lambda lines: "\r\n".join(lines).encode("utf-8-sig"),
    "utf-16": lambda lines: "\r\n".join(lines).encode("utf-16"),
    "colours": lambda lines: "".join(f"\x1b[1;32m{line}\x1b[0m\n" for line in lines).encode(),
    "clock": lambda lines: "".join(f"[2026-01-01 12:00:{i:02}] {line}\n" for i, line in enumerate(lines)).encode(),
    "uptime": lambda lines: "".join(f"[{i * 3.5:9.3f}] {line}\n" for i, line in enumerate(lines)).encode(),
    "iso": lambda lines: "".join(f"2026-01-01T12:00:{i}.5Z {line}\n" for i, line in enumerate(lines)).encode(),
    "rank": lambda lines: "".join(f"[rank0]:{line}\n" for line in lines).encode(),
    "host": lambda lines: "".join(f"{line}\n[INFO] step 3, loss 0.5\n\n42\n[0.25] done\n" for line in lines).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_console_log(tmp_path, form):
    (tmp_path / "log").write_bytes(FORMS[form](LINES))
    dump = dumps.read(tmp_path / "log")
    assert (list(dump), dump.skipped) == (["log.AIV-2.probe.4.0", "log.AIV-2.probe.4.1", "log.AIC-1.probe.4.0"], [])
    flat, partial, special = dump.values()
    np.testing.assert_array_equal(flat, FLAT, strict=True)
    assert partial.tolist() == [[9007199254740993, -2], [3, None]]
    np.testing.assert_array_equal(special, np.float32([-np.inf, np.nan, 1.5]))
    assert any(each.core == "AIV-2" and "tile is 4" in each.text for each in dump.prints)
    assert [entry.address for entry in dumps.read(tmp_path / "log", core=1, desc=4).entries] == [0x20]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ("[1, 2,", "the next one starts"),
        ("[1, 2]", "dump_size is 4"),
        ("[1, 2, ERROR\n3, 4]", "other text"),
        ("[[1],\n[2,3,4]]", "rows differ"),
        ("[1, 2, 3, 300]", "not a value of int8"),
    ],
)
def test_a_broken_tensor_is_named_and_keeps_its_occurrence(tmp_path, values, cause):
    head = "DumpTensor: desc=0, addr=0, data_type=int8, position=UB, dump_size=4\n"
    (tmp_path / "log").write_text(f"{head}{values}\n{head}[5, 6, 7, 8]\n")
    dump = dumps.read(tmp_path / "log")
    assert {label: array.tolist() for label, array in dump.items()} == {"log.probe.0.1": [5, 6, 7, 8]}
    assert cause in dump.skipped[0].reason
    assert "line 1 " in dump.skipped[0].reason


def test_compare_allows_for_the_decimals_and_does_not_pass_a_part(tmp_path, capfd):
    golden = sample((2, 4)) / 1e4
    text = ", ".join(f"{value:.6f}" for value in golden.flat)
    (tmp_path / "log").write_text(f"DumpTensor: desc=0, addr=0, data_type=float32, position=UB\n[{text}]\n")
    for array, status in ((golden, 0), (golden + 3e-6, 1), (np.concatenate([golden, golden]), 3)):
        np.save(tmp_path / "g.npy", array)
        assert tileprobe(capfd, "compare", tmp_path / "log", tmp_path / "g.npy", "--rtol", 0, "--atol", 0)[0] == status


def test_a_standard_does_not_blame_the_device_for_the_decimals(tmp_path, capfd):
    for scale, factor, status in ((100, 1, 0), (1e-5, 1, 3), (1e-5, 2, 1)):
        golden = (np.abs(sample(8)) + 1) * np.float32(scale)
        text = ", ".join(f"{value:.6f}" for value in golden * factor)
        (tmp_path / "log").write_text(f"DumpTensor: desc=0, addr=0, data_type=float32, position=UB\n[{text}]\n")
        np.save(tmp_path / "g.npy", golden)
        for sides in (("log", "g.npy"), ("g.npy", "log")):
            paths = [tmp_path / side for side in sides]
            assert tileprobe(capfd, "compare", *paths, "--standard", "mere-mare")[0] == status


def test_the_vendors_logs(shared):
    flat = dumps.read(shared / "data/device-dumps/dumptensor-flat.txt")
    (entry,) = flat.entries
    assert (entry.core, entry.desc, entry.address, entry.dtype, entry.position) == (
        "AIC-0",
        4,
        0xC0013000,
        "fp16",
        "GM",
    )
    assert (entry.array().astype("float64").sum(), len(flat.prints)) == (17.131103515625, 1)
    (entry,) = dumps.read(shared / "data/device-dumps/dumptensor-shaped.txt").entries
    assert (entry.core, entry.array().tolist()) == ("AIV-2", [[3.5] * 8, [None] * 8])


def record(tag, body):
    return struct.pack("<2I", tag, len(body)) + body


PRINT = struct.pack("<Qqf4xQ", 32, -3, 1.5, 8 + 20) + b"%d%% %5.2f %s\n".ljust(20, b"\0") + b"ok\0"
SHAPE = struct.pack("<9I", 2, 4, 16, *[0] * 6)


def workspace(records, core=1, size=1 << 20, flag=0):
    header = struct.pack("<6IQ", size, core, 2, size - 32 - len(records), 0x5AA5BCCD, flag, 0)
    return (header + records).ljust(size, b"\xee")


def old_tensor(count):
    return record(2, struct.pack("<6I", 64, 1, 9, 0, 1, count) + FLAT.tobytes())


def test_workspace_blocks_alone_and_inside_an_operator_dump(tmp_path):
    records = record(5, struct.pack("<H2BI", 2, 2, 0, 0)) + record(1, PRINT) + record(77, b"?")
    content = bytes(1 << 20) + workspace(records + record(3, SHAPE + bytes(4)) + old_tensor(0) + old_tensor(5))
    (tmp_path / "blocks").write_bytes(content)
    (tmp_path / "T.t.1.1.1").write_bytes(operator_dump("t", [], [], spaces=[content]))
    for name in ("blocks", "T.t.1.1.1"):
        dump = dumps.read(tmp_path / name, role="probe")
        assert list(dump) == [
            f"{name}.AIV-1.probe.9.{i}" if name == "blocks" else f"{name}.probe.AIV-1.9.{i}" for i in (0, 1)
        ]
        assert [array.tolist() for array in dump.values()] == [FLAT.reshape(4, 16).tolist(), FLAT[:5].tolist()]
        assert [each.text for each in dumps.read(tmp_path / name).prints] == ["-3%  1.50 ok\n"]
    (tmp_path / "full").write_bytes(workspace(old_tensor(1), size=4096, flag=7))
    assert "was full" in dumps.read(tmp_path / "full").skipped[0].reason


def test_a_ring_buffer_keeps_what_precedes_its_damage(tmp_path):
    tensor = record(2, struct.pack("<4I2H", 64, 1, 9, 0, 5, 0) + SHAPE + struct.pack("<2I", 0, 40) + FLAT.tobytes())
    header = struct.pack("<4I2HIQ24x", 0, 3, 8, 0, 0xAE86, 0, 0, 0)
    (tmp_path / "a.bin").write_bytes(
        header + record(4, bytes(8) + PRINT) + record(0xF0E00F0E, bytes(40) + PRINT) + tensor + tensor[:-1]
    )
    dump = dumps.read(tmp_path)
    (entry,) = dump.entries
    assert (entry.core, entry.position, entry.shape, entry.array().compressed().tolist()) == (
        "AIC-3",
        "L0C",
        [4, 16],
        FLAT[:20].tolist(),
    )
    assert [each.text for each in dump.prints] == ["-3%  1.50 ok\n"] * 2
    assert "truncated" in dump.skipped[0].reason


def test_the_args_dump_of_pl(tmp_path):
    def arg(stage, offset):
        names = {
            "task_id": "0x0000000200000a00",
            "func_id": [3],
            "arg_index": 0,
            "role": "inout",
            "stage": stage,
            "kind": "tensor",
        }
        view = {
            "dtype": "FLOAT16",
            "is_contiguous": True,
            "shape": [4, 8],
            "strides": [8, 1],
            "start_offset": 0,
            "numel": 32,
        }
        return names | view | {"bin_offset": offset, "bin_size": 64, "truncated": False, "overwritten": False}

    manifest = {"run_dir": "args_dump", "bin_format": {"type": "logical_contiguous", "byte_order": "little_endian"}}
    manifest |= {
        "dump_args_level": 2,
        "bin_file": "args.bin",
        "args": [arg("before_dispatch", 0), arg("after_completion", 64)],
    }
    (tmp_path / "args_dump.json").write_text(json.dumps(manifest))
    FLAT.tofile(tmp_path / "args.bin")
    dump = dumps.read(tmp_path)
    assert ([entry.role for entry in dump.entries], dump.skipped) == (["input", "output"], [])
    np.testing.assert_array_equal(list(dump.values()), FLAT.reshape(2, 4, 8))
