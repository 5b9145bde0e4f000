// y = factor * x, in the older style: the host declares the tiling struct, and the definition names the functions.
#include "log/log.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"
#include "util/math_util.h"

namespace optiling {

constexpr int kSpare = 3;

BEGIN_TILING_DATA_DEF(Split)
TILING_DATA_FIELD_DEF(uint32_t, total);
TILING_DATA_FIELD_DEF(uint32_t, share);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(ScaleTiling)
TILING_DATA_FIELD_DEF_ARR(uint16_t, kSpare, spare);
TILING_DATA_FIELD_DEF(float, factor);
TILING_DATA_FIELD_DEF_STRUCT(Split, split);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Scale, ScaleTiling)

static ge::graphStatus tile(gert::TilingContext* context) {
  const uint32_t total = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
  const float factor = *context->GetAttrs()->GetFloat(0);
  OP_CHECK_IF(factor == 0, OP_LOGE(context, "the factor is %g", factor), return ge::GRAPH_FAILED);
  const uint32_t cores = std::min(4U, platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv());
  const uint32_t share = Ops::Base::CeilDiv(total, cores);
  ScaleTiling tiling;
  tiling.set_factor(factor);
  tiling.split.set_total(total);
  tiling.split.set_share(share);
  tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
  context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
  context->SetBlockDim(cores);
  context->SetTilingKey(7);
  context->GetWorkspaceSizes(1)[0] = 0;
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

class Scale : public OpDef {
 public:
  explicit Scale(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
    Output("y").ParamType(REQUIRED).Follow("x");
    Attr("factor").AttrType(OPTIONAL).Float(2);
    AICore().SetTiling(optiling::tile).AddConfig("ascend910b");
  }
};

OP_ADD(Scale);

}  // namespace ops
