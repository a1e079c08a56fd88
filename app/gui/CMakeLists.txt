find_package(Qt6 6.9 REQUIRED CONFIG COMPONENTS Widgets)
set(vtk_parts FiltersCore RenderingOpenGL2 RenderingVolumeOpenGL2)
find_package(VTK 9.4 REQUIRED CONFIG COMPONENTS ${vtk_parts})
list(TRANSFORM vtk_parts PREPEND VTK::)

# Objects, not an archive: nothing refers to the resources, so a linker would leave them out.
add_library(recon_gui OBJECT
  file_commands.cpp
  main_window.cpp
  menus.cpp
  models/background.cpp
  models/comparer.cpp
  models/engine_process.cpp
  models/queue.cpp
  models/runs.cpp
  models/scan_document.cpp
  models/viewer.cpp
  pages/difference_page.cpp
  pages/iterations_page.cpp
  pages/preview_page.cpp
  pages/projections_page.cpp
  pages/slice_pane.cpp
  pages/start_page.cpp
  pages/sweep_page.cpp
  pages/volume_page.cpp
  pages/window_control.cpp
  panels/export_dialog.cpp
  panels/fields/arc_field.cpp
  panels/fields/axis_finder.cpp
  panels/fields/hardening_slider.cpp
  panels/fields/setting_field.cpp
  panels/notes_strip.cpp
  panels/queue_window.cpp
  panels/run_bar.cpp
  panels/runs_panel.cpp
  panels/save_dialog.cpp
  panels/scan_chooser.cpp
  panels/settings_panel.cpp
  panels/work_folder_dialogs.cpp
  presets.cpp
  render/render_view.cpp
  render/surface.cpp
  render/volume_renderer.cpp
  style.cpp
  text.cpp
  theme.cpp
  widgets/field_guard.cpp
  widgets/geometry_sketch.cpp
  widgets/image_view.cpp
  widgets/layout.cpp
  widgets/number_edit.cpp
  widgets/orbit_view.cpp
  widgets/plot.cpp
  widgets/view.cpp
  ${PROJECT_SOURCE_DIR}/resources/resources.qrc
)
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
compile_alone(-O2 render/surface.cpp widgets/image_view.cpp)
precompile(recon_gui nlohmann/json.hpp QApplication QComboBox QDialog QFileDialog QLabel QLineEdit QPainter QPushButton)

add_executable(recon-app installation.cpp main.cpp)
target_link_libraries(recon-app PRIVATE recon_gui)
target_compile_options(recon-app PRIVATE -O0)
# Where an installed tree has it.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/recon)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/data/demo ${PROJECT_BINARY_DIR}/share/recon/demo SYMBOLIC)
add_dependencies(programs recon-app)
