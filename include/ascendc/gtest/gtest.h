// As much of GoogleTest as operators' tests use. It needs no library, and it tells the runner what each check compared.
#pragma once

// Tests count on getting these from here.
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cfloat>
#include <iomanip>
#include <iostream>
#include <limits>
#include <memory>
#include <sstream>
#include <tuple>
#include <vector>

#include "tileprobe/gtest/checks.h"
#include "tileprobe/gtest/suite.h"
