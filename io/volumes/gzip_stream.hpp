#pragma once

#define ZLIB_CONST
#include <zlib.h>

#include "io/system/pending_file.hpp"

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
  z_stream stream_{};
};

}  // namespace recon::io
