# Runs at install time: copies what the program loads into its private prefix, and cuts every tie to the build machine.
cmake_minimum_required(VERSION 3.25...4.3)

set(root "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
set(private "${root}/lib/trainyard")
cmake_path(SET environment NORMALIZE "${qtPrefix}")
string(REGEX REPLACE "/$" "" environment "${environment}")
find_program(patchelf patchelf HINTS "${environment}/bin" REQUIRED)
find_program(strip strip HINTS "${environment}/bin" REQUIRED)

# glibc belongs to the system. So does MPI, which has to be the one that knows the cluster's network and scheduler.
cmake_path(GET plotLibrary PARENT_PATH plotFolder)
set(program "${private}/bin/trainyard")
execute_process(COMMAND "${patchelf}" --force-rpath --set-rpath "${environment}/lib:${plotFolder}" "${program}")
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${program}" MODULES ${plugins}
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|util|mvec)\\.so"
  RESOLVED_DEPENDENCIES_VAR libraries)

# MKL loads the kernels for the processor that it finds itself on.
if(libraries MATCHES "([^;]*)/libmkl_core\\.so")
  set(mkl "${CMAKE_MATCH_1}")
  file(GLOB kernels "${mkl}/libmkl_def.so.*" "${mkl}/libmkl_mc3.so.*" "${mkl}/libmkl_avx*.so.*" "${mkl}/libmkl_vml_*.so.*")
  list(APPEND libraries ${kernels})
endif()

# conda writes its prefix into libraries, for their fonts, keymaps and certificates. The system's take their place,
# with slashes to keep the length.
function(trainyard_relocate file runPath)
  file(CHMOD "${file}" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ ${ARGN})
  if(file MATCHES "libmkl_")  # whose licence forbids changes
    return()
  endif()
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

file(MAKE_DIRECTORY "${private}/lib")
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  file(COPY_FILE "${library}" "${private}/lib/${name}")
  trainyard_relocate("${private}/lib/${name}" "$ORIGIN")
endforeach()
foreach(plugin IN LISTS plugins)
  string(REGEX MATCH "[^/]+/[^/]+$" name "${plugin}")
  cmake_path(GET name PARENT_PATH kind)
  file(MAKE_DIRECTORY "${private}/plugins/${kind}")
  file(COPY_FILE "${plugin}" "${private}/plugins/${name}")
  trainyard_relocate("${private}/plugins/${name}" "$ORIGIN/../../lib")
endforeach()
trainyard_relocate("${program}" "$ORIGIN/../lib" OWNER_EXECUTE GROUP_EXECUTE WORLD_EXECUTE)
if(EXISTS "${private}/bin/libtrainyard_mpi.so")
  trainyard_relocate("${private}/bin/libtrainyard_mpi.so" "")
endif()
file(WRITE "${private}/bin/qt.conf" "[Paths]\nPrefix = ..\nPlugins = plugins\n")

execute_process(COMMAND gzip -9nf "${root}/share/man/man1/trainyard.1" COMMAND_ERROR_IS_FATAL ANY)
include("${CMAKE_CURRENT_LIST_DIR}/Licences.cmake")
