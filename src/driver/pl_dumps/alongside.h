#pragma once

#include <functional>

namespace tileprobe::driver {

using MayGoOn = std::function<bool()>;

/// Does `own` on this thread, and `work` on another if one is free, or else afterwards. Only this thread calls `ask`.
/// `work` is given a test that fails once `ask` has, or once `own` has thrown.
void alongside(const std::function<void(const MayGoOn&)>& work, const std::function<void()>& own, const MayGoOn& ask);

}  // namespace tileprobe::driver
