"""What host code learns about the chip that `--soc` chooses."""

import pytest

HOST = r"""
#include <cstdio>
#include "acl/acl.h"
#include "platform/platform_infos_def.h"
#include "tiling/platform/platform_ascendc.h"
using namespace platform_ascendc;

void show(PlatformAscendC platform) {
  uint64_t ub = 0, l0c = 0;
  platform.GetCoreMemSize(CoreMemType::UB, ub);
  platform.GetCoreMemSize(CoreMemType::L0_C, l0c);
  printf("%u %u %u %lu %lu\n", platform.GetCoreNumAic(), platform.GetCoreNumAiv(), platform.GetCoreNum(), ub, l0c);
}

int main() {
  puts(aclrtGetSocName());
  fe::PlatFormInfos played;
  std::map<std::string, std::string> soc{{"vector_core_cnt", "6"}};
  played.SetPlatformRes("SoCInfo", soc);
  PlatformAscendC other(&played);
  other.ReserveLocalMemory(ReservedSize::RESERVED_SIZE_16K);
  show(*PlatformAscendCManager::GetInstance());
  show(other);
  std::string count;
  played.GetPlatformRes("SoCInfo", "vector_core_cnt", count);
  printf("%s %u\n", count.c_str(), other.CalcTschNumBlocks(7, 3, 6));
}
"""


@pytest.mark.parametrize(
    ("soc", "name", "cubes"),
    [("", "Ascend910B1", 24), ("ascend910b4", "Ascend910B4", 20), ("A3", "Ascend910_9391", 24),
     ("Ascend910_9362", "Ascend910_9362", 20)],
)  # fmt: skip
def test_the_platform_is_the_chosen_chip(cli, tmp_path, soc, name, cubes):
    (tmp_path / "host.cpp").write_text(HOST)
    assert cli("run", "host.cpp", "--soc", soc).stdout.splitlines() == [
        name,
        f"{cubes} {2 * cubes} {2 * cubes} {192 * 1024} {128 * 1024}",
        f"{cubes} 6 6 {176 * 1024} {128 * 1024}",
        "6 4",
    ]


def test_code_for_another_chip_is_refused_by_name(cli, tmp_path):
    (tmp_path / "main.asc").write_text('#include "kernel_operator.h"\nAscendC::Reg::MaskReg mask;\nint main() {}\n')
    (tmp_path / "CMakeLists.txt").write_text(
        "add_executable(demo main.asc)\nadd_compile_options(--npu-arch=dav-3510)\n"
    )
    refused = cli("debug", ".")
    assert refused.status == 2 and "built for dav-3510" in refused.stderr
    report = cli("debug", ".", "-D", "CMAKE_ASC_ARCHITECTURES=dav-2201").report
    (obstacle,) = report["obstacles"]
    assert (report["verdict"], obstacle["location"]["line"]) == ("inconclusive", 2)
    assert "AscendC::Reg: it is for the Ascend 950" in obstacle["message"]
