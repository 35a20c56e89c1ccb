add_suite(rays DEVICES AVX2 SOURCES build_test.cpp function_test.cpp rig.cpp trace_test.cpp)
target_link_libraries(rays-tests PRIVATE program-support)
add_dependencies(rays-tests anymetal-command)
