// The whole public API.
#pragma once

#include "scoresweep/binary.hpp"
#include "scoresweep/compare.hpp"
#include "scoresweep/devices.hpp"
#include "scoresweep/error.hpp"
#include "scoresweep/multiclass.hpp"
#include "scoresweep/multiclass_compare.hpp"
#include "scoresweep/multilabel.hpp"
#include "scoresweep/selftest.hpp"
#include "scoresweep/statistics.hpp"
