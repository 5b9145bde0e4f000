// What the cube core's calls and the simulator agree on.
#pragma once

#include "tileprobe/abi.h"
#include "tileprobe/cube/params.h"

namespace tileprobe::abi {

/// One end of a copy. Exactly one is set.
struct Either {
  const Local* local;
  const Global* global;
};

/// What SetFmatrix says of an image in L1. The pads are left, right, top and bottom.
struct FeatureMap {
  uint8_t padList[4] = {};
  uint32_t l1H = 0, l1W = 0;
};

/// The part of an image's im2col matrix that LoadData takes.
struct Windows : FeatureMap {
  uint32_t channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
  uint32_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
  bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
};

/// How sums leave L0C, beyond what FixpipeParamsV220 says.
struct Outflow {
  bool to_rows;
  bool by_registers;     ///< The matrices and the factors are those that earlier calls have set.
  const Local* factors;  ///< In L1, or null.
};

enum class CubeRegister : uint8_t { hf32, hf32_ties_away, pad_value, boundary, factor, matrices };

TILEPROBE_API void tileprobe_copy_to_nz(const char* call, const Local& target, Either source,
                                        const AscendC::Nd2NzParams& params);
TILEPROBE_API void tileprobe_copy_from_nz(const Global& target, const Local& source,
                                          const AscendC::Nz2NdParamsFull& params);
/// `indices` are those of a sparse matrix, or null.
TILEPROBE_API void tileprobe_load_fractals(const char* call, const Local& target, Either source,
                                           const AscendC::LoadData2DParams& params, const Local* indices);
TILEPROBE_API void tileprobe_load_transposed(const char* call, const Local& target, const Local& source,
                                             const AscendC::LoadData2dTransposeParams& params);
/// The image and the pad value are those in the registers.
TILEPROBE_API void tileprobe_load_windows(const Local& target, const Local& source, const Windows& windows);
TILEPROBE_API void tileprobe_fill_cube(const char* call, const Local& target, int64_t repeats, int64_t length,
                                       int64_t gap, uint64_t value);
/// `bias` may be null.
TILEPROBE_API void tileprobe_mmad(const char* call, const Local& sums, const Local& left, const Local& right,
                                  const Local* bias, const AscendC::MmadParams& params, bool is_sparse);
TILEPROBE_API void tileprobe_fixpipe(const char* call, Either target, const Local& source,
                                     const AscendC::FixpipeParamsV220& params, Outflow how);

TILEPROBE_API void tileprobe_set_cube_register(const char* call, CubeRegister which, uint64_t value);
TILEPROBE_API void tileprobe_set_feature_map(const FeatureMap& map, bool is_right);
TILEPROBE_API void tileprobe_set_load_repeat(const AscendC::LoadDataRepeatParam& repeat);
TILEPROBE_API void tileprobe_set_factors(const Local& factors, bool clears_unit_flags);
/// An intrinsic's pointer: one that GetPhyAddr gave, or a bare offset into the memory at that position.
TILEPROBE_API void tileprobe_locate_in(Position position, const void* pointer, Local& place);

}  // namespace tileprobe::abi
