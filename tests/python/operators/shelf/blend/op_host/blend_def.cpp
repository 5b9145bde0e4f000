// In the newer style: a shared struct, a templated entry, and functions that are registered apart.
#include "../op_kernel/blend_tiling.h"
#include "register/op_def_registry.h"

namespace ops {

class Blend : public OpDef {
 public:
  explicit Blend(const char* name) : OpDef(name) {
    Input("xs").ParamType(DYNAMIC).DataType({ge::DT_FLOAT, ge::DT_INT32});
    Input("weight").Scalar().To("xs");
    Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT, ge::DT_INT32});
    Output("y").DataType({ge::DT_FLOAT, ge::DT_INT32});
    Attr("step").Int();
    Attr("offsets").AttrType(OPTIONAL).ListInt({100, 200});
    AICore().AddConfig("ascend910b");
  }
};

OP_ADD(Blend);

struct Chip {
  uint32_t cores;
};

static ge::graphStatus parse(gert::TilingParseContext* context) {
  context->GetCompiledInfo<Chip>()->cores = 1;
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus tile(gert::TilingContext* context) {
  const auto* offsets = context->GetAttrs()->GetListInt(1);
  context->GetTilingData<BlendTiling>()->offset = offsets->GetData()[offsets->GetSize() - 1];
  ASCENDC_TPL_SEL_PARAM(context, context->GetDynamicInputDesc(0, 0)->GetDataType(), *context->GetAttrs()->GetInt(0),
                        context->GetOptionalInputShape(2) != nullptr);
  return context->SetBlockDim(context->GetCompileInfo<Chip>()->cores);
}

static ge::graphStatus infer(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = {static_cast<int64_t>(context->GetIrInputInstanceInfo(0)->GetInstanceNum())};
  return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(Blend).Tiling(tile).TilingParse<Chip>(parse);
IMPL_OP_INFERSHAPE(Blend).InferShape(infer);

}  // namespace ops
