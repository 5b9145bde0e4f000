// The logging and checking macros of an operator's host code. Errors go to standard error, and the rest is dropped.
#pragma once

#include <cinttypes>
#include <sstream>

#include "graph/tensor.h"
#include "tileprobe/operator/context.h"

namespace Ops::Base {

inline const char* GetSafeStr(const char* text) { return text != nullptr ? text : "nil"; }
inline const char* GetSafeStr(const std::string& text) { return text.c_str(); }
inline const char* GetOpInfo(const char* name) { return GetSafeStr(name); }
inline const char* GetOpInfo(const std::string& name) { return name.c_str(); }
inline const char* GetOpInfo(const gert::ComputeNodeInfo* context) { return context ? context->GetNodeName() : "nil"; }

inline std::string ToString(ge::DataType type) { return tileprobe::op::name_of(type); }
inline std::string ToString(ge::Format format) { return tileprobe::op::name_of(format); }

inline std::string ToString(const gert::Shape& shape) {
  std::string text = "[";
  for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) text += (axis ? ", " : "") + std::to_string(shape[axis]);
  return text + "]";
}

inline std::string ToString(const std::vector<const gert::Shape*>& shapes) {
  std::string text;
  for (const gert::Shape* shape : shapes) text += (text.empty() ? "" : ", ") + ToString(*shape);
  return "[" + text + "]";
}

}  // namespace Ops::Base

namespace tileprobe::op {

inline void log_error(const char* op, const char* file, int line, const char* format, ...) {
  va_list values;
  va_start(values, format);
  fprintf(stderr, "[ERROR] %s, %s:%d: ", op, strrchr(file, '/') ? strrchr(file, '/') + 1 : file, line);
  vfprintf(stderr, format, values);
  fputc('\n', stderr);
  va_end(values);
}

template <typename... Details>
std::string listed(const Details&... details) {
  std::ostringstream text;
  ((text << "; " << details), ...);
  return text.str();
}

}  // namespace tileprobe::op

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3
inline constexpr int OP = 63;
inline constexpr int OP_MODULE_ID = OP;
inline int32_t CheckLogLevel(int32_t /*module*/, int32_t level) { return level >= DLOG_ERROR; }

#ifndef likely
#define likely(condition) (condition)
#define unlikely(condition) (condition)
#endif

#define OP_LOGD(...) ((void)0)
#define OP_LOGI OP_LOGD
#define OP_LOGW OP_LOGD
#define OP_EVENT OP_LOGD
#define D_OP_LOGD OP_LOGD
#define D_OP_LOGI OP_LOGD
#define D_OP_LOGW OP_LOGD
#define REPORT_INNER_ERR_MSG OP_LOGD
#define OP_LOGE(name, ...) ::tileprobe::op::log_error(::Ops::Base::GetOpInfo(name), __FILE__, __LINE__, __VA_ARGS__)
#define D_OP_LOGE OP_LOGE
#define OP_LOGE_WITHOUT_REPORT OP_LOGE
#define OP_LOGE_LIBOPAPI_REPORT OP_LOGE

#define OP_CHECK_IF(condition, log, action) \
  do {                                      \
    if (condition) {                        \
      log;                                  \
      action;                               \
    }                                       \
  } while (false)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
  OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), return ge::GRAPH_FAILED)

#define TILEPROBE_INVALID(what, name, ...) \
  OP_LOGE(name, "invalid " what "%s", ::tileprobe::op::listed(__VA_ARGS__).c_str())
#define OP_LOGE_FOR_INVALID_SHAPE(...) TILEPROBE_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON OP_LOGE_FOR_INVALID_SHAPE
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON OP_LOGE_FOR_INVALID_SHAPE
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) TILEPROBE_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON OP_LOGE_FOR_INVALID_SHAPEDIM
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON OP_LOGE_FOR_INVALID_SHAPEDIM
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) TILEPROBE_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON OP_LOGE_FOR_INVALID_SHAPESIZE
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON OP_LOGE_FOR_INVALID_SHAPESIZE
#define OP_LOGE_FOR_INVALID_FORMAT(...) TILEPROBE_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON OP_LOGE_FOR_INVALID_FORMAT
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON OP_LOGE_FOR_INVALID_FORMAT
#define OP_LOGE_FOR_INVALID_DTYPE(...) TILEPROBE_INVALID("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON OP_LOGE_FOR_INVALID_DTYPE
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON OP_LOGE_FOR_INVALID_DTYPE
#define OP_LOGE_FOR_INVALID_TENSORNUM(...) TILEPROBE_INVALID("count of tensors", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON OP_LOGE_FOR_INVALID_TENSORNUM
#define OP_LOGE_FOR_INVALID_VALUE(...) TILEPROBE_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON OP_LOGE_FOR_INVALID_VALUE
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON OP_LOGE_FOR_INVALID_VALUE
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) TILEPROBE_INVALID("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON OP_LOGE_FOR_INVALID_LISTSIZE
#define OP_LOGE_FOR_INVALID_STRIDE(...) TILEPROBE_INVALID("stride", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(...) TILEPROBE_INVALID("argument", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG(...) TILEPROBE_INVALID("setting", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON OP_LOGE_FOR_INVALID_CONFIG
#define OP_LOGE_FOR_INVALID_CONFIGS_WITH_REASON OP_LOGE_FOR_INVALID_CONFIG
#define OP_LOGE_WITH_INVALID_INPUT(...) TILEPROBE_INVALID("input", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE(...) TILEPROBE_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE(...) TILEPROBE_INVALID("size", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT(...) TILEPROBE_INVALID("format", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE(...) TILEPROBE_INVALID("type", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR(...) TILEPROBE_INVALID("attribute", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR_SIZE(...) TILEPROBE_INVALID("length", __VA_ARGS__)
