// The C forms of DumpTensor, which take a pointer into any memory of a core.
#pragma once

#include "tileprobe/cube/intrinsics.h"
#include "tileprobe/debug.h"

template <typename T>
void asc_dump_gm(T* data, uint32_t desc, uint32_t count) {
  AscendC::DumpTensor(tileprobe::tensor_in_gm(data), desc, count);
}

#define TILEPROBE_DUMP(name, position)                                                          \
  template <typename T>                                                                         \
  void name(T* data, uint32_t desc, uint32_t count) {                                           \
    AscendC::DumpTensor(tileprobe::tensor_in<AscendC::TPosition::position>(data), desc, count); \
  }
TILEPROBE_DUMP(asc_dump_ubuf, VECCALC)
TILEPROBE_DUMP(asc_dump_l1buf, A1)
TILEPROBE_DUMP(asc_dump_cbuf, CO1)
#undef TILEPROBE_DUMP
