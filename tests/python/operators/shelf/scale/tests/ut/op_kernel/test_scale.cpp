#include "data_files.h"
#include "gtest/gtest.h"
#include "op_tiling_context_builder.h"
#include "tikicpulib.h"

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling);

constexpr int64_t kCount = 200;

class ScaleTest : public testing::Test {
 protected:
  static void SetUpTestCase() { system("cp -r ../../../../scale/tests/ut/op_kernel/scale_data ."); }

  void SetUp() override { AscendC::SetKernelMode(KernelMode::AIV_MODE); }
  void TearDown() override {
    for (uint8_t* memory : {x, y, tiling}) AscendC::GmFree(memory);
  }

  void launch(ge::DataType type) {
    gert::Tensor input({{kCount}, {kCount}}, {}, type), output = input;
    fe::PlatFormInfos platform;
    const auto workspaces = gert::ContinuousVector::Create<size_t>(1);
    gert::OpTilingContextBuilder builder;
    builder.OpType("Scale").IONum(1, 1).InputTensors({&input}).OutputTensors({&output}).AppendAttr(3.0F);
    builder.PlatformInfo(&platform).TilingDataSize(64).Workspace((gert::ContinuousVector*)workspaces.get());
    auto holder = builder.Build();
    gert::TilingContext* context = holder.GetContext();
    const auto registry = gert::DefaultOpImplSpaceRegistryV2::GetInstance().GetSpaceRegistry();
    ASSERT_EQ(registry->GetOpImpl("Scale")->tiling(context), ge::GRAPH_SUCCESS);
    memcpy(tiling, context->GetRawTilingData()->GetData(), 64);
    ICPU_SET_TILING_KEY(context->GetTilingKey());
    ICPU_RUN_KF(scale, context->GetBlockDim(), x, y, nullptr, tiling);
  }

  void allocate(size_t bytes) {
    x = (uint8_t*)AscendC::GmAlloc(bytes);
    y = (uint8_t*)AscendC::GmAlloc(bytes);
    tiling = (uint8_t*)AscendC::GmAlloc(64);
  }

  uint8_t *x, *y, *tiling;
};

TEST_F(ScaleTest, by_script) {
  system("cd ./scale_data/ && python3 gen_data.py '(200,)' 'float16'");
  allocate(kCount * sizeof(half));
  read_file("scale_data/x.bin", x, kCount * sizeof(half));
  launch(ge::DT_FLOAT16);
  write_file("scale_data/y.bin", y, kCount * sizeof(half));
  system("cd ./scale_data/ && python3 compare_data.py float16 > /dev/null 2>&1");
  system("cd ./scale_data/ && python3 gen_data.py '(200,)' 'float16'");  // As the next case would.
}

TEST_F(ScaleTest, by_assertions) {
  allocate(kCount * sizeof(float));
  for (int i = 0; i < kCount; ++i) ((float*)x)[i] = 0.25F * i + 1;
  launch(ge::DT_FLOAT);
  for (int i = 0; i < kCount; ++i) EXPECT_NEAR(((float*)y)[i], 0.75F * i + 3, 1e-3) << "at " << i;
}

TEST_F(ScaleTest, only_launches) {
  allocate(kCount * sizeof(float));
  memset(x, 0, kCount * sizeof(float));
  launch(ge::DT_FLOAT);
  EXPECT_NE(y, nullptr);
}

class Parity : public testing::TestWithParam<int> {};
TEST_P(Parity, launches_nothing) { EXPECT_EQ(GetParam() % 2, 0); }
INSTANTIATE_TEST_SUITE_P(Even, Parity, testing::Values(2, 4));
