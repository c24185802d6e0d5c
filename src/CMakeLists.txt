include(CheckCCompilerFlag)
include(CMakePackageConfigHelpers)

include_directories(${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/include)

# A call between the libraries is one jump, and an atomic operation no call at all.
add_compile_options(-fno-plt -fno-semantic-interposition)
check_c_compiler_flag(-mno-outline-atomics HAS_INLINE_ATOMICS)
if(HAS_INLINE_ATOMICS AND CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  add_compile_options(-mno-outline-atomics)
endif()

# Symbols are bound at load, not inside a measurement. Threads and fork handlers outlive dlclose().
function(tally_link_library target version_script)
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/${version_script})
  target_link_options(${target} PRIVATE LINKER:-z,now LINKER:-z,nodelete
                      LINKER:--version-script=${script})
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${script})
  install(TARGETS ${target} ${ARGN})
endfunction()

# An archive of one object in which only the public names are global, like the shared library's.
function(tally_add_archive name public_names)
  set(archive ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/lib${name}.a)
  list(TRANSFORM ARGN REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>" OUTPUT_VARIABLE objects)
  list(TRANSFORM public_names PREPEND --keep-global-symbol=)
  add_custom_command(OUTPUT ${archive} DEPENDS ${ARGN} ${objects} tally_support
    COMMAND ${CMAKE_LINKER} -r -o ${name}.o ${objects} $<TARGET_FILE:tally_support>
    COMMAND ${CMAKE_OBJCOPY} --wildcard ${public_names} ${name}.o
    COMMAND ${CMAKE_AR} rcs ${archive} ${name}.o
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(${name}_archive ALL DEPENDS ${archive})
  install(FILES ${archive} TYPE LIB)
endfunction()

# For a command whose original is the Python script NAME.py.
function(tally_add_python_name name)
  set(script ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}.py)
  configure_file(${PROJECT_SOURCE_DIR}/share/run_sibling.py ${script} COPYONLY)
  install(PROGRAMS ${script} TYPE BIN)
endfunction()

function(tally_install_pkgconfig name)
  file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  string(REGEX REPLACE "/$" "" pkgconfig_to_prefix ${to_prefix})
  file(RELATIVE_PATH prefix_to_lib ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
  file(RELATIVE_PATH prefix_to_include ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  get_filename_component(modules ${TALLY_MODULE_DIR} ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH prefix_to_modules ${CMAKE_INSTALL_PREFIX} ${modules})
  configure_file(${PROJECT_SOURCE_DIR}/cmake/${name}.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# tally_glob(VARIABLE FOLDER...): the C files in and below those folders.
function(tally_glob variable)
  list(TRANSFORM ARGN APPEND /*.c)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

# ---- Tables ----

function(tally_compile_table script_name output)
  string(REPLACE ";" "|" inputs "${ARGN}")
  set(script ${PROJECT_SOURCE_DIR}/cmake/${script_name}.cmake)
  add_custom_command(OUTPUT ${output} DEPENDS ${ARGN} ${script} VERBATIM
                     COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DINPUTS=${inputs} -P ${script})
endfunction()

# tally_embed_text(TARGET NAME FILE... [FOLDER F]): NAME.inc, as embed-text.cmake describes it.
function(tally_embed_text target name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" FOLDER "")
  string(REPLACE ";" "|" inputs "${arg_UNPARSED_ARGUMENTS}")
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed-text.cmake)
  add_custom_command(OUTPUT ${name}.inc DEPENDS ${arg_UNPARSED_ARGUMENTS} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${name}.inc -DINPUTS=${inputs} -DFOLDER=${arg_FOLDER} -P ${script})
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.inc)
endfunction()

file(GLOB cpu_tables CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/data/cpus/*.tsv)
tally_compile_table(embed-tables cpu_tables.inc ${cpu_tables})
foreach(name cpus metrics presets ratios)
  tally_compile_table(tsv-to-c ${name}.inc ${PROJECT_SOURCE_DIR}/data/${name}.tsv)
endforeach()
add_custom_target(tally_tables DEPENDS cpu_tables.inc cpus.inc metrics.inc presets.inc ratios.inc)

# ---- Helpers that the libraries and the command each link a private copy of ----

tally_glob(support_files base os formula recording recorder/buffers vendor/pcp vendor/sde)
# The state that these keep must exist once in a process, so only libtally has them.
set(stateful_files base/error.c base/guest/locks.c os/overhead_calls.c)
list(TRANSFORM stateful_files PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
list(REMOVE_ITEM support_files ${stateful_files})

add_library(tally_support STATIC ${support_files}
  pmu_tables/expansion.c pmu_tables/tables.c
  vendor/nvidia/counter_claim.c vendor/nvidia/driver.c vendor/nvidia/numbering.c)
add_dependencies(tally_support tally_tables)
target_link_libraries(tally_support PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

# ---- libtally ----

# What both libtally and its CUDA hook need to profile a GPU.
set(gpu_files vendor/nvidia/chip.c vendor/nvidia/cupti.c vendor/nvidia/profiler.c
              vendor/nvidia/program_use.c)
list(TRANSFORM gpu_files PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)

# Parts of sources that are loaded into the measured program by themselves.
set(injected_folders sources/appio/preload sources/cuda/hook)
tally_glob(injected_files ${injected_folders})

tally_glob(library_files sources events count recorder fortran)
list(REMOVE_ITEM library_files ${support_files} ${injected_files} ${gpu_files})

add_library(tally_objects OBJECT ${stateful_files} ${library_files} ${gpu_files}
  pmu_tables/json_file.c pmu_tables/vendor_events.c pmu_tables/vendor_files.c)
target_compile_definitions(tally_objects PRIVATE TALLY_VERSION="${PROJECT_VERSION}")
add_dependencies(tally_objects tally_tables)

add_library(tally SHARED $<TARGET_OBJECTS:tally_objects>)
add_library(Tally::tally ALIAS tally)
target_include_directories(tally INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(tally PRIVATE tally_support)
set_target_properties(tally PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
tally_link_library(tally count/tally.map EXPORT TallyTargets)
add_subdirectory(fortran)
tally_install_pkgconfig(tally)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/tally TYPE INCLUDE)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Tally)
write_basic_package_version_file(TallyConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT TallyTargets NAMESPACE Tally:: DESTINATION ${config_folder})
install(FILES ${PROJECT_SOURCE_DIR}/cmake/TallyConfig.cmake ${PROJECT_SOURCE_DIR}/cmake/TallyFortran.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/TallyConfigVersion.cmake DESTINATION ${config_folder})

foreach(folder ${injected_folders})
  add_subdirectory(${folder})
endforeach()

# ---- The command ----

add_subdirectory(trace)

tally_glob(report_files analysis report)
add_library(tally_reports STATIC ${report_files})
target_compile_options(tally_reports PRIVATE -ffp-contract=off)
target_link_libraries(tally_reports PUBLIC tally tally_trace m)

set(page ${CMAKE_CURRENT_SOURCE_DIR}/report/page)
file(GLOB_RECURSE page_modules CONFIGURE_DEPENDS ${page}/script/*.js)
tally_embed_text(tally_reports page.html ${page}/page.html)
tally_embed_text(tally_reports page.css ${page}/page.css)
tally_embed_text(tally_reports page_modules ${page_modules} FOLDER ${page}/script)

tally_glob(command_files run cli)
list(FILTER command_files EXCLUDE REGEX /run/gpu/sampler/)
find_path(LIBDW_INCLUDE elfutils/libdwfl.h)
find_library(LIBDW dw)
find_library(LIBELF elf)
if(LIBDW_INCLUDE AND LIBDW AND LIBELF AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  tally_glob(symbol_files symbols)
  string(REGEX REPLACE "^x86_64$" arm64 other_processor ${CMAKE_SYSTEM_PROCESSOR})
  string(REGEX REPLACE "^aarch64$" x86_64 other_processor ${other_processor})
  foreach(files symbol_files command_files)
    list(FILTER ${files} EXCLUDE REGEX "/(unwind|polling)/${other_processor}(/[^/]*)?[.]c$")
  endforeach()
  add_library(tally_symbols STATIC ${symbol_files})
  target_include_directories(tally_symbols SYSTEM PUBLIC ${LIBDW_INCLUDE})
  target_link_libraries(tally_symbols PUBLIC tally_support ${LIBDW} ${LIBELF})
  list(FILTER command_files EXCLUDE REGEX /run/stacks/absent.c$)
else()
  message(WARNING "tally record will sample no stacks: that needs libdw's headers, and x86-64 or arm64")
  list(FILTER command_files EXCLUDE REGEX /run/stacks/)
  list(APPEND command_files run/stacks/absent.c)
endif()
add_library(command_objects OBJECT ${command_files})
target_link_libraries(command_objects PUBLIC tally_reports $<TARGET_NAME_IF_EXISTS:tally_symbols>)
add_executable(tally_command)
target_link_libraries(tally_command PRIVATE command_objects)
set_target_properties(tally_command PROPERTIES OUTPUT_NAME tally)
install(TARGETS tally_command)

add_subdirectory(run/gpu/sampler)
add_subdirectory(adapters)

# ---- What takes the place of PAPI and of StarPU's tool ----

if(TALLY_FRONT_ENDS)
  foreach(folder sde papi fortran papi_tools starpu_tools)
    add_subdirectory(compat/${folder})
  endforeach()
endif()
