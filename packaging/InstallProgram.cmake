# The component "program": trainyard and its desktop files. It still uses the libraries that it was built against.
if(APPLE)
  set_target_properties(trainyard PROPERTIES MACOSX_BUNDLE ON MACOSX_BUNDLE_BUNDLE_NAME Trainyard
    MACOSX_BUNDLE_GUI_IDENTIFIER app.trainyard.Trainyard MACOSX_BUNDLE_SHORT_VERSION_STRING "${PROJECT_VERSION}")
endif()
if(NOT LINUX)
  install(TARGETS trainyard COMPONENT program BUNDLE DESTINATION .)
  install(FILES LICENSE DESTINATION . COMPONENT program)
  return()
endif()

# A prefix of its own keeps qt.conf and the bundled libraries out of other programs' way.
set(private lib/trainyard)
set_target_properties(trainyard PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS trainyard DESTINATION "${private}/bin" COMPONENT program)
if(TARGET trainyard_mpi)
  set_target_properties(trainyard_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS trainyard_mpi DESTINATION "${private}/bin" COMPONENT program)
endif()
install(CODE "
  file(MAKE_DIRECTORY \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/bin\")
  file(CREATE_LINK ../${private}/bin/trainyard \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/bin/trainyard\" SYMBOLIC)"
  COMPONENT program)

function(trainyard_share file folder)
  install(FILES "${file}" DESTINATION "share/${folder}" COMPONENT program ${ARGN})
endfunction()
if(TRAINYARD_BUILD_WINDOW)
  trainyard_share(packaging/desktop/app.trainyard.Trainyard.desktop applications)
  trainyard_share(packaging/desktop/app.trainyard.Trainyard.metainfo.xml metainfo)
  trainyard_share(packaging/desktop/trainyard-mime.xml mime/packages RENAME trainyard.xml)
  trainyard_share(resources/trainyard.svg icons/hicolor/scalable/apps)
endif()
trainyard_share(packaging/desktop/trainyard.1 man/man1)
trainyard_share(packaging/desktop/completion.bash bash-completion/completions RENAME trainyard)
trainyard_share(core/federation/federation.proto trainyard)
trainyard_share(README.md doc/trainyard)
trainyard_share(LICENSE doc/trainyard)
install(DIRECTORY docs DESTINATION share/doc/trainyard COMPONENT program)
