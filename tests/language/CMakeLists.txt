add_suite(language DEVICES HOST AVX2 SOURCES accuracy_test.cpp language_test.cpp script.cpp source_test.cpp)
