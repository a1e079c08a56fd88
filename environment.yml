name: recon
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - gxx_linux-64=14
  - sysroot_linux-64=2.28
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - patchelf=0.19
  # GPU
  - cuda-version=13.0
  - cuda-nvcc=13.0
  - cuda-cudart-static=13.0
  # Clusters: the oldest Open MPI that the program is to run on
  - openmpi=4.1.6
  # Engine and files
  - blosc=1.21
  - charls=2.4
  - cli11=2.7
  - dcmtk=3.7
  - dlpack=1.3
  - eigen=5.0
  - fmt=12.1
  - hdf5=1.14.*=nompi*
  - icu=78
  - isa-l=2.32
  - libhwy=1.4
  - libitk-devel=5.4
  - liblzf=3.6
  - libtiff=4.7
  - nlohmann_json=3.12
  - openjpeg=2.5
  - pugixml=1.15
  - tbb-devel=2023.1
  - tomlplusplus=3.3
  - xxhash=0.8
  - zlib=1.3
  - zstd=1.5
  # Desktop app
  - libgl-devel=1.7
  - qt6-main=6.12
  - vtk=9.7
  # Python package
  - nanobind=2.12
  - pip
  # Tests and linters
  - gtest=1.18
  - clang-tools=22
  - clang-format=22
  - clang-22  # the built-in headers that clang-tidy needs
  - mypy=1
  - ruff=0.16
  - shellcheck=0.11
  - python=3.12
  - numpy=1.26
  - tifffile=2026.3
  - pynrrd=1.1
  - h5py=3
  - imagecodecs=2026.8
  - libgsf=1.14  # its gsf writes the TXRM samples
  - nibabel=5
  - pydicom=3
  - pytest=9
  # The manual's pictures
  - matplotlib-base=3
  - pillow=12
