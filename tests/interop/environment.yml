# Other people's packages, beside which resources/scripts/check-wheel tests the wheel.
name: recon-interop
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - dask-core
  - numpy=2
  - pytest=9
  - pytorch=2.*=cpu_generic*
  - scipy=1
  - zarr=3
  - pip
  - pip:
      - h5py==3.*
      - ome-zarr-models==1.*
      - pyelftools==0.*
