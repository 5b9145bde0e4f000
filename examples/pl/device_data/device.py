"""Plays a device that runs test.py on inputs of its own, and writes an args dump into the folder that is named.

Its third task drops the last eight columns of one row. Name another task, or `none`, after the folder.
"""

import json
import sys
from pathlib import Path

import numpy as np

ROWS, COLUMNS, BLOCK = 64, 32, 16


def run(folder: Path, faulty: str = "2") -> None:
    x = np.random.default_rng(7).standard_normal((ROWS, COLUMNS), dtype=np.float32)
    powers, out = np.zeros_like(x), np.zeros_like(x)
    steps = [
        (x, powers, lambda block: np.exp(block - block.max(axis=1, keepdims=True))),
        (powers, out, lambda block: block / block.sum(axis=1, keepdims=True)),
    ]
    args, payloads = [], bytearray()
    for task, (function, row) in enumerate((function, row) for function in (0, 1) for row in range(0, ROWS, BLOCK)):
        source, target, compute = steps[function]
        target[row : row + BLOCK] = compute(source[row : row + BLOCK])
        if str(task) == faulty:
            target[row + 3, -8:] = 0
        for index, (role, stage, tensor) in enumerate(
            [("input", "before_dispatch", source), ("output", "after_completion", target)]
        ):
            args.append(
                {"task_id": f"0x{task:016x}", "func_id": [function], "arg_index": index, "role": role, "stage": stage}
                | {"kind": "tensor", "dtype": "FLOAT32", "shape": tensor.shape, "numel": tensor.size}
                | {"bin_offset": len(payloads), "bin_size": tensor.nbytes}
            )
            payloads += tensor.tobytes()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "args.bin").write_bytes(payloads)
    manifest = {"run_dir": "args_dump", "dump_args_level": 1, "bin_file": "args.bin", "args": args}
    (folder / "args_dump.json").write_text(json.dumps(manifest, indent=1))


if __name__ == "__main__":
    run(Path(sys.argv[1]), *sys.argv[2:])
