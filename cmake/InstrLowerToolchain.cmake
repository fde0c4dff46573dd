# Finds out about the project's compiler and the LLVM tools that belong to it.

# Sets `release_var` to the clang release that compiles `language`, or to "" for another compiler.
function(_instrlower_clang_release release_var language)
  set(release "")
  if(CMAKE_${language}_COMPILER_ID STREQUAL "Clang")
    string(REGEX MATCH "^[0-9]+" release "${CMAKE_${language}_COMPILER_VERSION}")
  endif()
  set(${release_var} "${release}" PARENT_SCOPE)
endfunction()

# The C compiler and its clang release, or the C++ compiler's in a project without C.
function(_instrlower_compiler compiler_var release_var)
  set(language CXX)
  if(CMAKE_C_COMPILER_LOADED)
    set(language C)
  endif()
  _instrlower_clang_release(release ${language})
  set(${compiler_var} "${CMAKE_${language}_COMPILER}" PARENT_SCOPE)
  set(${release_var} "${release}" PARENT_SCOPE)
endfunction()

function(_instrlower_require_clang wanted)
  foreach(language C CXX)
    _instrlower_clang_release(release ${language})
    if(CMAKE_${language}_COMPILER_LOADED AND NOT release STREQUAL wanted)
      message(FATAL_ERROR
        "This instrlower is a plugin for clang ${wanted}, but the ${language} compiler is "
        "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION} "
        "(${CMAKE_${language}_COMPILER}).\n"
        "Configure a new build directory with -DCMAKE_C_COMPILER=clang-${wanted} "
        "-DCMAKE_CXX_COMPILER=clang++-${wanted}, or install instrlower for the clang that you use.")
    endif()
  endforeach()
endfunction()

# The tool of the compiler's own release: one with the release in its name, or else its neighbour.
function(_instrlower_llvm_tool path_var name)
  _instrlower_compiler(compiler release)
  execute_process(COMMAND "${compiler}" -print-prog-name=${name}
                  OUTPUT_VARIABLE neighbour OUTPUT_STRIP_TRAILING_WHITESPACE)
  find_program(_instrlower_tool NAMES ${name}-${release} "${neighbour}" NO_CACHE)
  if(NOT _instrlower_tool)
    message(FATAL_ERROR
      "instrlower needs the ${name} of ${compiler}. Debian and Ubuntu have it in llvm-${release}.")
  endif()
  set(${path_var} "${_instrlower_tool}" PARENT_SCOPE)
endfunction()
