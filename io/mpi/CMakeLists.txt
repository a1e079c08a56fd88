add_library(recon_mpi STATIC launch.cpp link.cpp)
target_link_libraries(recon_mpi PUBLIC recon_engine PRIVATE Threads::Threads)

if(NOT RECON_MPI)
  target_sources(recon_mpi PRIVATE without_mpi.cpp)
  return()
endif()

# Only the header is needed: the library is loaded at run time.
find_path(MPI_INCLUDE_DIR mpi.h PATH_SUFFIXES openmpi openmpi/include REQUIRED)
target_sources(recon_mpi PRIVATE mpi_library.cpp open_mpi.cpp)
target_include_directories(recon_mpi SYSTEM PRIVATE ${MPI_INCLUDE_DIR})
target_compile_definitions(recon_mpi PRIVATE OMPI_SKIP_MPICXX)
target_link_libraries(recon_mpi PRIVATE ${CMAKE_DL_LIBS})
