if(NOT TARGET tally_symbols)
  return()
endif()

# What a build without libdw makes, from the objects of this one.
if(NOT CMAKE_CROSSCOMPILING AND NOT TALLY_SANITIZE)
  add_executable(tally_without_libdw ${PROJECT_SOURCE_DIR}/src/run/stacks/absent.c
                 "$<FILTER:$<TARGET_OBJECTS:command_objects>,EXCLUDE,/run/stacks/>")
  target_include_directories(tally_without_libdw PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(tally_without_libdw PRIVATE tally_reports)
  check(stacks.absent ${CMAKE_CURRENT_SOURCE_DIR}/absent.sh)
endif()

# These stand for users' programs, so they get none of the build's own options.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra;-O2;-g;-fomit-frame-pointer"
                                    LINK_OPTIONS "")

foreach(name profiled profiled_static profiled_with_frames)
  add_executable(${name} profiled.c)
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
target_compile_definitions(profiled_static PRIVATE IS_STATIC)
target_link_options(profiled_static PRIVATE -static)
target_compile_options(profiled_with_frames PRIVATE -O0 -fno-omit-frame-pointer)

foreach(name one two)
  add_library(plugin_${name} MODULE plugin.c)
  target_compile_definitions(plugin_${name} PRIVATE FUNCTION=in_plugin_${name})
endforeach()

add_executable(undisturbed undisturbed.c)
target_link_libraries(undisturbed PRIVATE Threads::Threads)

if(CMAKE_CROSSCOMPILING)
  check(stacks "stacks/shares.sh && stacks/waits.sh && stacks/polling.sh && stacks/pmu.sh")
  return()
endif()

foreach(name shares waits polling endings limits damage)
  check(stacks.${name} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh NO_THREADS)
endforeach()
if(NOT TALLY_SANITIZE)
  check(stacks.names ${CMAKE_CURRENT_SOURCE_DIR}/names.sh)
  check(stacks.unprivileged ${CMAKE_CURRENT_SOURCE_DIR}/unprivileged.sh)
  check(stacks.fortran ${CMAKE_CURRENT_SOURCE_DIR}/fortran.sh SLOW)
  check(stacks.long_run ${CMAKE_CURRENT_SOURCE_DIR}/long_run.sh SLOW)
  check(stacks.many_ranks ${CMAKE_CURRENT_SOURCE_DIR}/many_ranks.sh SLOW)
endif()
