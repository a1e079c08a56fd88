find_package(Qt6 6.9 REQUIRED CONFIG COMPONENTS Widgets)
set(vtk_parts FiltersCore RenderingOpenGL2 RenderingVolumeOpenGL2)
find_package(VTK 9.4 REQUIRED CONFIG COMPONENTS ${vtk_parts})
list(TRANSFORM vtk_parts PREPEND VTK::)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
set(program_sources installation.cpp main.cpp)
list(REMOVE_ITEM sources ${program_sources})

# Objects, not an archive: nothing refers to the resources, so a linker would leave them out.
add_library(recon_gui OBJECT ${sources} ${PROJECT_SOURCE_DIR}/resources/resources.qrc)
set_target_properties(recon_gui PROPERTIES AUTOMOC ON AUTORCC ON)
# Generated code stays out of the batches, which are also what is linted.
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/recon_gui_autogen/mocs_compilation.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(recon_gui PUBLIC recon_core Qt6::Widgets PRIVATE ${vtk_parts})
target_compile_definitions(recon_gui PUBLIC QT_NO_KEYWORDS)
vtk_module_autoinit(TARGETS recon_gui MODULES ${vtk_parts})
# Only the loops over pixels and triangles are worth optimising.
target_compile_options(recon_gui PRIVATE -O0)
# In a batch, the compiler takes each file for a header.
target_compile_options(recon_gui PRIVATE -Wno-subobject-linkage)
compile_alone(-O2 render/surface.cpp widgets/colour_map.cpp)
precompile(recon_gui nlohmann/json.hpp QApplication QCheckBox QComboBox QDialog QFileDialog QLabel QLineEdit
  QMainWindow QMessageBox QMouseEvent QPainter QPushButton QTimer QUndoStack)

add_executable(recon-app ${program_sources})
target_link_libraries(recon-app PRIVATE recon_gui)
target_compile_options(recon-app PRIVATE -O0)
# Where an installed tree has them.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/recon)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/data/demo ${PROJECT_BINARY_DIR}/share/recon/demo SYMBOLIC)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/doc/recon)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/docs ${PROJECT_BINARY_DIR}/share/doc/recon/docs SYMBOLIC)
add_dependencies(programs recon-app)
