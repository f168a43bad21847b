# Runs the generator of the public headers on a small made-up core.
# Usage: cmake -Dcompiler=CXX -Dwork=FOLDER -P public_headers.cmake
cmake_minimum_required(VERSION 3.25)

set(core "${work}/source/core")
set(tree "${work}/include")
file(REMOVE_RECURSE "${work}")

function(generate)
  execute_process(COMMAND "${CMAKE_COMMAND}" "-Dsource=${work}/source" "-Dtree=${tree}"
    -P "${CMAKE_CURRENT_LIST_DIR}/../../cmake/GeneratePublicHeaders.cmake" COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# `outcome` is "builds", or a pattern for the compiler's error.
function(expect header code outcome)
  file(WRITE "${work}/program.cpp" "#include \"core/${header}\"\n#include \"core/${header}\"\n${code}\n")
  execute_process(COMMAND "${compiler}" -std=c++20 -Wall -Wextra -Wpedantic -Werror -fsyntax-only "-I${tree}"
    "${work}/program.cpp" RESULT_VARIABLE failed ERROR_VARIABLE errors)
  if(NOT failed)
    set(errors builds)
  endif()
  if(NOT errors MATCHES "${outcome}")
    message(SEND_ERROR "${header} with `${code}`: expected ${outcome}, got ${errors}")
  endif()
endfunction()

# The released low.h included high.h, and now the include runs the other way.
file(WRITE "${core}/compat/released_headers.txt"
  "core/gone.h:\ncore/high.h:\ncore/low.h: \"core/high.h\" <cstdint>\ncore/moved.h: \"core/low.h\"\n")
file(WRITE "${core}/compat/renamed_members.txt" "Low size length\n")
file(WRITE "${core}/compat/headers/moved.h" "#include \"core/api.h\"\nusing Moved = Api;\n")
file(WRITE "${core}/compat/headers/low.h" "struct Old : High {};\n")
file(WRITE "${core}/api_headers.txt" "core/api.h\n")
file(WRITE "${core}/low.h" "#pragma once\nstruct Low {\n    int size = 3;\n    constexpr int area() const { return size * size; }\n};\n")
file(WRITE "${core}/high.h" "#pragma once\n#include \"core/low.h\"\nstruct High : Low {};\n")
file(WRITE "${core}/api.h" "#pragma once\n#include \"core/part.h\"\nstruct Api : Part {};\n")
file(WRITE "${core}/part.h" "#pragma once\nstruct Part {};\n")
file(WRITE "${core}/private.h" "#pragma once\n")
generate()

expect(high.h "High high;" "^builds$")
expect(low.h "High high; Old old; std::int64_t number;" "^builds$")
expect(low.h "static_assert(Low{}.length == 3 && Low{.length = 4}.area() == 16);" "^builds$")
expect(moved.h "Moved moved; Old old;" "^builds$")
expect(api.h "Moved moved;" "Moved")
expect(private.h "" "private.h")
expect(gone.h "" "has no stand-in")

file(TIMESTAMP "${tree}/core/low.h" before "%s.%f")
file(WRITE "${core}/api.h" "#pragma once\nstruct Api { int added; };\n")
generate()
file(TIMESTAMP "${tree}/core/low.h" after "%s.%f")
if(NOT before STREQUAL after)
  message(SEND_ERROR "An unchanged header was written again, which would rebuild its users")
endif()
expect(moved.h "int added = Moved{}.added;" "^builds$")
expect(part.h "" "part.h")
