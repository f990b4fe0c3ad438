# Builds spirl with cargo, and installs the libraries, the header, the command, and files for pkg-config and CMake.
cmake_minimum_required(VERSION 3.21)

file(STRINGS "${CMAKE_CURRENT_SOURCE_DIR}/../../Cargo.toml" version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(spirl VERSION ${version} LANGUAGES NONE)

set(SPIRL_PROFILE release CACHE STRING "Cargo's profile: release or dev")
set(SPIRL_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
find_program(SPIRL_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)

string(REGEX REPLACE "^dev$" debug folder "${SPIRL_PROFILE}")
set(built "${SPIRL_TARGET_DIR}/${folder}")

# What cargo calls its files, and the system's libraries that Rust's standard library needs.
if(WIN32)
  set(command spirl.exe)
  set(static lib/spirl_c.lib)
  set(shared bin/spirl_c.dll)
  set(import lib/spirl_c.dll.lib)
  set(system kernel32 ntdll userenv ws2_32 dbghelp)
else()
  set(command spirl)
  set(static lib/libspirl_c.a)
  set(shared lib/libspirl_c${CMAKE_SHARED_LIBRARY_SUFFIX})
  set(system m pthread ${CMAKE_DL_LIBS})
endif()

add_custom_target(spirl_cargo ALL
  COMMAND "${SPIRL_CARGO}" build --locked --package spirl-c --package spirl-cli
          --profile "${SPIRL_PROFILE}" --target-dir "${SPIRL_TARGET_DIR}"
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)

foreach(library ${static} ${shared} ${import})
  cmake_path(GET library FILENAME name)
  cmake_path(GET library PARENT_PATH destination)
  install(FILES "${built}/${name}" DESTINATION ${destination})
endforeach()
install(PROGRAMS "${built}/${command}" DESTINATION bin)
install(FILES include/spirl.h DESTINATION include)

list(JOIN system " -l" system_flags)
configure_file(cmake/spirl.pc.in spirl.pc @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/spirl.pc" DESTINATION lib/pkgconfig)

include(CMakePackageConfigHelpers)
configure_package_config_file(cmake/spirlConfig.cmake.in spirlConfig.cmake INSTALL_DESTINATION lib/cmake/spirl)
write_basic_package_version_file(spirlConfigVersion.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/spirlConfig.cmake" "${CMAKE_CURRENT_BINARY_DIR}/spirlConfigVersion.cmake"
  DESTINATION lib/cmake/spirl)
