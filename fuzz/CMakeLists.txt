# libFuzzer's programs, which run.sh builds and runs. Without SCORESWEEP_FUZZ they are only known, for the linters.
function(scoresweep_fuzzer name)
  if(SCORESWEEP_FUZZ)
    add_executable(fuzz_${name} ${ARGN})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
  else()
    add_library(fuzz_${name} OBJECT ${ARGN})
  endif()
  target_link_libraries(fuzz_${name} PRIVATE scoresweep_settings scoresweep_io fmt::fmt nlohmann_json::nlohmann_json)
endfunction()

add_library(fuzz_support OBJECT support.cpp)
target_link_libraries(fuzz_support PRIVATE scoresweep_settings scoresweep_io fmt::fmt)

scoresweep_fuzzer(table table.cpp)
scoresweep_fuzzer(conditions conditions.cpp)
scoresweep_fuzzer(summary summary.cpp)
scoresweep_fuzzer(values values.cpp ../src/cli/option_values.cpp)
if(SCORESWEEP_FUZZ AND SCORESWEEP_HAS_IMAGES) # a module is looked for beside the program
  add_dependencies(fuzz_table scoresweep_images)
  add_custom_command(TARGET fuzz_table POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink
                     $<TARGET_FILE:scoresweep_images> $<TARGET_FILE_DIR:fuzz_table>/libscoresweep_images.so)
  set_target_properties(fuzz_table PROPERTIES ENABLE_EXPORTS ON) # the module calls the sanitizers' runtime
endif()
target_link_libraries(fuzz_summary PRIVATE scoresweep)
target_link_libraries(fuzz_values PRIVATE scoresweep scoresweep_report)
