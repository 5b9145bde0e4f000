#include "formats/pickled_tensors.h"

#include <algorithm>

#include "formats/characters.h"
#include "formats/limits.h"
#include "formats/pickled_numpy.h"
#include "formats/wording.h"

namespace tileprobe::formats {
namespace {

using Kind = Pickled::Kind;

constexpr std::pair<std::string_view, DType> kStorageClasses[] = {
    {"DoubleStorage", DType::f64},    {"FloatStorage", DType::f32},    {"HalfStorage", DType::f16},
    {"BFloat16Storage", DType::bf16}, {"LongStorage", DType::i64},     {"IntStorage", DType::i32},
    {"ShortStorage", DType::i16},     {"CharStorage", DType::i8},      {"ByteStorage", DType::u8},
    {"UntypedStorage", DType::u8},    {"BoolStorage", DType::boolean},
};

/// Types newer than the storage classes are named by the tensor.
DType tensor_dtype(const Pickled& global) {
  const std::optional<DType> dtype = parse_dtype(global.text);
  if (!dtype || bits(*dtype) < 8) refuse("the type {} is not supported", excerpt(global.text));
  return *dtype;
}

bool rebuilds_tensor(const Pickled& object) {
  return object.kind == Kind::call && object.module.starts_with("torch") && object.text.starts_with("_rebuild_");
}

/// `x.conj().imag` is saved as its storage and a flag that says to negate it.
bool is_lazily_negated(const Pickled& arguments) {
  const Pickled& metadata = *arguments.items.back();
  return metadata.keyed && metadata.items.size() <= 4 &&
         std::ranges::any_of(metadata.items, [](const Pickled* key) { return key->text == "neg"; });
}

void check_view_fits(const Tensor& view, std::int64_t offset, std::int64_t available) {
  if (view.strides.size() != view.shape.size() || offset < 0) refuse_damaged_pickle();
  std::int64_t room = available - 1 - offset;
  for (std::size_t axis = 0; axis < view.shape.size() && room >= 0; ++axis) {
    const std::int64_t steps = view.shape[axis] - 1;
    const std::int64_t stride = view.strides[axis];
    if (stride < 0 || stride > kMaxElements) refuse_damaged_pickle();
    room = steps > 0 && stride > room / steps ? -1 : room - steps * stride;
  }
  if (room < 0) {
    refuse("the tensor of shape {}, strides {} and offset {} reaches past its storage of {} elements",
           to_string(view.shape), to_string(view.strides), offset, available);
  }
}

class Finder {
 public:
  Finder(const Bytes& source, const Storages& storages, Copies& copies)
      : source_(source), storages_(storages), copies_(copies) {}

  std::vector<NamedTensor> find(const Pickled& root) {
    visit(root);
    if (found_.empty() && unknown_call_ != nullptr) {
      refuse("it holds no tensor, only a pickled call of {}, which was not run",
             excerpt(fmt::format("{}.{}", unknown_call_->module, unknown_call_->text)));
    }
    return std::move(found_);
  }

 private:
  /// One step of a name: a key, or else a position.
  struct Step {
    const Pickled* key;
    std::size_t position;
  };

  void visit(const Pickled& object) {
    if (++visits_ > kMaxPickleSteps) refuse("the pickle expands to more than the limit of {} objects", kMaxPickleSteps);
    if (object.kind != Kind::container && object.kind != Kind::call && object.kind != Kind::persistent) return;
    if (std::ranges::find(ancestors_, &object) != ancestors_.end()) return;
    if (ancestors_.size() == kMaxPickleDepth) refuse("the pickle nests deeper than the limit of {}", kMaxPickleDepth);
    ancestors_.push_back(&object);
    if (rebuilds_tensor(object)) {
      visit_rebuild(object.text, *object.arguments);
    } else if (is_storage(object)) {
      add([&] { return whole_storage(object); });
    } else if (is_numpy_array(object)) {
      visit_numpy(object);
    } else {
      visit_parts(object);
    }
    ancestors_.pop_back();
  }

  void visit_rebuild(std::string_view function, const Pickled& arguments) {
    if (function.starts_with("_rebuild_from_type")) {  // A subclass, or a tensor with attributes.
      if (arguments.item(0).text.starts_with("_rebuild_from_type")) refuse_damaged_pickle();
      visit_rebuild(arguments.item(0).text, arguments.item(2));
    } else if (function.starts_with("_rebuild_parameter") || function.starts_with("_rebuild_device_tensor_from") ||
               function == "_rebuild_xla_tensor") {
      visit(arguments.item(0));
    } else {
      add([&] { return view(function, arguments); });
    }
  }

  void visit_numpy(const Pickled& object) {
    const std::optional<Tensor> tensor = in_entry(name(), [&] { return numpy_tensor(object, source_, copies_); });
    if (tensor) add([&] { return *tensor; });
  }

  /// An object of an unknown class is searched too, so that a module or a named tuple gives up its tensors.
  void visit_parts(const Pickled& object) {
    if (object.kind == Kind::call) {
      if (unknown_call_ == nullptr && object.module != "collections") unknown_call_ = &object;
      visit(object.module == "torch.return_types" ? object.argument(0) : *object.arguments);
    }
    const std::size_t width = object.keyed ? 2 : 1;
    for (std::size_t i = 0; i < object.items.size(); i += width) {
      path_.push_back({object.keyed ? object.items[i] : nullptr, i / width});
      visit(*object.items[i + width - 1]);
      path_.pop_back();
    }
    if (object.state != nullptr) visit(*object.state);
  }

