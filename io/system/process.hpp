#pragma once

// These calls concern the running process and its machine.

#include <filesystem>
#include <string>

namespace recon::io {

std::string host_name();

/// Returns the folder above the one that holds the running program.
std::filesystem::path installation_prefix();

/// A global library's symbols are seen by all libraries that are loaded later.
enum class SymbolScope : std::uint8_t { local, global };

/// The library stays loaded until the process ends. Failures are InputErrors with the loader's message.
class SharedLibrary {
 public:
  SharedLibrary(const std::filesystem::path& path, SymbolScope scope);

  [[nodiscard]] void* symbol(const char* name) const;

 private:
  void* handle_;
};

}  // namespace recon::io
