# For pip's build: takes the compilers and libraries of its Python's environment, activated or not.

execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(sys.base_prefix, end='')" OUTPUT_VARIABLE environment)
set(compiler ${environment}/bin/x86_64-conda-linux-gnu-g++)
if(NOT EXISTS ${compiler})
  message(FATAL_ERROR "recon's Python package builds inside the conda environment of its environment.yml. See docs/installing.md")
endif()
list(APPEND CMAKE_PREFIX_PATH ${environment})
set(CMAKE_C_COMPILER ${environment}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${compiler})
set(CMAKE_CUDA_COMPILER ${environment}/bin/nvcc)
set(CMAKE_CUDA_HOST_COMPILER ${compiler})
