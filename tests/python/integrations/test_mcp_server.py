"""`tileprobe mcp`, through the SDK's own client."""

import asyncio
import subprocess

import numpy as np
from mcp import Client, StdioServerParameters


def test_an_agent_can_run_the_whole_loop(command, private_cache, squares, tmp_path):
    async def session():
        server = StdioServerParameters(
            command=command, args=["mcp"], cwd=tmp_path, env={"TILEPROBE_CACHE": str(private_cache)}
        )
        async with Client(server) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content
                return result.structured_content

            assert {tool.name for tool in (await client.list_tools()).tools} == {
                "debug",
                "compare",
                "cast",
                "bisect",
                "dump",
                "explain",
            }

            line = squares("formula")
            (finding,) = (await call("debug", target="test.py"))["findings"]
            assert (finding["cause"], finding["location"]) == ("formula", {"file": "squares.cpp", "line": line})
            subprocess.run(["patch", "-p0"], input=finding["patch"], text=True, cwd=tmp_path, check=True)
            assert (await call("debug", target="test.py"))["verdict"] == "pass"

            squares("typo")
            (obstacle, *_) = (await call("debug", target="test.py"))["obstacles"]
            assert (obstacle["kind"], obstacle["location"]["line"]) == ("compile-error", line)

            (tmp_path / "dies.py").write_text("import ctypes\nprint('{not json')\nctypes.string_at(0)\n")
            (tmp_path / "hangs.py").write_text("while True:\n    pass\n")
            died, hung = await call("debug", target="dies.py"), await call("debug", target="hangs.py", timeout=0.5)
            assert (died["verdict"], died["obstacles"][0]["location"]["line"]) == ("inconclusive", 3)
            assert hung["obstacles"][0]["kind"] == "timeout"

            np.save(tmp_path / "-a.npy", np.arange(8.0))
            np.save(tmp_path / "b.npy", np.arange(8.0) * 2)
            (failed,) = (await call("compare", actual="-a.npy", golden="b.npy"))["failed_comparisons"]
            assert (failed["mismatches"], failed["first_mismatch"]["index"]) == (7, [1])
            assert "counterexample" in await call("cast", types=["fp32", "bf16", "fp16"])
            assert "padding" in (await call("explain", cause="padding"))["result"]
            (tmp_path / "device.log").write_text(
                "DumpTensor: desc=3, addr=0, data_type=float32, position=UB\n[1.0, 2.0]\n"
            )
            assert "2.0" in str(await call("dump", action="show", path="device.log"))

            refused = await client.call_tool("bisect", {"folder": "nowhere"})
            assert refused.is_error and "nowhere is not a folder" in refused.content[0].text

    asyncio.run(session())


def test_the_skill_is_shipped(cli):
    assert cli("mcp", "--skill").stdout.startswith("---\nname: tileprobe\n")
