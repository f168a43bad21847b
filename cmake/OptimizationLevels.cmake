# Four fifths of the compiler's time at -O2 go into optimising, and most code does not run often enough to repay that.
# Against -O2, a file compiles in about 0.6 of the time at -O1, and in 0.4 at -Og.

# Sets `result` to the options for a folder, such as core/store, or to nothing where the build's own level holds.
function(trainyard_optimization_for folder result)
  # What runs for each number, character or cell. The tests choose for themselves.
  set(full "core/(backend|base|curves|data|formats|metrics|tensor|text)|tests")
  # What runs for each row, event, request or point. The program's own files come first when linking, so their copies
  # of the libraries' templates serve all others.
  set(some "app|core/(comm|compare|curation|models|predict|serve|store|tasks)|ui/(plots|pages/data)")
  # GCC refuses a precompiled header unless these options, which -O2 turns on, are set alike.
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(asInHeader -munroll-only-small-loops -mvzeroupper)
  endif()
  if(NOT CMAKE_BUILD_TYPE STREQUAL Release OR NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU OR
     folder MATCHES "^(${full})(/|$)")
    set(${result} "" PARENT_SCOPE)
  elseif(folder MATCHES "^(${some})(/|$)")
    set(${result} -O1 ${asInHeader} PARENT_SCOPE)
  else()
    # At this level that warning is raised falsely, inside <regex>.
    set(${result} -Og ${asInHeader} -Wno-maybe-uninitialized PARENT_SCOPE)
  endif()
endfunction()
