# The functions that find_package(InstrLower) and FetchContent give a project.
# docs/usage.md describes them.

if(CMAKE_VERSION VERSION_LESS 3.21)
  message(FATAL_ERROR "instrlower needs CMake 3.21 or later, and this is ${CMAKE_VERSION}.")
endif()
cmake_policy(VERSION 3.21...3.31)
include("${CMAKE_CURRENT_LIST_DIR}/InstrLowerToolchain.cmake")

function(_instrlower_import release plugin runtime bindir includedir)
  add_library(InstrLower::plugin MODULE IMPORTED GLOBAL)
  add_library(InstrLower::runtime STATIC IMPORTED GLOBAL)
  add_library(InstrLower::headers INTERFACE IMPORTED GLOBAL)
  add_executable(InstrLower::profdata IMPORTED GLOBAL)
  add_executable(InstrLower::instrlower IMPORTED GLOBAL)
  set_target_properties(InstrLower::plugin PROPERTIES
    IMPORTED_LOCATION "${plugin}" INSTRLOWER_LLVM_RELEASE ${release})
  # The undefined symbol makes the archive's place in a link irrelevant.
  set_target_properties(InstrLower::runtime PROPERTIES
    IMPORTED_LOCATION "${runtime}" INTERFACE_LINK_OPTIONS "LINKER:-u,__instrlower_counter_bias")
  set_target_properties(InstrLower::headers PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${includedir}")
  set_target_properties(InstrLower::profdata PROPERTIES IMPORTED_LOCATION "${bindir}/instrlower-profdata")
  set_target_properties(InstrLower::instrlower PROPERTIES IMPORTED_LOCATION "${bindir}/instrlower")
endfunction()

# Imports the installed plugin of the project's compiler, or else the one that was installed last.
function(_instrlower_import_installed last_release libdir bindir includedir)
  _instrlower_compiler(compiler compilers_release)
  foreach(release ${compilers_release} ${last_release})
    foreach(directory "${libdir}" "${libdir}/instrlower")
      set(plugin "${directory}/libinstrlower-${release}.so")
      if(EXISTS "${plugin}")
        _instrlower_import(${release} "${plugin}" "${libdir}/libinstrlower_rt.a" "${bindir}"
                           "${includedir}")
        return()
      endif()
    endforeach()
  endforeach()
  message(FATAL_ERROR "${libdir}/libinstrlower-${last_release}.so is missing. Install instrlower again.")
endfunction()

# Sets `target_var` to `name`, or to what it is an alias of. That must be compiled by this project.
function(_instrlower_compiled_target target_var name)
  if(NOT TARGET "${name}")
    message(FATAL_ERROR "instrlower: there is no target named \"${name}\" yet.")
  endif()
  get_target_property(imported "${name}" IMPORTED)
  get_target_property(type "${name}" TYPE)
  if(imported OR NOT type MATCHES "^(EXECUTABLE|(STATIC|SHARED|MODULE|OBJECT)_LIBRARY)$")
    message(FATAL_ERROR
      "instrlower: this project compiles nothing for \"${name}\". Name a target that has sources.")
  endif()
  get_target_property(name "${name}" NAME)
  set(${target_var} "${name}" PARENT_SCOPE)
endfunction()

# Adds the flags as one group, from which CMake drops no repeated word, for C and C++ only.
function(_instrlower_compile_flags target)
  list(TRANSFORM ARGN REPLACE "[\\\"' ]" "\\\\\\0" OUTPUT_VARIABLE words)
  list(JOIN words " " group)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:SHELL:${group}>")
endfunction()

# A library that is not linked itself hands `value` to whatever links it. Setting the property
# suits both signatures of target_link_libraries, which a target may not mix.
function(_instrlower_link target property value)
  get_target_property(type ${target} TYPE)
  if(type MATCHES "STATIC|OBJECT")
    string(PREPEND property INTERFACE_)
  endif()
  set_property(TARGET ${target} APPEND PROPERTY ${property} "${value}")
endfunction()

function(instrlower_instrument name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "COVERAGE;PGO;THREADS;SHARE;CONTINUOUS;MCDC" "" "")
  _instrlower_compiled_target(target "${name}")
  get_target_property(release InstrLower::plugin INSTRLOWER_LLVM_RELEASE)
  get_target_property(earlier ${target} INSTRLOWER_KEYWORDS)
  _instrlower_require_clang(${release})

  set(problem "")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    set(problem "\"${arg_UNPARSED_ARGUMENTS}\" is none of COVERAGE, PGO, THREADS, SHARE, CONTINUOUS and MCDC")
  elseif(arg_COVERAGE STREQUAL arg_PGO)
    set(problem "give exactly one of COVERAGE and PGO")
  elseif(arg_SHARE AND arg_CONTINUOUS)
    set(problem "SHARE writes its counts at exit, so it cannot be CONTINUOUS; use THREADS instead")
  elseif(arg_MCDC AND (arg_PGO OR release LESS 19))
    set(problem "MCDC needs COVERAGE, and clang 19 or later")
  elseif(earlier)
    set(problem "the target is instrumented already")
  endif()
  if(problem)
    message(FATAL_ERROR "instrlower_instrument(${name}): ${problem}.")
  endif()

  if(arg_COVERAGE)
    set(instrumentation -fprofile-instr-generate)
    set(flags ${instrumentation} -fcoverage-mapping)
  else()
    set(instrumentation -fprofile-generate)
    set(flags ${instrumentation})
  endif()
  if(arg_MCDC)
    list(APPEND flags -fcoverage-mcdc)
  endif()

  set(options "")
  if(arg_SHARE)
    set(options share)
  elseif(arg_THREADS)
    set(options threads)
  endif()
  if(options)
    _instrlower_link(${target} LINK_LIBRARIES InstrLower::runtime)
  endif()

  # Without %m, a program and its shared libraries would map their counters over each other.
  if(arg_CONTINUOUS AND release GREATER_EQUAL 21)
    list(APPEND flags -fprofile-continuous -Xclang=-fprofile-instrument-path=default_%m.profraw)
  elseif(arg_CONTINUOUS)
    # These releases lack -fprofile-continuous, so spell out what it does.
    list(APPEND flags -Xclang=-fprofile-instrument-path=%cdefault_%m.profraw)
    if(arg_COVERAGE)
      list(APPEND options eager)
    endif()
  endif()

  # -fplugin loads the plugin before its option is parsed, and makes ccache hash the file. The
  # entry in each object's dependency file rebuilds the object when the plugin changes.
  get_target_property(plugin InstrLower::plugin IMPORTED_LOCATION)
  list(APPEND flags "-fplugin=${plugin}" "-fpass-plugin=${plugin}" "-Xclang=-fdepfile-entry=${plugin}")
  if(options)
    list(JOIN options "," options)
    list(APPEND flags -Xclang=-mllvm -Xclang=-instrlower=${options})
  endif()
  get_target_property(headers InstrLower::headers INTERFACE_INCLUDE_DIRECTORIES)
  _instrlower_compile_flags(${target} ${flags} "-idirafter${headers}")
  _instrlower_link(${target} LINK_OPTIONS ${instrumentation})
  add_dependencies(${target} InstrLower::plugin)
  set_property(TARGET ${target} PROPERTY INSTRLOWER_KEYWORDS ${ARGN})
endfunction()

function(instrlower_use_profile name profile)
  _instrlower_compiled_target(target "${name}")
  cmake_path(ABSOLUTE_PATH profile NORMALIZE)
  if(NOT EXISTS "${profile}")
    message(FATAL_ERROR
      "instrlower_use_profile(${name}): ${profile} does not exist. Run the PGO build, then make "
      "the file with `instrlower-profdata merge`.")
  endif()
  get_target_property(release InstrLower::plugin INSTRLOWER_LLVM_RELEASE)
  _instrlower_require_clang(${release})
  _instrlower_compile_flags(${target} "-fprofile-use=${profile}" "-Xclang=-fdepfile-entry=${profile}")
endfunction()

function(instrlower_coverage_report name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "TARGETS;COMMAND")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT DEFINED arg_TARGETS OR NOT DEFINED arg_COMMAND)
    message(FATAL_ERROR "Usage: instrlower_coverage_report(<name> TARGETS <target>... COMMAND <command>...)")
  endif()

  set(objects "")
  set(has_mcdc OFF)
  foreach(listed IN LISTS arg_TARGETS)
    _instrlower_compiled_target(target "${listed}")
    get_target_property(keywords ${target} INSTRLOWER_KEYWORDS)
    get_target_property(type ${target} TYPE)
    if(NOT "COVERAGE" IN_LIST keywords)
      message(FATAL_ERROR
        "instrlower_coverage_report(${name}): call instrlower_instrument(${listed} COVERAGE) first.")
    endif()
    if(type MATCHES "STATIC|OBJECT")
      # llvm-cov 19 misreads some members of archives.
      list(APPEND objects "$<JOIN:$<TARGET_OBJECTS:${target}>,\n>\n")
    else()
      list(APPEND objects "$<TARGET_FILE:${target}>\n")
    endif()
    if("MCDC" IN_LIST keywords)
      set(has_mcdc ON)
    endif()
  endforeach()
  list(REMOVE_DUPLICATES objects)
  list(JOIN objects "" objects)
  set(list_file "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}-objects-$<CONFIG>.txt")
  file(GENERATE OUTPUT "${list_file}" CONTENT "${objects}")

  set(dependencies ${arg_TARGETS} InstrLower::profdata)
  set(reporter mcdc)
  if(NOT has_mcdc)
    set(reporter "$<TARGET_FILE:InstrLower::instrlower>")
    list(APPEND dependencies InstrLower::instrlower)
  endif()

  # Rewriting the list would split an argument that holds a semicolon.
  list(GET arg_COMMAND 0 program)
  if(TARGET "${program}")
    list(APPEND dependencies ${program})
    string(LENGTH "${program}" length)
    string(SUBSTRING "${arg_COMMAND}" ${length} -1 arguments)
    set(arg_COMMAND "$<TARGET_FILE:${program}>${arguments}")
  endif()

  get_target_property(release InstrLower::plugin INSTRLOWER_LLVM_RELEASE)
  _instrlower_llvm_tool(llvm_cov llvm-cov)
  _instrlower_llvm_tool(demangler llvm-cxxfilt)
  add_custom_target(${name}
    COMMAND bash "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/coverage-report.sh"
            "${CMAKE_CURRENT_BINARY_DIR}/${name}-report" "${list_file}"
            "$<TARGET_FILE:InstrLower::profdata>" ${release} "${llvm_cov}" "${demangler}" "${reporter}"
            ${arg_COMMAND}
    USES_TERMINAL VERBATIM)
  add_dependencies(${name} ${dependencies})
endfunction()
