# What every target of the project is built with. Link `scoresweep_settings` privately.
add_library(scoresweep_settings INTERFACE)
target_include_directories(scoresweep_settings INTERFACE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src
                                                         ${PROJECT_SOURCE_DIR})

# No fused multiply-add, so that both back ends round alike. The other maths flags let loops vectorise, and change no
# value. CMake 3.25 does not know that nvcc has C++20.
set(host_flags -std=c++20 -ffp-contract=off -fno-trapping-math -fno-math-errno -fopenmp-simd -Wall -Wextra
               -Wno-missing-field-initializers)
set(device_flags -std=c++20 -fmad=false -lineinfo -Xcompiler=-ffp-contract=off,-Wall)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  list(APPEND host_flags -fsigned-char) # as on x86-64
  list(APPEND host_flags -U__ARM_FEATURE_FMA) # with which Eigen would fuse by hand
  list(APPEND host_flags -Wno-psabi) # notes on what g++ 10 changed
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  list(APPEND host_flags -Wno-restrict) # g++ 12 sees overlaps in std::string's operator+ that are not there
endif()
if(SCORESWEEP_WERROR)
  list(APPEND host_flags -Werror)
  list(APPEND device_flags -Werror=all-warnings)
endif()
if(SCORESWEEP_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  list(APPEND host_flags ${sanitizers} -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  target_link_options(scoresweep_settings INTERFACE ${sanitizers})
endif()
target_compile_options(scoresweep_settings INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${host_flags}>"
                                                     "$<$<COMPILE_LANGUAGE:CUDA>:${device_flags}>")

# RPATH, unlike RUNPATH, outranks LD_LIBRARY_PATH, where clusters often have older copies of our libraries.
target_link_options(scoresweep_settings INTERFACE LINKER:--disable-new-dtags)

# The sources in some folders and below. Those in a folder named `module` are built apart, to be loaded on demand.
function(scoresweep_sources result)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  list(TRANSFORM ARGN APPEND "/*.cu" OUTPUT_VARIABLE device_patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns} ${device_patterns})
  list(FILTER sources EXCLUDE REGEX "(^|/)module/")
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# With SCORESWEEP_UNITY, replaces a list of sources by one for each folder and language that includes them, since most
# of a source's time goes on headers and templates that its neighbours have too. With WHOLE after the target, all the
# folders are one. CMake's own unity builds lack CUDA before 3.31, and name absolute paths, which a compiler cache
# cannot share between checkouts.
function(scoresweep_unite list target)
  if(NOT SCORESWEEP_UNITY)
    return()
  endif()
  set(units)
  foreach(source IN LISTS ${list})
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(REGEX REPLACE "/[^/]*([.][a-z]+)$" "\\1" unit ${source})
    string(REPLACE "/" "_" unit ${unit})
    if("WHOLE" IN_LIST ARGN)
      string(REGEX REPLACE "^[^.]+[.]" ${target}. unit ${unit})
    endif()
    list(APPEND units ${unit})
    string(APPEND text_${unit} "#include \"${source}\"  // NOLINT(bugprone-suspicious-include)\n")
  endforeach()
  list(REMOVE_DUPLICATES units)
  set(folder ${PROJECT_BINARY_DIR}/unity/${target})
  foreach(unit IN LISTS units)
    file(CONFIGURE OUTPUT ${folder}/${unit} CONTENT "${text_${unit}}")
  endforeach()
  list(TRANSFORM units PREPEND ${folder}/)
  # g++ takes an included source for a header, where types in unnamed namespaces would be a mistake.
  set_property(SOURCE ${units} PROPERTY COMPILE_OPTIONS $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  set(${list} ${units} PARENT_SCOPE)
endfunction()

# A layer of the library or the program, from the sources named.
#   WHOLE  compiles all its folders as one source, so names in unnamed namespaces must differ across them.
#   COLD   is for a layer whose loops over rows are few and simple: -O2 then serves, as long as those are vectorised.
#   SETUP  is for one that runs once for each job or batch, where -O1 serves.
function(scoresweep_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "WHOLE;COLD;SETUP" "" "")
  if(layer_WHOLE)
    set(whole WHOLE)
  endif()
  scoresweep_unite(layer_UNPARSED_ARGUMENTS ${name} ${whole})
  add_library(${name} STATIC ${layer_UNPARSED_ARGUMENTS})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(${name} PRIVATE scoresweep_settings fmt::fmt)
  if(layer_COLD)
    set(level -O2 -fvect-cost-model=dynamic)
  elseif(layer_SETUP)
    set(level -O1)
  endif()
  target_compile_options(${name} PRIVATE "$<$<AND:$<CONFIG:Release>,$<COMPILE_LANG_AND_ID:CXX,GNU>>:${level}>")
endfunction()
