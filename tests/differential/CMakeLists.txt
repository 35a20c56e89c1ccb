add_suite(rules DEVICES HOST AVX2 SOURCES convergence_test.cpp lane_test.cpp reference_test.cpp row_test.cpp
                                          threadgroup_test.cpp)

find_package(CLI11 REQUIRED)
add_executable(random-kernels main.cpp runner.cpp reduce.cpp random_kernel.cpp control_flow.cpp statements.cpp
                              idioms.cpp expressions.cpp)
target_link_libraries(random-kernels PRIVATE anymetal::anymetal CLI11::CLI11)
# Its time goes into compiling kernels, which is the library's work.
target_compile_options(random-kernels PRIVATE -O0)
foreach(device cpu cuda)
  add_test(NAME random-kernels.${device} COMMAND random-kernels --device ${device})
  set_tests_properties(random-kernels.${device} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
add_test(NAME random-kernels.cpu-avx2 COMMAND random-kernels --device cpu --first 1000)
set_tests_properties(random-kernels.cpu-avx2 PROPERTIES ENVIRONMENT ANYMETAL_CPU_FEATURES=-avx512f)
