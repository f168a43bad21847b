include(GNUInstallDirs)

# The installed program still uses the libraries that it was built against.
set_target_properties(trainyard PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS trainyard)
install(FILES "${CMAKE_CURRENT_LIST_DIR}/trainyard.desktop" DESTINATION "${CMAKE_INSTALL_DATADIR}/applications")
install(FILES "${PROJECT_SOURCE_DIR}/resources/trainyard.svg"
  DESTINATION "${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps")
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/trainyard")