  template <typename Read>
  void add(Read read) {
    if (found_.size() == kMaxTensors) refuse("it holds more tensors than the limit of {}", kMaxTensors);
    const std::string entry = name();
    found_.push_back({entry, in_entry(entry, read)});
  }

  [[nodiscard]] std::string name() const {
    std::string joined;
    for (const auto& [key, position] : path_) {
      const Kind kind = key != nullptr ? key->kind : Kind::other;
      // Without these, a whole module gives the names of its state_dict.
      if (kind == Kind::string && is_one_of(key->text, {"_modules", "_parameters", "_buffers"})) continue;
      if (!joined.empty()) joined += '.';
      if (kind == Kind::string || kind == Kind::bytes) {
        joined += key->text.substr(0, kMaxNameBytes + 1);
      } else {
        joined += kind == Kind::integer ? std::to_string(key->integer) : std::to_string(position);
      }
      if (joined.size() > kMaxNameBytes) refuse("a tensor's name is longer than the limit of {} bytes", kMaxNameBytes);
    }
    return joined;
  }

  /// Made native once, however many tensors view it.
  const Bytes& elements(const Pickled& storage, DType dtype) {
    const auto stored = storages_.by_key.find(storage_key(storage));
    if (stored == storages_.by_key.end()) refuse("the storage {} is missing", excerpt(storage_key(storage)));
    const auto [native, is_new] = native_.try_emplace({&stored->second, bits(dtype)});
    if (is_new) native->second = native_elements(stored->second, dtype, storages_.order, copies_);
    return native->second;
  }

  Tensor whole_storage(const Pickled& storage) {
    const DType dtype = storage_dtype(storage);
    return dense_tensor(elements(storage, dtype), dtype, {storage.argument(4).as_integer()});
  }

  /// All of these begin with (storage, offset, shape, strides). torch_npu copies to the host before it saves, so
  /// the NPU format that it notes does not describe the stored bytes.
  Tensor view(std::string_view function, const Pickled& arguments) {
    if (!is_one_of(function, {"_rebuild_tensor", "_rebuild_tensor_v2", "_rebuild_tensor_v3", "_rebuild_npu_tensor"})) {
      refuse("the tensor is of a kind that is not supported, made by {} (save a plain dense one)", excerpt(function));
    }
    const Pickled& storage = arguments.item(0);
    const DType dtype = function.ends_with("v3") ? tensor_dtype(arguments.item(6)) : storage_dtype(storage);
    if (is_lazily_negated(arguments)) refuse("the tensor is a negated view (save it after resolve_neg())");
    const Bytes& data = elements(storage, dtype);
    const Shape shape = arguments.item(2).as_shape();
    const std::int64_t count = checked_count(shape);
    Tensor tensor = Tensor::over(dtype, shape, data.view.data(), data.owner);
    if (count == 0) return tensor;

    const std::int64_t offset = arguments.item(1).as_integer();
    const auto available = static_cast<std::int64_t>(data.view.size() / bytes_of(dtype, 1));
    tensor.strides = arguments.item(3).as_shape();
    check_view_fits(tensor, offset, available);
    tensor.data += bytes_of(dtype, offset);
    repeated_ += std::max<std::int64_t>(count - available, 0);
    if (repeated_ > kMaxRepeatedElements) {
      refuse("expanded views repeat more than the limit of {} elements", kMaxRepeatedElements);
    }
    return tensor;
  }

  const Bytes& source_;
  const Storages& storages_;
  Copies& copies_;
  std::map<std::pair<const Bytes*, int>, Bytes> native_;
  std::vector<const Pickled*> ancestors_;
  std::vector<Step> path_;
  std::vector<NamedTensor> found_;
  const Pickled* unknown_call_ = nullptr;
  std::size_t visits_ = 0;
  std::int64_t repeated_ = 0;
};

}  // namespace

// A storage is referred to as ("storage", class, key, device, count).
bool is_storage(const Pickled& object) {
  return object.kind == Kind::persistent && object.argument(0).text == "storage";
}

std::string_view storage_key(const Pickled& storage) {
  if (!is_storage(storage) || storage.argument(2).text.size() > kMaxNameBytes) refuse_damaged_pickle();
  // Before PyTorch 0.4, a sixth field could make it a part of another storage.
  if (storage.arguments->items.size() > 5 && !storage.argument(5).items.empty()) {
    refuse("storage views, as PyTorch wrote them before 0.4, are not supported");
  }
  return storage.argument(2).text;
}

DType storage_dtype(const Pickled& storage) {
  const std::string_view type = storage.argument(1).text;
  for (const auto& [known, dtype] : kStorageClasses) {
    if (known == type) return dtype;
  }
  if (type.starts_with("Complex")) refuse("a tensor holds complex numbers (save torch.view_as_real of it)");
  refuse("the storage type {} is not supported", excerpt(type));
}

std::vector<NamedTensor> find_tensors(const Pickled& root, const Bytes& source, const Storages& storages,
                                      Copies& copies) {
  return Finder(source, storages, copies).find(root);
}

}  // namespace tileprobe::formats
