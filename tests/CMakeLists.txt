find_package(GTest REQUIRED)

# Tests have a cache of their own. CTest reads this file before it starts any of them.
file(CONFIGURE OUTPUT environment.cmake CONTENT [[
set(ENV{XDG_CACHE_HOME} "@PROJECT_BINARY_DIR@/test-cache")
set(ENV{ANYMETAL_CACHE_MB} 256)
]] @ONLY)
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/environment.cmake)

# add_suite(NAME [DEVICES] [HOST] [AVX2] SOURCES file...)
#
# Makes the program NAME-tests, to be run from the repository's root. With DEVICES, CTest gets NAME.cpu, NAME.reference
# and NAME.cuda, each one process for that device's cases of ANYMETAL_ON_EVERY_DEVICE. With HOST it gets NAME.host, for
# the other cases. With AVX2 it gets NAME.cpu-avx2, for those of cpu with AVX-512 switched off.
function(add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "DEVICES;HOST;AVX2" "" "SOURCES")
  add_executable(${name}-tests ${ARG_SOURCES})
  target_link_libraries(${name}-tests PRIVATE test-support)

  set(parts "")
  if(ARG_DEVICES)
    list(APPEND parts cpu reference cuda)
  endif()
  if(ARG_HOST)
    list(APPEND parts host)
  endif()
  foreach(part ${parts})
    set(filter "*/${part}")
    if(part STREQUAL host)
      set(filter "-*/cpu:*/reference:*/cuda")
    endif()
    add_test(NAME ${name}.${part} COMMAND ${name}-tests --gtest_filter=${filter} --gtest_brief=1
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name}.${part} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
  if(ARG_AVX2)
    add_test(NAME ${name}.cpu-avx2 COMMAND ${name}-tests --gtest_filter=*/cpu --gtest_brief=1
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name}.cpu-avx2 PROPERTIES ENVIRONMENT ANYMETAL_CPU_FEATURES=-avx512f)
  endif()
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
