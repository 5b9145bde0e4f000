#pragma once

#include "compare/patterns/survey.h"

namespace tileprobe {

/// Wrong elements whose errors are only of the size of rounding.
struct Noise {
  Pattern pattern;
  Tolerance ceiling;        ///< Lets the noise through, so that only the gross errors stay wrong.
  double level = 0;         ///< The relative error up to which an element counts as noise.
  bool own_type = false;    ///< The tensors' own type explains it. Otherwise it takes a narrower one.
  bool distinct = false;    ///< Not merely the small end of larger errors.
  bool common = false;      ///< It makes a good part of the tensor wrong.
  bool widespread = false;  ///< It is on all of the elements, so where it passes the tolerance tells nothing.
};

std::optional<Noise> find_noise(const Survey& survey);

}  // namespace tileprobe
