# A prefix whose files find each other by relative paths, and the CPack archives of it.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/InstrLower")
configure_package_config_file(cmake/InstrLowerConfig.cmake.in InstrLowerConfig.cmake
  INSTALL_DESTINATION "${package_dir}"
  PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(InstrLowerConfigVersion.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

# Other releases' plugins stay when this is installed over them. The plain name is the last one's.
set(staged "${PROJECT_BINARY_DIR}/staged")
file(MAKE_DIRECTORY "${staged}/completions")
file(CREATE_LINK libinstrlower-${release}.so "${staged}/libinstrlower.so" SYMBOLIC)
install(FILES "${plugin}" "${staged}/libinstrlower.so" "${runtime}" TYPE LIB)
install(PROGRAMS "${writer}" "${front_end}" "${cargo_front_end}" TYPE BIN)
install(DIRECTORY include/ TYPE INCLUDE)

# The front end reads the way to the plugins from this file: see crates/cli/src/install/mod.rs.
file(RELATIVE_PATH bindir_to_libdir "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(WRITE "${staged}/libdir" "${bindir_to_libdir}\n")
cmake_path(SET beside_bindir NORMALIZE "${CMAKE_INSTALL_BINDIR}/../share/instrlower")
install(FILES "${staged}/libdir" DESTINATION "${beside_bindir}")

function(_instrlower_install_completions shell name)
  add_custom_command(TARGET instrlower-build-front-end POST_BUILD
    COMMAND "${front_end}" completions ${shell} > "${staged}/completions/${name}" VERBATIM)
  foreach(directory IN LISTS ARGN)
    install(FILES "${staged}/completions/${name}" DESTINATION "${CMAKE_INSTALL_DATADIR}/${directory}")
  endforeach()
endfunction()
_instrlower_install_completions(bash instrlower bash-completion/completions)
_instrlower_install_completions(fish instrlower.fish fish/vendor_completions.d)
# Under /usr, Debian's zsh looks only in the second.
_instrlower_install_completions(zsh _instrlower zsh/site-functions zsh/vendor-completions)

install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/instrlower")
install(
  FILES "${PROJECT_BINARY_DIR}/InstrLowerConfig.cmake"
        "${PROJECT_BINARY_DIR}/InstrLowerConfigVersion.cmake"
        cmake/InstrLower.cmake cmake/InstrLowerToolchain.cmake cmake/coverage-report.sh
  DESTINATION "${package_dir}")

file(RELATIVE_PATH libdir_to_bindir "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_BINDIR}")
file(RELATIVE_PATH libdir_to_includedir
  "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/instrlower.pc.in staged/pkgconfig/instrlower.pc @ONLY)
set(AT @)
foreach(option threads share)
  configure_file(cmake/instrlower-option.pc.in staged/pkgconfig/instrlower-${option}.pc @ONLY)
  configure_file(cmake/option.cfg.in staged/instrlower/${option}.cfg @ONLY)
endforeach()
configure_file(cmake/link-runtime.rsp staged/instrlower/link-runtime.rsp COPYONLY)
# gold cannot search for a name that has a directory in it, so the archive has one beside that file.
file(CREATE_LINK ../libinstrlower_rt.a "${staged}/instrlower/libinstrlower_rt.a" SYMBOLIC)
install(DIRECTORY "${staged}/pkgconfig" "${staged}/instrlower" TYPE LIB)

set(CPACK_GENERATOR TGZ)
find_program(INSTRLOWER_DPKG_SHLIBDEPS dpkg-shlibdeps)
mark_as_advanced(INSTRLOWER_DPKG_SHLIBDEPS)
if(INSTRLOWER_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_NAME instrlower)
set(CPACK_PACKAGE_FILE_NAME "instrlower-${PROJECT_VERSION}-llvm${release}-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_CONTACT "The instrlower project")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")

# dpkg lets no two packages own one file, so builds for two releases cannot overlap as archives do.
# The package `instrlower` is whole, for one release. A second one adds only its plugin to that, in a
# place of its own, so that any set of them can be installed together.
install(FILES "${plugin}" DESTINATION "${CMAKE_INSTALL_LIBDIR}/instrlower"
        COMPONENT plugin EXCLUDE_FROM_ALL)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(toolchain "clang-${release}, libclang-rt-${release}-dev, llvm-${release}")

set(CPACK_DEBIAN_MAIN_PACKAGE_NAME instrlower)
set(CPACK_DEBIAN_MAIN_FILE_NAME "${CPACK_PACKAGE_FILE_NAME}.deb")
set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS "${toolchain}")
set(CPACK_DEBIAN_MAIN_DESCRIPTION
  "One command for coverage and PGO, an LLVM ${release} pass plugin that lowers profile\ncounters, its runtime for threads, and a fast merger of profiles.")

set(CPACK_DEBIAN_PLUGIN_PACKAGE_NAME instrlower-plugin-llvm${release})
set(CPACK_DEBIAN_PLUGIN_FILE_NAME
  "instrlower-plugin-${PROJECT_VERSION}-llvm${release}-${CMAKE_SYSTEM_PROCESSOR}.deb")
set(CPACK_DEBIAN_PLUGIN_PACKAGE_DEPENDS "instrlower (= ${PROJECT_VERSION}), ${toolchain}")
set(CPACK_DEBIAN_PLUGIN_DESCRIPTION
  "Adds the plugin for LLVM ${release} to an instrlower that was built for another release.")
include(CPack)
