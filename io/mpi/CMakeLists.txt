add_library(recon_mpi STATIC launch.cpp link.cpp transport.cpp)
set_target_properties(recon_mpi PROPERTIES UNITY_BUILD ON)
target_compile_options(recon_mpi PRIVATE -Wno-subobject-linkage)
target_link_libraries(recon_mpi PUBLIC recon_engine PRIVATE recon_io Threads::Threads ${CMAKE_DL_LIBS})

# The build has the plug-in and its source in the same places as an installed tree.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/recon)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/plugin ${PROJECT_BINARY_DIR}/share/recon/mpi SYMBOLIC)

if(NOT RECON_MPI)
  return()
endif()

# Only the plug-in is linked to MPI, so the program starts on a machine that has none.
set(MPI_CXX_SKIP_MPICXX ON)
# The first mpicxx on the PATH, or MPI_CXX_COMPILER, decides. CMAKE_PREFIX_PATH could pair its header with another libmpi.
set(CMAKE_FIND_USE_CMAKE_PATH OFF)
find_package(MPI REQUIRED COMPONENTS CXX)
add_library(recon_mpi_plugin MODULE plugin/plugin.cpp)
target_link_libraries(recon_mpi_plugin PRIVATE MPI::MPI_CXX)
# A RUNPATH, unlike an RPATH, gives way to the LD_LIBRARY_PATH of a cluster's modules.
target_link_options(recon_mpi_plugin PRIVATE LINKER:--enable-new-dtags)
set_target_properties(recon_mpi_plugin PROPERTIES
  PREFIX "" OUTPUT_NAME recon-mpi LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/recon)
add_dependencies(recon_mpi recon_mpi_plugin)
