# RECON_SANITIZE is "address", which brings UndefinedBehaviorSanitizer and the fuzzer with it, or "thread". Both need Clang.

if(RECON_SANITIZE STREQUAL "address")
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
elseif(RECON_SANITIZE STREQUAL "thread")
  set(sanitizers -fsanitize=thread)
else()
  message(FATAL_ERROR "RECON_SANITIZE must be address or thread")
endif()
add_compile_options(${sanitizers} -gline-tables-only -fno-omit-frame-pointer -Wno-unknown-warning-option)
add_link_options(${sanitizers})
add_compile_definitions(RECON_SANITIZED)
