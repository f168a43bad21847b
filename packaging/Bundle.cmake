# Runs at install time: copies what the program loads into its private prefix, and cuts every tie to the build machine.
cmake_minimum_required(VERSION 3.25...4.3)

set(root "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
set(private "${root}/lib/trainyard")
cmake_path(SET environment NORMALIZE "${environmentPrefix}")
string(REGEX REPLACE "/$" "" environment "${environment}")
find_program(patchelf patchelf HINTS "${environment}/bin" REQUIRED)
find_program(strip strip HINTS "${environment}/bin" REQUIRED)

# glibc belongs to the system. So does MPI, which has to be the one that knows the cluster's network and scheduler.
# The bundle for a GPU server has no window, and gets its backend on the server.
set(searched "${environment}/lib")
if(plotLibrary)
  cmake_path(GET plotLibrary PARENT_PATH plotFolder)
  string(APPEND searched ":${plotFolder}")
endif()
set(program "${private}/bin/trainyard")
execute_process(COMMAND "${patchelf}" --force-rpath --set-rpath "${searched}" "${program}")
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${program}" MODULES ${plugins}
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|util|mvec|trainyard_backend)\\.so"
  RESOLVED_DEPENDENCIES_VAR libraries)

# conda writes its prefix into libraries, for their fonts, keymaps and certificates. The system's take their place,
# with slashes to keep the length.
function(trainyard_relocate file runPath)
  file(CHMOD "${file}" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ ${ARGN})
  execute_process(COMMAND "${strip}" --strip-unneeded "${file}" COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND "${patchelf}" --print-rpath "${file}" OUTPUT_VARIABLE before OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(REGEX REPLACE "/\\.?$" "" before "${before}")
  if(runPath STREQUAL "")
    execute_process(COMMAND "${patchelf}" --remove-rpath "${file}" COMMAND_ERROR_IS_FATAL ANY)
  elseif(NOT before STREQUAL runPath)
    execute_process(COMMAND "${patchelf}" --force-rpath --set-rpath "${runPath}" "${file}" COMMAND_ERROR_IS_FATAL ANY)
  endif()
  execute_process(COMMAND "${CMAKE_COMMAND}" -E env "PREFIX=${environment}" perl -0777 -i -pe [[
      s{\Q$ENV{PREFIX}\E(?=(/etc/|/var/|/ssl)?)}{
        my $system = !$1 ? "/usr" : $1 eq "/ssl" ? "/etc" : "";
        "/" x (length($ENV{PREFIX}) - length($system)) . $system}ge]] "${file}" COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Where a library or a plugin goes in the private prefix.
function(trainyard_bundled_name original result)
  cmake_path(GET original FILENAME name)
  set(${result} "lib/${name}" PARENT_SCOPE)
  if(original IN_LIST plugins)
    string(REGEX MATCH "[^/]+/[^/]+$" name "${original}")
    set(${result} "plugins/${name}" PARENT_SCOPE)
  endif()
endfunction()

foreach(original IN LISTS libraries plugins)
  trainyard_bundled_name("${original}" file)
  cmake_path(GET file PARENT_PATH folder)
  file(MAKE_DIRECTORY "${private}/${folder}")
  # One library may be loaded under several names, as OpenBLAS is.
  file(REAL_PATH "${original}" real)
  string(MD5 key "${real}")
  if(DEFINED firstNameOf_${key})
    file(CREATE_LINK "${firstNameOf_${key}}" "${private}/${file}" SYMBOLIC)
    continue()
  endif()
  cmake_path(GET file FILENAME firstNameOf_${key})
  file(COPY_FILE "${original}" "${private}/${file}")
  if(folder STREQUAL lib)
    trainyard_relocate("${private}/${file}" "$ORIGIN")
  else()
    trainyard_relocate("${private}/${file}" "$ORIGIN/../../lib")
  endif()
endforeach()
trainyard_relocate("${program}" "$ORIGIN/../lib" OWNER_EXECUTE GROUP_EXECUTE WORLD_EXECUTE)
if(EXISTS "${private}/bin/libtrainyard_mpi.so")
  trainyard_relocate("${private}/bin/libtrainyard_mpi.so" "")
endif()
if(plugins)
  file(WRITE "${private}/bin/qt.conf" "[Paths]\nPrefix = ..\nPlugins = plugins\n")
endif()

execute_process(COMMAND gzip -9nf "${root}/share/man/man1/trainyard.1" COMMAND_ERROR_IS_FATAL ANY)
include("${CMAKE_CURRENT_LIST_DIR}/Licences.cmake")
