# What `cmake --install` and a wheel hold. Both put the program in bin, and what it loads in libexec/scoresweep:
# `pip install --target` would leave out anything under lib.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(SCORESWEEP_BUNDLE_FROM ${PROJECT_SOURCE_DIR} CACHE PATH
    "Libraries under this folder are installed with the program; it finds others where they are")
get_property(modules GLOBAL PROPERTY SCORESWEEP_MODULES)
list(REMOVE_ITEM modules scoresweep_mpi)
set(loaders scoresweep_program ${modules}) # MPI must stay the site's own
list(TRANSFORM loaders REPLACE "(.+)" "\"$<TARGET_FILE:\\1>\"")
list(JOIN loaders " " loaders)

if(SKBUILD) # a wheel's data folder is the prefix of the environment that it goes into
  set(part COMPONENT wheel)
  set(prefix ${SKBUILD_DATA_DIR}/)
  set(bin ${prefix}bin) # not among the scripts, where auditwheel could not follow the program's search path
  set(manuals ${prefix}share/man)
  set(data ${prefix}share)
  set(licences ${SKBUILD_METADATA_DIR}/licenses)
  set(origin /)
  set_target_properties(scoresweep_program ${modules} PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF)
else()
  set(part)
  set(prefix)
  set(bin bin)
  set(manuals ${CMAKE_INSTALL_MANDIR})
  set(data ${CMAKE_INSTALL_DATADIR})
  set(licences ${data}/licenses/scoresweep)
  set(origin ${SCORESWEEP_BUNDLE_FROM})
  set_target_properties(scoresweep_program PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

set(cxx_runtime "/lib(stdc..|gcc_s)[.]")
set(left_behind ^$)
if(SCORESWEEP_OLD_LIBSTDCXX)
  set(left_behind ${cxx_runtime})
endif()

install(SCRIPT ${CMAKE_CURRENT_LIST_DIR}/InstallSteps.cmake ${part})
set_target_properties(scoresweep_program PROPERTIES INSTALL_RPATH $ORIGIN/../libexec/scoresweep)
install(TARGETS scoresweep_program RUNTIME DESTINATION ${bin} ${part})
install(CODE "scoresweep_bundle(\"${prefix}libexec/scoresweep\" \"${origin}\" \"${left_behind}\" ${loaders})" ${part})
if(TARGET scoresweep_mpi)
  set_target_properties(scoresweep_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS scoresweep_mpi LIBRARY DESTINATION ${prefix}libexec/scoresweep ${part})
endif()
if(modules)
  install(TARGETS ${modules} LIBRARY DESTINATION ${prefix}libexec/scoresweep ${part})
endif()
if(NOT SKBUILD)
  # The library's folder has the CUDA runtime, which a node without the toolkit has nowhere else.
  set(runtime ${CMAKE_INSTALL_LIBDIR}/scoresweep/runtime)
  file(RELATIVE_PATH to_runtime ${CMAKE_INSTALL_PREFIX}/bin ${CMAKE_INSTALL_FULL_LIBDIR}/scoresweep/runtime)
  set_property(TARGET scoresweep_program APPEND PROPERTY INSTALL_RPATH $ORIGIN/${to_runtime})
  # To change a search path as it installs, CMake pads it with empty entries, which stand for the current folder. So
  # these are linked with the installed path and the bundled libraries' folders, and installing takes those out.
  foreach(target scoresweep_program scoresweep_mpi ${modules})
    if(NOT TARGET ${target})
      continue()
    endif()
    set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
    foreach(folder IN LISTS CMAKE_PREFIX_PATH)
      cmake_path(IS_PREFIX PROJECT_SOURCE_DIR "${folder}" NORMALIZE is_own) # CMake adds the others itself
      if(is_own AND NOT target STREQUAL "scoresweep_mpi")
        set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${folder}/lib)
      endif()
    endforeach()
    set(folder "$<IF:$<STREQUAL:${target},scoresweep_program>,${bin},libexec/scoresweep>")
    install(CODE "scoresweep_forget_folders(\"${folder}\" $<TARGET_FILE_NAME:${target}> \"${PROJECT_SOURCE_DIR}\")")
  endforeach()
