#pragma once

#include "../../ports.hpp"
