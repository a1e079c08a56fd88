# add_folders(TARGET FOLDER...) adds every .cpp file in and below these folders, so a new file needs no entry here.
# Most of a compiler's time goes on headers, so the files of each FOLDER are compiled as one batch. Folders that are joined
# by + share a batch. A file that has options of its own is compiled alone.
function(add_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # In a batch, the compiler takes each file for a header.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
  foreach(folder IN LISTS ARGN)
    string(REPLACE "+" "/*.cpp;" patterns ${folder}/*.cpp)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
    target_sources(${target} PRIVATE ${sources})
    string(MAKE_C_IDENTIFIER ${folder} batch)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${batch})
  endforeach()
endfunction()

# precompile(TARGET [HEADER...]) parses the standard library, fmt and these headers once for all of a target's files.
# Only other people's headers belong here, since a change to one rebuilds the whole target.
function(precompile target)
  set(headers algorithm array atomic chrono cmath filesystem fmt/format.h fmt/ranges.h fstream functional map memory
              mutex numeric optional ranges set span stop_token string thread vector ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()

# compile_alone(OPTION FILE...) gives files an option of their own, which a precompiled header could not share.
function(compile_alone option)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS ${option} SKIP_PRECOMPILE_HEADERS ON)
endfunction()