endif()
install(CODE "scoresweep_write_manual(\"${manuals}/man1\" \"${PROJECT_SOURCE_DIR}/scripts/man-page.sh\"
              \"$<TARGET_FILE:scoresweep_program>\")" ${part})
install(FILES scripts/completion.sh DESTINATION ${data}/bash-completion/completions RENAME scoresweep ${part})

if(SKBUILD)
  if(TARGET scoresweep_arrow) # the prefix that has fmt may have another release's headers
    target_include_directories(scoresweep_arrow SYSTEM BEFORE PRIVATE ${SCORESWEEP_ARROW_INCLUDE_DIR})
  endif()
  # The extension has its own copies, since where it lies in the prefix is not known. Python's process has chosen a
  # C++ library already.
  set_target_properties(scoresweep_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  install(TARGETS scoresweep_python LIBRARY DESTINATION scoresweep ${part})
  install(CODE "scoresweep_bundle(scoresweep/lib / \"${cxx_runtime}\" \"$<TARGET_FILE:scoresweep_python>\")" ${part})
  # conda's compilers add their own prefix to each search path.
  install(CODE "scoresweep_forget_folders(scoresweep $<TARGET_FILE_NAME:scoresweep_python> /)" ${part})
  install(CODE "scoresweep_forget_folders(\"${bin}\" scoresweep /)" ${part})
  foreach(module IN LISTS modules)
    install(CODE "scoresweep_forget_folders(\"${prefix}libexec/scoresweep\" lib${module}.so /)" ${part})
  endforeach()
  find_program(SCORESWEEP_PATCHELF patchelf REQUIRED)
  install(CODE "scoresweep_rename_bundled(scoresweep/lib \"${SCORESWEEP_PATCHELF}\" scoresweep/*.so)" ${part})
  # Python loads the format modules too.
  install(CODE "scoresweep_rename_bundled(\"${prefix}libexec/scoresweep\" \"${SCORESWEEP_PATCHELF}\" \"${bin}/scoresweep\"
                \"${prefix}libexec/scoresweep/libscoresweep_*.so\")" ${part})
  include(${CMAKE_CURRENT_LIST_DIR}/Licences.cmake)
  return()
endif()

# The library is its layers in one archive. The shared libraries that it calls go with it, so that a consumer does not need
# Highway, fmt, utf8proc or the CUDA toolkit. They have a folder of their own, which is all that joins its search path.
set(layers scoresweep scoresweep_stats scoresweep_engine scoresweep_cpu scoresweep_kernels scoresweep_schema
           scoresweep_platform)
list(TRANSFORM layers REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>" OUTPUT_VARIABLE objects)
add_library(scoresweep_archive STATIC ${objects})
add_dependencies(scoresweep_archive ${layers})
set_target_properties(scoresweep_archive PROPERTIES OUTPUT_NAME scoresweep LINKER_LANGUAGE CXX
                      ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/package)
install(TARGETS scoresweep_archive ARCHIVE)
install(DIRECTORY include/scoresweep TYPE INCLUDE)

set(runtime_names)
foreach(library hwy::hwy_contrib hwy::hwy fmt::fmt scoresweep_utf8proc ${SCORESWEEP_CUDA_RUNTIME})
  get_target_property(path ${library} LOCATION)
  file(REAL_PATH ${path} path)
  cmake_path(GET path FILENAME name)
  string(REGEX REPLACE "([.]so[.][0-9]+).*" "\\1" name ${name}) # the name that it is loaded by
  install(FILES ${path} DESTINATION ${runtime} RENAME ${name})
  install(CODE "list(APPEND scoresweep_bundled \"${name}=${path}\")")
  list(APPEND runtime_names ${name})
endforeach()
install(FILES LICENSE DESTINATION ${licences})
include(${CMAKE_CURRENT_LIST_DIR}/Licences.cmake)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/scoresweep)
configure_package_config_file(cmake/scoresweepConfig.cmake.in package/scoresweepConfig.cmake INSTALL_DESTINATION ${package}
                              PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR runtime)
write_basic_package_version_file(package/scoresweepConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/scoresweepConfig.cmake ${PROJECT_BINARY_DIR}/package/scoresweepConfigVersion.cmake
        DESTINATION ${package})
