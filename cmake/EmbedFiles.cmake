# Writes a header that defines `variable` as an array of each text file's name and contents.
function(trainyard_embed_files header variable)
  set(entries "")
  foreach(file IN LISTS ARGN)
    file(READ "${file}" contents)
    cmake_path(GET file FILENAME name)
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
