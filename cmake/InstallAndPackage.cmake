# A prefix whose files find each other by relative paths, and the CPack archives of it.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/InstrLower")
configure_package_config_file(cmake/InstrLowerConfig.cmake.in InstrLowerConfig.cmake
  INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_BINDIR)
write_basic_package_version_file(InstrLowerConfigVersion.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(FILES "${plugin}" "${runtime}" TYPE LIB)
install(PROGRAMS "${writer}" TYPE BIN)
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/instrlower")
install(
  FILES "${PROJECT_BINARY_DIR}/InstrLowerConfig.cmake"
        "${PROJECT_BINARY_DIR}/InstrLowerConfigVersion.cmake"
        cmake/InstrLower.cmake cmake/InstrLowerToolchain.cmake cmake/coverage-report.sh
  DESTINATION "${package_dir}")

file(RELATIVE_PATH libdir_to_bindir "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_BINDIR}")
configure_file(cmake/instrlower.pc.in pkgconfig/instrlower.pc @ONLY)
set(AT @)
foreach(option threads share)
  configure_file(cmake/instrlower-option.pc.in pkgconfig/instrlower-${option}.pc @ONLY)
  configure_file(cmake/option.cfg.in instrlower/${option}.cfg @ONLY)
endforeach()
configure_file(cmake/link-runtime.rsp instrlower/link-runtime.rsp COPYONLY)
# gold cannot search for a name that has a directory in it, so the archive has one beside that file.
file(CREATE_LINK ../libinstrlower_rt.a "${PROJECT_BINARY_DIR}/instrlower/libinstrlower_rt.a" SYMBOLIC)
install(DIRECTORY "${PROJECT_BINARY_DIR}/pkgconfig" "${PROJECT_BINARY_DIR}/instrlower" TYPE LIB)

set(CPACK_GENERATOR TGZ)
find_program(INSTRLOWER_DPKG_SHLIBDEPS dpkg-shlibdeps)
mark_as_advanced(INSTRLOWER_DPKG_SHLIBDEPS)
if(INSTRLOWER_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_NAME instrlower)
set(CPACK_PACKAGE_FILE_NAME "instrlower-${PROJECT_VERSION}-llvm${release}-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_CONTACT "The instrlower project")
set(CPACK_PACKAGE_DESCRIPTION
  "An LLVM ${release} pass plugin that lowers profile counters, its runtime for threads,\nand a fast merger of profiles.")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-${release}, libclang-rt-${release}-dev, llvm-${release}")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
