# Sets `release` and a variable for each file that cargo builds, and adds the targets that make them.

_instrlower_compiler(compiler release)
if(NOT release OR release LESS 16 OR release GREATER 22)
  message(FATAL_ERROR
    "instrlower is a plugin for clang 16 to 22, but the compiler is ${compiler}.\n"
    "Configure a new build directory with, for example, "
    "-DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22.")
endif()

_instrlower_llvm_tool(llvm_config llvm-config)
execute_process(COMMAND "${llvm_config}" --prefix OUTPUT_VARIABLE llvm_prefix
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
if(NOT EXISTS "${llvm_prefix}/include/llvm/IR/Module.h")
  message(FATAL_ERROR
    "The LLVM in ${llvm_prefix} has no headers. Debian and Ubuntu have them in llvm-${release}-dev.")
endif()
# The llvm-sys crate names its variable after the first stable version: 17.0, but 18.1.
if(release LESS 18)
  set(prefix_variable LLVM_SYS_${release}0_PREFIX)
else()
  set(prefix_variable LLVM_SYS_${release}1_PREFIX)
endif()

find_program(INSTRLOWER_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" DOC "The cargo that builds instrlower")
if(NOT INSTRLOWER_CARGO)
  message(FATAL_ERROR "Building instrlower needs Rust: see https://rustup.rs, or set INSTRLOWER_CARGO.")
endif()
set(INSTRLOWER_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH
    "Where cargo builds instrlower. Build trees that share one compile it only once.")

set(plugin "${PROJECT_BINARY_DIR}/libinstrlower-${release}.so")
set(runtime "${PROJECT_BINARY_DIR}/libinstrlower_rt.a")
set(writer "${PROJECT_BINARY_DIR}/instrlower-profdata")
set(front_end "${PROJECT_BINARY_DIR}/instrlower")
set(cargo_front_end "${PROJECT_BINARY_DIR}/cargo-instrlower")
# A build tree from before there was a front end has a directory in its place.
if(IS_DIRECTORY "${front_end}")
  file(REMOVE_RECURSE "${front_end}")
endif()

# Told to embed nothing, cargo need not compile the front end again each time.
set(cargo_build
  "${CMAKE_COMMAND}" -E env --unset=CARGO_BUILD_TARGET --unset=MAKEFLAGS INSTRLOWER_EMBED=
  "${prefix_variable}=${llvm_prefix}"
  "${INSTRLOWER_CARGO}" build --release --locked --target-dir "${INSTRLOWER_CARGO_TARGET_DIR}")
# With both packages named, their programs share one build of each dependency.
set(build_programs ${cargo_build} --package instrlower-profdata --package instrlower-cli)
set(built "${INSTRLOWER_CARGO_TARGET_DIR}/release")
# Cargo decides what is stale. A copy keeps its date until its content changes.
set(copy "${CMAKE_COMMAND}" -E copy_if_different)

add_custom_target(instrlower-build ALL
  COMMAND ${cargo_build} --no-default-features --features llvm${release}
  COMMAND ${build_programs} --bin instrlower-profdata
  COMMAND ${cargo_build} --manifest-path crates/runtime/Cargo.toml
  COMMAND ${copy} "${built}/libinstrlower.so" "${plugin}"
  COMMAND ${copy} "${built}/libinstrlower.so" "${built}/libinstrlower_rt.a"
          "${built}/instrlower-profdata" "${PROJECT_BINARY_DIR}"
  BYPRODUCTS "${plugin}" "${PROJECT_BINARY_DIR}/libinstrlower.so" "${runtime}" "${writer}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Building instrlower for LLVM ${release}"
  USES_TERMINAL VERBATIM)

add_custom_target(instrlower-build-front-end ALL
  COMMAND ${build_programs}
  COMMAND ${copy} "${built}/instrlower" "${built}/cargo-instrlower" "${PROJECT_BINARY_DIR}"
  BYPRODUCTS "${front_end}" "${cargo_front_end}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Building instrlower's front end"
  USES_TERMINAL VERBATIM)
add_dependencies(instrlower-build-front-end instrlower-build)
# Inside another project, it waits for a target that needs it.
if(NOT PROJECT_IS_TOP_LEVEL)
  set_property(TARGET instrlower-build-front-end PROPERTY EXCLUDE_FROM_ALL ON)
endif()

_instrlower_import(${release} "${plugin}" "${runtime}" "${PROJECT_BINARY_DIR}"
                   "${PROJECT_SOURCE_DIR}/include")
foreach(part plugin runtime profdata)
  add_dependencies(InstrLower::${part} instrlower-build)
endforeach()
add_dependencies(InstrLower::instrlower instrlower-build-front-end)
