find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind REQUIRED CONFIG)
find_package(dlpack REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS ${sources})
target_compile_options(nanobind-static-abi3 PRIVATE -w)
target_link_libraries(_core PRIVATE recon::api dlpack::dlpack)

# The build's python/ folder can go on PYTHONPATH.
set(package ${CMAKE_CURRENT_BINARY_DIR}/recon)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
# Python would prefer a module for its own version, which an earlier build may have left.
file(GLOB stale ${package}/*.py ${package}/_core.cpython-*)
if(stale)
  file(REMOVE ${stale})
endif()
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} recon/*.py recon/*.pyi recon/py.typed)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
endforeach()

if(RECON_PYTHON_DIR)
  install(TARGETS _core LIBRARY DESTINATION ${RECON_PYTHON_DIR}/recon COMPONENT python)
  install(FILES ${modules} DESTINATION ${RECON_PYTHON_DIR}/recon COMPONENT python)
endif()
