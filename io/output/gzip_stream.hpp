#pragma once

#include <memory>

#include "io/output/pending_file.hpp"

struct z_stream_s;

namespace recon::io {

/// Compresses into a file, from an offset on.
class GzipStream {
 public:
  GzipStream(PendingFile& file, Index offset);
  ~GzipStream();
  GzipStream(const GzipStream&) = delete;
  GzipStream& operator=(const GzipStream&) = delete;

  void append(std::span<const std::byte> bytes);
  void finish();

 private:
  void drain(int flush);

  PendingFile* file_;
  Index offset_;
  std::unique_ptr<z_stream_s> stream_;
};

}  // namespace recon::io
