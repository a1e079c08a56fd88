# add_folders(TARGET FOLDER...) adds every .cpp file in and below these folders, so a new file needs no entry here.
# Most of a compiler's time goes on headers, so the files of each FOLDER are compiled as one batch. A file that has
# options of its own is compiled alone.
function(add_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # In a batch, the compiler takes each file for a header.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
  foreach(folder IN LISTS ARGN)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    target_sources(${target} PRIVATE ${sources})
    string(MAKE_C_IDENTIFIER ${folder} batch)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${batch})
  endforeach()
endfunction()
