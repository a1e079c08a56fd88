find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind REQUIRED CONFIG)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS core.cpp)
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(_core PRIVATE recon::api)

# The build's python/ folder can go on PYTHONPATH.
set(package ${CMAKE_CURRENT_BINARY_DIR}/recon)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
set(modules __init__.py _calling.py _core.pyi _errors.py _exit.py _operations.py _values.py py.typed)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/recon/${module} ${package}/${module} SYMBOLIC)
endforeach()

if(SKBUILD)
  # The other libraries stay in the environment that the package is built in.
  set_target_properties(_core recon_api PROPERTIES INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS _core recon_api LIBRARY DESTINATION recon)
elseif(RECON_PYTHON_DIR)
  list(TRANSFORM modules PREPEND recon/)
  install(TARGETS _core LIBRARY DESTINATION ${RECON_PYTHON_DIR}/recon COMPONENT python)
  install(FILES ${modules} DESTINATION ${RECON_PYTHON_DIR}/recon COMPONENT python)
endif()
