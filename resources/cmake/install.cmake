# There are three components. `headless` stands alone, and `desktop` and `development` each need it.

include(CMakePackageConfigHelpers)

# The libraries lie apart, so that they replace nothing of another program's.
set(bundle lib/recon)

if(RECON_BUNDLE)
  find_program(PATCHELF patchelf REQUIRED)
  install(CODE "if(POLICY CMP0207)\n  cmake_policy(SET CMP0207 NEW)\nendif()" ALL_COMPONENTS)
endif()

# install_program(TARGET COMPONENT FOLDER [arguments of install(TARGETS)])
function(install_program target component folder)
  if(NOT RECON_BUNDLE)
    install(TARGETS ${target} ${ARGN} DESTINATION ${folder} COMPONENT ${component})
    return()
  endif()
  install(TARGETS ${target} ${ARGN} RUNTIME_DEPENDENCY_SET ${component} DESTINATION ${folder} COMPONENT ${component})
  # CMake cannot take out the path that conda's compiler adds. An RPATH, unlike a RUNPATH, comes before the
  # LD_LIBRARY_PATH of a cluster's modules.
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND [[${PATCHELF}]] --force-rpath --set-rpath [[$ORIGIN/../${bundle}]]
    \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${folder}/$<TARGET_FILE_NAME:${target}>\")" COMPONENT ${component})
endfunction()

# Every system has its own C library, and nothing else is taken from it.
function(install_libraries component)
  if(RECON_BUNDLE)
    install(RUNTIME_DEPENDENCY_SET ${component} DESTINATION ${bundle} COMPONENT ${component}
      PRE_EXCLUDE_REGEXES "^(ld-linux.*|lib(c|dl|m|pthread|resolv|rt|util))\\.so")
  endif()
endfunction()

install_program(recon headless bin)
install_libraries(headless)
# The plug-in's MPI is the site's, so it is not bundled, and the plug-in keeps no path of the build's.
if(RECON_MPI)
  install(TARGETS recon_mpi_plugin DESTINATION ${bundle} COMPONENT headless)
  if(RECON_BUNDLE)
    install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND [[${PATCHELF}]] --remove-rpath
      \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${bundle}/$<TARGET_FILE_NAME:recon_mpi_plugin>\")" COMPONENT headless)
  endif()
endif()
install(DIRECTORY io/mpi/plugin/ DESTINATION share/recon/mpi COMPONENT headless)
install(DIRECTORY data/demo DESTINATION share/recon COMPONENT headless)
install(DIRECTORY docs DESTINATION share/doc/recon COMPONENT headless)
install(FILES README.md CONTRIBUTING.md DESTINATION share/doc/recon COMPONENT headless)

install_program(recon_api development lib EXPORT recon)
install_libraries(development)
install(DIRECTORY app/api/include/ DESTINATION include COMPONENT development)
install(EXPORT recon FILE recon-config.cmake NAMESPACE recon:: DESTINATION lib/cmake/recon COMPONENT development)
write_basic_package_version_file(recon-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/recon-config-version.cmake DESTINATION lib/cmake/recon COMPONENT development)

if(NOT RECON_APP)
  return()
endif()

install_program(recon-app desktop bin)
install(FILES resources/recon.desktop DESTINATION share/applications COMPONENT desktop)
install(FILES resources/icon.svg DESTINATION share/icons/hicolor/scalable/apps RENAME recon.svg COMPONENT desktop)

if(RECON_BUNDLE)
  find_package(Qt6 REQUIRED CONFIG COMPONENTS Core)
  set(plugins ${QT6_INSTALL_PREFIX}/${QT6_INSTALL_PLUGINS})
  foreach(plugin IN ITEMS
      iconengines/libqsvgicon imageformats/libqsvg platforminputcontexts/libcomposeplatforminputcontextplugin
      platforms/libqoffscreen platforms/libqwayland platforms/libqxcb platformthemes/libqxdgdesktopportal
      wayland-decoration-client/libbradient wayland-graphics-integration-client/libqt-plugin-wayland-egl
      wayland-shell-integration/libxdg-shell xcbglintegrations/libqxcb-egl-integration xcbglintegrations/libqxcb-glx-integration)
    cmake_path(GET plugin PARENT_PATH kind)
    cmake_path(GET plugin FILENAME name)
    add_library(bundled::${name} MODULE IMPORTED)
    set_target_properties(bundled::${name} PROPERTIES IMPORTED_LOCATION ${plugins}/${plugin}.so)
    # As deep below the libraries as in Qt's own tree, which is how they find them.
    install(IMPORTED_RUNTIME_ARTIFACTS bundled::${name} RUNTIME_DEPENDENCY_SET desktop
      DESTINATION ${bundle}/qt6/plugins/${kind} COMPONENT desktop)
  endforeach()
  install(FILES resources/fonts.conf ${QT6_INSTALL_PREFIX}/fonts/DejaVuSans.ttf DESTINATION ${bundle}/fonts COMPONENT desktop)
endif()
install_libraries(desktop)
