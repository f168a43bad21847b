# Writes a header that defines `variable` as an array of each text file's name and contents.
# With RELATIVE_TO, the name is the file's path from that folder.
function(trainyard_embed_files header variable)
  cmake_parse_arguments(PARSE_ARGV 2 option "" RELATIVE_TO "")
  set(entries "")
  foreach(file IN LISTS option_UNPARSED_ARGUMENTS)
    file(READ "${file}" contents)
    cmake_path(GET file FILENAME name)
    if(option_RELATIVE_TO)
      cmake_path(RELATIVE_PATH file BASE_DIRECTORY "${option_RELATIVE_TO}" OUTPUT_VARIABLE name)
    endif()
    string(APPEND entries "    {\"${name}\", R\"embedded(${contents})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  endforeach()
  file(CONFIGURE OUTPUT "${header}" @ONLY CONTENT [[
#pragma once
#include <string_view>
#include <utility>
inline constexpr std::pair<std::string_view, std::string_view> @variable@[] = {
@entries@};
]])
endfunction()
