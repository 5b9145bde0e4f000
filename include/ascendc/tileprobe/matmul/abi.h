// What a kernel's Matmul objects and the simulator agree on.
#pragma once

#include "tileprobe/abi.h"
#include "tileprobe/matmul/cube_tiling.h"

namespace tileprobe::abi {

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class Triangle : uint8_t { whole, upper, lower };

struct MatrixKind {
  Type type;
  CubeFormat format;
  LayoutMode layout;
  bool may_be_transposed;
};

/// What the template's arguments say.
struct MatmulKind {
  MatrixKind a, b, c;
  bool is_client;  ///< Vector cores call it, and their cube core serves them.
  bool has_sparse_b;
  bool gives_partial_output;
  bool splits_channels;
  bool bias_has_batches;
  Triangle triangle;
};

/// Its state is the simulator's, under a number that it gets at its first call.
struct MatmulObject {
  const MatmulKind* kind;
  uint32_t number = 0;
};

/// Where a matrix is.
struct MatrixPlace {
  enum class Form : uint8_t { none, global, local, scalar };
  Form form = Form::none;
  Global global;
  Local local;
  int64_t bytes = 0;  ///< Of a local tensor.
  uint64_t scalar = 0;
};

enum class MatmulInput : uint8_t { a, b, bias, scales, sparse_index, workspace };

struct MatmulOutput {
  MatrixPlace place;
  uint8_t atomic = 0;  ///< As Atomic.
  bool is_sequential = false;
  bool waits = true;
};

/// Counts of zero are taken from the tiling. Without a place in its output, the results go to the workspace.
struct MatmulBatches {
  int64_t of_a = 0;
  int64_t of_b = 0;
  int64_t stride_a = 0;
  int64_t stride_b = 0;
  int64_t rounds = 1;
  bool adds_to_last = false;
};

/// A block that the kernel's own function is to copy into L1.
struct MatmulTile {
  Local target;
  int64_t bytes = 0;
  const void* matrix = nullptr;
  int row = 0, column = 0, rows = 0, columns = 0;
};

/// Whether this core only serves the vector cores from here on.
TILEPROBE_API bool tileprobe_matmul_serves();
TILEPROBE_API void tileprobe_matmul_open(const char* call, MatmulObject& object, const TCubeTiling& tiling);
TILEPROBE_API void tileprobe_matmul_close(MatmulObject& object);
TILEPROBE_API void tileprobe_matmul_give(const char* call, MatmulObject& object, MatmulInput which,
                                         const MatrixPlace& place, bool transposed);
TILEPROBE_API void tileprobe_matmul_original(MatmulObject& object, int m, int n, int ka, int kb, int n_of_c);
/// -1 leaves a length as it is.
TILEPROBE_API void tileprobe_matmul_single(const char* call, MatmulObject& object, int m, int n, int k);
TILEPROBE_API void tileprobe_matmul_hf32(MatmulObject& object, bool rounds, bool ties_away);
/// Takes the last tile, and gives the next while there is one.
TILEPROBE_API bool tileprobe_matmul_stage(const char* call, MatmulObject& object, MatmulInput which, MatmulTile& tile);

/// `sums` is the kernel's own tensor in L0C, if it has one.
TILEPROBE_API bool tileprobe_matmul_next(MatmulObject& object, bool adds_to_last, bool waits, const MatrixPlace& sums);
/// Both give the element of the workspace at which the results lie, if they were left there.
TILEPROBE_API int64_t tileprobe_matmul_take(const char* call, MatmulObject& object, const MatmulOutput& output);
TILEPROBE_API int64_t tileprobe_matmul_take_batch(const char* call, MatmulObject& object, const MatmulOutput& output);
TILEPROBE_API void tileprobe_matmul_all(MatmulObject& object, const MatmulOutput& output);
TILEPROBE_API void tileprobe_matmul_batch(const char* call, MatmulObject& object, const MatmulBatches& batches,
                                          const MatmulOutput& output);
/// For the results to reach GM, or for the last copy to UB to reach the vector pipe.
TILEPROBE_API void tileprobe_matmul_wait(const char* call, bool in_ub);

}  // namespace tileprobe::abi
