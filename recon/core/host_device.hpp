#pragma once

/// Marks a formula that the CPU and the CUDA device share.
#ifdef __CUDACC__
#define RECON_HOST_DEVICE __host__ __device__
#else
#define RECON_HOST_DEVICE
#endif
