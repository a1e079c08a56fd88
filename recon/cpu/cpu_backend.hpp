#pragma once

#include <memory>

#include "recon/pipeline/backend.hpp"

namespace recon {

std::unique_ptr<Backend> make_cpu_backend();

}  // namespace recon
