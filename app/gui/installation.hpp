#pragma once

// These functions find what lies beside the program, in an installed tree or in the build.

#include <filesystem>

namespace recon::gui {

/// Call this before Qt starts. The bundled libraries would otherwise look for their data where they were
/// built.
void use_bundled_data();

std::filesystem::path demo_folder();
std::filesystem::path manual_folder();

}  // namespace recon::gui
