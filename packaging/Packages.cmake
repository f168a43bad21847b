# The component "bundle", with the libraries that the program loads, and CPack's settings.
if(LINUX)
  # Plugins are loaded by name, so no file's dependencies tell of them.
  set(plugins "")
  foreach(plugin QXcbIntegration QOffscreenIntegration QWaylandIntegration QWaylandXdgShellIntegration
                 QWaylandBradientDecoration QComposePlatformInputContext QIbusPlatformInputContext
                 QXdgDesktopPortalTheme QSvg QSvgIcon)
    if(TARGET Qt6::${plugin}Plugin)
      list(APPEND plugins "$<TARGET_FILE:Qt6::${plugin}Plugin>")
    else()
      message(STATUS "A package would lack Qt's ${plugin} plugin")
    endif()
  endforeach()
  install(CODE "
    set(plugins \"${plugins}\")
    set(environmentPrefix \"${QT6_INSTALL_PREFIX}\")
    set(plotLibrary \"${QCustomPlot_LIBRARY}\")
    set(version \"${PROJECT_VERSION}\")
    include(\"${CMAKE_CURRENT_LIST_DIR}/Bundle.cmake\")"
    COMPONENT bundle EXCLUDE_FROM_ALL)
  set(CPACK_GENERATOR TXZ DEB RPM)
else()
  qt_generate_deploy_app_script(TARGET trainyard OUTPUT_SCRIPT deploy)
  install(SCRIPT "${deploy}" COMPONENT bundle EXCLUDE_FROM_ALL)
  if(WIN32)
    install(CODE "
      file(GET_RUNTIME_DEPENDENCIES EXECUTABLES \"$<TARGET_FILE:trainyard>\" RESOLVED_DEPENDENCIES_VAR libraries
        DIRECTORIES \"$<TARGET_FILE_DIR:torch>\" \"${QT6_INSTALL_PREFIX}/bin\"
        PRE_EXCLUDE_REGEXES api-ms- ext-ms- POST_EXCLUDE_REGEXES [Ss]ystem32)
      file(INSTALL \${libraries} DESTINATION \"\${CMAKE_INSTALL_PREFIX}/bin\")"
      COMPONENT bundle EXCLUDE_FROM_ALL)
    set(CPACK_GENERATOR NSIS)
  else()
    set(CPACK_GENERATOR DragNDrop)
  endif()
endif()

set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};Trainyard;program;/" "${PROJECT_BINARY_DIR};Trainyard;bundle;/")
set(CPACK_MONOLITHIC_INSTALL ON)
set(CPACK_PACKAGE_NAME trainyard)
set(CPACK_PACKAGE_VENDOR "The Trainyard developers")
set(CPACK_PACKAGE_CONTACT "The Trainyard developers <trainyard@localhost>" CACHE STRING "Who maintains the packages")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Fine-tune text models on your own data")
set(CPACK_PACKAGE_DESCRIPTION "Trainyard trains text classifiers, taggers, scorers, embedders, generators and
chat models, from one window or with no display. It shows live curves, ranks
checkpoints, and resumes a run that was killed. It needs no Python, server or
account.")
string(TOLOWER "trainyard-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}" CPACK_PACKAGE_FILE_NAME)
set(CPACK_PACKAGE_CHECKSUM SHA256)
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_THREADS 0)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR "")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "libc6 (>= 2.34), ca-certificates, fontconfig-config, fonts-dejavu-core, libx11-data, xkb-data")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS openmpi-bin)

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_COMPRESSION_TYPE xz)
set(CPACK_RPM_PACKAGE_LICENSE GPL-3.0-or-later)
set(CPACK_RPM_PACKAGE_DESCRIPTION "${CPACK_PACKAGE_DESCRIPTION}")
set(CPACK_RPM_PACKAGE_AUTOREQPROV OFF)  # or it would offer its private libraries to other packages
set(CPACK_RPM_PACKAGE_REQUIRES "glibc >= 2.34, ca-certificates, fontconfig, dejavu-sans-fonts, xkeyboard-config")
set(CPACK_RPM_PACKAGE_SUGGESTS openmpi)
set(CPACK_RPM_SPEC_MORE_DEFINE
  "%define __os_install_post %{nil}\n%define _build_id_links none")
set(sharedFolders applications bash-completion bash-completion/completions fish fish/vendor_completions.d icons
  icons/hicolor icons/hicolor/scalable icons/hicolor/scalable/apps man man/man1 metainfo mime mime/packages zsh
  zsh/site-functions zsh/vendor-completions)
foreach(size IN LISTS iconSizes)
  list(APPEND sharedFolders icons/hicolor/${size}x${size} icons/hicolor/${size}x${size}/apps)
endforeach()
list(TRANSFORM sharedFolders PREPEND /usr/share/ OUTPUT_VARIABLE CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION)

set(CPACK_DMG_VOLUME_NAME Trainyard)
set(CPACK_DMG_SLA_USE_RESOURCE_FILE_LICENSE OFF)

set(CPACK_PACKAGE_INSTALL_DIRECTORY Trainyard)
set(CPACK_PACKAGE_EXECUTABLES trainyard Trainyard)
set(CPACK_NSIS_DISPLAY_NAME Trainyard)
set(CPACK_NSIS_ENABLE_UNINSTALL_BEFORE_INSTALL ON)
set(CPACK_NSIS_MODIFY_PATH ON)

include(CPack)
