#pragma once

// The tests are linked so that each call of gpu/ to CUDA or cuFFT comes through here.

#include <string>

#include "recon/core/index.hpp"

namespace recon::test {

/// Makes the nth call from now fail, counted from 1 over all threads. 0 makes none.
void fail_cuda_call(Index n);

/// The function that was made to fail since; empty if there were fewer calls.
std::string failed_cuda_call();

/// Whether a function only gives something back. It still does so when it is made to fail.
bool releases(std::string_view function);

}  // namespace recon::test
