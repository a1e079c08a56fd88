#pragma once

#include <hdf5.h>

namespace recon::io {

/// Owns any of the library's handles. A negative one is a failure, and so is each call that is given it.
class H5Id {
 public:
  H5Id(hid_t id) : id_(id) {}
  H5Id(const H5Id&) = delete;
  ~H5Id() {
    if (id_ >= 0) H5Idec_ref(id_);
  }
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

}  // namespace recon::io
