# The reports must name its lines, as they would for a user's debug build.
add_executable(check-programs call_programs.cpp memory_programs.cpp render_programs.cpp rig.cpp)
# Tests run from the root, which moves when the build is packed.
file(RELATIVE_PATH build_folder ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
target_compile_options(check-programs PRIVATE -g -O0 -fdebug-compilation-dir=${build_folder})
target_link_libraries(check-programs PRIVATE anymetal::anymetal)

add_suite(check-host DEVICES HOST SOURCES host_test.cpp ${PROJECT_SOURCE_DIR}/src/check/byte_set.cpp)
target_include_directories(check-host-tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(check-host-tests PRIVATE program-support)
add_dependencies(check-host-tests anymetal-command api-tests check-programs deepest_point managed_readback
                 motion_search quad_filter seam_carving two_gpus wide_blur work_queue)

# The API's own tests are clean, but for those that make a mistake on purpose or ask for a GPU.
set(mistaken
    *Refused* Faults.* Failures.EncodersAre* Failures.Cancelling* Queues.Misuse* Devices.TheDefault* Devices.AnAbsent* Devices.ARemoteView*
    Libraries.AMissing* LinkedFunctions.AMistake* Libraries.FunctionConstantsGo* Compute.BytesAre* Compute.ThreadgroupArguments*
    Compute.AfterARefusal* Compute.TheTimeLimit* Events.ValuesOnly* Events.AWaitThatCannot* Events.GoOnly*
    Indirect.EncodedCommands* Indirect.AnArgumentEncoder* Indirect.Described* Memory.AWrapped* Memory.BuffersWrap* Memory.AManaged*
    Memory.ADiscrete* Memory.Placed* Resources.Blits* Resources.ARegion* Resources.AWhole* Resources.AView*
    Resources.TexturesLie* Resources.Mipmaps* Foundation.AnArray* Foundation.StringsCount*
    FunctionMistakes.*)
list(JOIN mistaken : mistaken)
add_test(NAME check-host.api WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
         COMMAND anymetal-command check -- $<TARGET_FILE:api-tests> --gtest_brief=1
                 --gtest_filter=-*/cuda:*/reference:${mistaken})
