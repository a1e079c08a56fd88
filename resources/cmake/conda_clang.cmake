# Has Clang use the headers and libraries of the environment's GCC, as the rest of the environment does.

foreach(language C CXX)
  set(CMAKE_${language}_COMPILER_TARGET x86_64-conda-linux-gnu)
  set(CMAKE_${language}_COMPILER_EXTERNAL_TOOLCHAIN $ENV{CONDA_PREFIX})
  set(CMAKE_${language}_FLAGS_INIT "--sysroot=$ENV{CONDA_PREFIX}/x86_64-conda-linux-gnu/sysroot -isystem $ENV{CONDA_PREFIX}/include")
endforeach()
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-L$ENV{CONDA_PREFIX}/lib -Wl,--disable-new-dtags,-rpath,$ENV{CONDA_PREFIX}/lib")
endforeach()
