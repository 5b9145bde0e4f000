#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

struct BlendTiling {
  int64_t offset;
};

ASCENDC_TPL_ARGS_DECL(Blend, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_INT32),
                      ASCENDC_TPL_UINT_DECL(kStep, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 1, 3, 10),
                      ASCENDC_TPL_BOOL_DECL(kHasBias, 0, 1));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT, C_DT_INT32)));
