#pragma once

#include <functional>
#include <stop_token>

#include "io/system/pending_file.hpp"
#include "recon/core/checkpoints.hpp"

namespace recon::io {

/// Holds a checkpoint's bytes, and then their checksum. Each new one is whole before it replaces the last.
class CheckpointFile final : public Checkpoints {
 public:
  /// Checks the file, if there is one. One that was made from another `origin` counts as damaged. `committed`
  /// is called after each checkpoint.
  CheckpointFile(std::filesystem::path path, std::string_view origin, std::function<void()> committed,
                 const std::stop_token& stop);

  static std::filesystem::path path_for(std::filesystem::path output) { return output += ".checkpoint"; }

  [[nodiscard]] bool has_one() const override { return earlier_ != nullptr; }
  void read(std::span<std::byte> bytes) override;
  void write(std::span<const std::byte> bytes) override;
  void commit() override;

 private:
  std::filesystem::path path_;
  std::function<void()> committed_;
  std::unique_ptr<InputFile> earlier_;
  Index read_bytes_ = 0;
  std::unique_ptr<PendingFile> next_;
  Index written_bytes_ = 0;
  std::uint64_t origin_checksum_;
  std::uint64_t checksum_ = origin_checksum_;
};

}  // namespace recon::io
