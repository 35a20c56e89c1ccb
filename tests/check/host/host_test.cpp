#include <gtest/gtest.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <random>
#include <set>
#include <sstream>

#include "check/byte_set.h"
#include "support/device_test.h"
#include "tools/program.h"

namespace anymetal::test {
namespace {

using Words = std::vector<std::string>;

constexpr int kFoundErrors = 86;
constexpr const char* kClean = "anymetal check: 0 errors, 0 warnings\n";

std::string beside_us(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

Outcome check(Words options, const Words& command, Words environment = {}) {
  options.insert(options.begin(), "check");
  options.emplace_back("--");
  options.insert(options.end(), command.begin(), command.end());
  // A check needs no GPU, whatever is asked for.
  environment.insert(environment.end(), {"ANYMETAL_DEVICE=cuda", "ANYMETAL_CPU_DEVICES=2"});
  return run_program("anymetal", options, environment);
}

Words wrong(const std::string& name) { return {beside_us("check-programs"), name}; }
Words fixed(const std::string& name) { return {beside_us("check-programs"), name, "fixed"}; }

/// "call_programs.cpp:12:" for each line that is marked with this name.
Words marked_lines(const std::string& name) {
  Words places;
  for (const std::string file : {"call_programs.cpp", "memory_programs.cpp", "render_programs.cpp"}) {
    std::istringstream source(read_file("tests/check/host/" + file));
    int number = 1;
    for (std::string line; std::getline(source, line); ++number) {
      if ((line + ' ').find(' ' + name + ' ', line.find("// at:")) != std::string::npos)
        places.push_back(file + ':' + std::to_string(number) + ':');
    }
  }
  return places;
}

struct Mistake {
  const char* program;
  const char* kind;
  Words says;
  bool is_error = true;
  Words environment = {};
};

class HostCheck : public testing::TestWithParam<Mistake> {};

TEST_P(HostCheck, ReportsTheMistakeAndNotItsCure) {
  const Mistake& mistake = GetParam();
  const Outcome outcome = check({}, wrong(mistake.program), mistake.environment);
  EXPECT_EQ(outcome.status, mistake.is_error ? kFoundErrors : 0) << outcome.err;
  EXPECT_CONTAINS(outcome.err, std::string(" [") + mistake.kind + "]\n");
  for (const std::string& place : marked_lines(mistake.program)) EXPECT_CONTAINS(outcome.err, place);
  for (const std::string& words : mistake.says) EXPECT_CONTAINS(outcome.err, words);

  const Outcome cured = check({}, fixed(mistake.program), mistake.environment);
  EXPECT_EQ(cured.status, 0);
  EXPECT_CONTAINS(cured.err, kClean);
  EXPECT_CONTAINS(cured.out, "finished");
}

const Words kDiscrete = {"ANYMETAL_MEMORY=discrete"};
constexpr const char* kManaged = "managed-not-synchronized";

const std::vector<Mistake> kMistakes = {
    {"concurrent_write_after_read",
     "hazard",
     {"write-after-read hazard on bytes 0 to 255 of buffer \"gradient\"", "memoryBarrier"}},
    {"concurrent_overlap", "hazard", {"write-after-write hazard on bytes 252 to 255 of buffer 'out'", "1 error,"}},
    {"narrow_barrier", "hazard", {"does not cover"}, false},
    {"untracked_heap", "hazard", {"read-after-write", "its heap is untracked", "waitForFence"}},
    {"aliased_heap", "hazard", {"shares that memory with buffer 'out'"}},
    {"placement_heap", "hazard", {"shares that memory"}},
    {"untracked_blit", "hazard", {"read by a copy", "written by kernel 'ramp'"}},
    {"ordered_through_another", "hazard", {"write-after-read"}},
    {"two_queues", "hazard", {"different queues"}},
    {"residency_set_tracks_nothing", "hazard", {"useResource"}},
    {"read_without_waiting", "hazard", {"the CPU reads buffer 'out' while the GPU may still be writing it"}},
#ifdef __x86_64__
    {"read_into_results", "hazard", {"the CPU reads"}},
    {"managed_copy", kManaged, {"the CPU reads its stale copy"}},
    {"managed_copy", kManaged, {"1 error,"}, true, kDiscrete},
#endif
    {"handler_without_waiting", "hazard", {"the CPU reads"}},
    {"ring_of_inputs",
     "hazard",
     {"the CPU writes buffer 'in' while the GPU may still be reading it", "seen 2 more times"}},
    {"ring_with_semaphore", "hazard", {"the CPU writes buffer 'in'"}},
    {"read_when_scheduled", "hazard", {"the CPU reads"}},
    {"listener_not_awaited", "hazard", {"the CPU writes"}},
    {"system_calls", "hazard", {"the CPU writes"}},
    {"own_fault_handler", "hazard", {"the CPU reads"}},
    {"cpu_step_too_early", "hazard", {"the CPU writes"}},
    {"managed_texture", kManaged, {"the CPU reads its stale copy of texture 'image'", "synchronizeResource"}},
    {"managed_texture", kManaged, {"1 error,"}, true, kDiscrete},
    {"managed_read", kManaged, {"written by kernel 'ramp'"}},
    {"managed_read", kManaged, {"1 error,"}, true, kDiscrete},
    {"managed_unfinished_blit", kManaged, {"nothing has waited for that"}},
    {"managed_write", kManaged, {"the GPU reads its stale copy", "changed byte 64,", "didModifyRange"}},
    {"managed_write", kManaged, {"1 error,"}, true, kDiscrete},
    {"not_resident", "not-resident", {"program_source:14:", "useResource"}},
    {"stale_address", "use-after-release", {"program_source:14:", "has been released"}},
    {"evicted_pipeline", "use-after-release", {"pipeline \"ramp\"", "had not been committed"}},
    {"released_in_flight", "use-after-release", {"nothing had waited"}},
    {"released_twice", "use-after-release", {"MTL::CommandBuffer is released once too often"}},
    {"outlives_its_pool", "use-after-release", {"used after it was destroyed"}},
    {"event_values_reused", "event-misuse", {"signalling 1", "reach 2 holds nothing back", "only rises"}},
    {"event_reset", "event-misuse", {"signalling 0"}},
    {"own_fence", "event-misuse", {"updated itself"}},
    {"full_queue", "deadlock", {"full queue", "reach 1; its value is 0", "has not been committed"}},
    {"crossed_queues", "deadlock", {"closes the cycle"}},
    {"never_committed", "deadlock", {"has not been committed"}},
    {"handler_never_called", "deadlock", {"has not been committed"}},
    {"enqueued_ahead", "deadlock", {"enqueued ahead"}},
    {"never_signalled", "deadlock", {"every thread", "reach 2; its value is 1", "no command buffer signals"}},
    {"dispatched_twice", "redundant-dispatch", {"'ramp'", "0 errors, 1 warning"}, false},
    {"endless_work", "long-dispatch", {"'grind'"}, false, {"ANYMETAL_TIMEOUT=0.5"}},
    {"unpadded_struct", "api-misuse", {"given 16 bytes", "offset   16  size    4  float power", "packed_float3"}},
    {"no_threadgroup_length", "api-misuse", {"tile", "threadgroup index 0", "setThreadgroupMemoryLength"}},
    {"threadgroup_granule", "api-misuse", {"round it up to 32"}},
    {"render_target_written", "api-misuse", {"add TextureUsageShaderWrite"}},
    {"write_only_read", "api-misuse", {"add TextureUsageShaderRead"}},
    {"wrong_device", "api-misuse", {"belongs to device 'cpu:1'", "2 errors"}},
    {"commit_while_encoding", "api-misuse", {"still open", "1 error,"}},
    {"committed_twice", "api-misuse", {"already been committed"}},
    {"encoder_not_ended", "api-misuse", {"without endEncoding"}},
    {"shared_is_not_managed", "api-misuse", {"2 errors"}},
    {"wraps_part_of_a_page", "api-misuse", {"256 bytes", "whole number of pages"}, false},
    {"wraps_from_within_a_page", "api-misuse", {"does not start on a page"}, false},
    {"overlapping_copy", "api-misuse", {"overlap", "1 error,"}},
    {"untracked_target", "hazard", {"read-after-write", "written by the fragment stage 'shade'", "1 error,"}},
    {"managed_target", kManaged, {"stale copy of texture 'colorAttachments[0]'", "1 error,"}},
    {"draws_without_barrier", "hazard", {"the vertex stage 'advance'", "the draws of a render pass", "1 error,"}},
    {"boolean_visibility", "api-misuse", {"test it with != 0", "0 errors, 1 warning"}, false},
    {"visibility_offset_reused", "api-misuse", {"already used the offset 0", "1 error,"}},
    {"discarded_then_loaded", "api-misuse", {"loaded as the depth attachment", "0 errors, 1 warning"}, false},
    {"discarded_then_read", "api-misuse", {"read by kernel 'look'", "StoreActionDontCare"}, false},
    {"unbound_in_its_stage", "api-misuse", {"levels", "setFragment", "1 error,"}},
    {"stray_fragment",
     "out-of-bounds",
     {"read of buffer 'levels[63]'", "in fragment function 'shade'", "program_source:7:", "1 error,"}},
    {"stray_vertex",
     "out-of-bounds",
     {"read of buffer 'values[64]'", "in vertex function 'advance'", "program_source:8:"}},
    {"not_resident_in_a_draw", "not-resident", {"program_source:10:", "useResource", "1 error,"}},
};

INSTANTIATE_TEST_SUITE_P(, HostCheck, testing::ValuesIn(kMistakes), [](const auto& test) {
  return test.param.program + std::string(test.param.environment == kDiscrete ? "_discrete" : "");
});

TEST(CheckCommand, NamesWrongCallsThroughFunctionTables) {
  const Outcome outcome = check({}, {beside_us("api-tests"), "--gtest_filter=FunctionMistakes.*/cpu"});
  EXPECT_EQ(outcome.status, kFoundErrors);
  EXPECT_EQ(outcome.out.find("FAILED"), std::string::npos) << outcome.out;
  size_t position = 0;
  for (const char* report :
       {"error: a kernel calls slot 1 of a function table, which is empty [invalid-call]",
        "error: a kernel calls 'quad' through a pointer with another signature [invalid-call]",
        "error: a kernel overflowed its stack by calling 'count_down' more than 5 levels deep [stack-overflow]"}) {
    position = outcome.err.find(report, position);
    ASSERT_NE(position, std::string::npos) << report << " is absent or out of order in:\n" << outcome.err;
  }
}

TEST(CheckCommand, ShowsTheSourceLineAndItsCallers) {
  const std::string report = check({}, wrong("threadgroup_granule")).err;
  EXPECT_TRUE(report.starts_with(
      "error: setThreadgroupMemoryLength: a length of 20 is not a multiple of 16 [api-misuse]\n\n  "))
      << report;
  EXPECT_CONTAINS(report,
                  ":12: called here\n"
                  "      encoder->setThreadgroupMemoryLength(length, 0);  // at: threadgroup_granule\n"
                  "               ^~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~\n"
                  "    called from ");
  EXPECT_TRUE(report.ends_with(" in main\n\n  help: round it up to 32\n\nanymetal check: 1 error, 0 warnings\n"))
      << report;
}

TEST(CheckCommand, GivesTheSameReportEachTime) {
  for (const char* name : {"two_queues", "crossed_queues", "listener_not_awaited", "ring_with_semaphore"})
    EXPECT_EQ(check({}, wrong(name)).err, check({}, wrong(name)).err);
}

TEST(CheckCommand, LetsAListenerWaitForTheThreadThatWaits) {
  EXPECT_CONTAINS(check({}, fixed("listener_waits_for_waiter")).err, kClean);
}

TEST(CheckCommand, CountsAcrossProcessesThatAreKilled) {
  const Outcome outcome = check(
      {}, {"sh", "-c", R"(cd /; "$0" "$1"; "$0" "$1"; exit 3)", beside_us("check-programs"), "repeats_then_dies"});
  EXPECT_EQ(outcome.status, kFoundErrors);
  EXPECT_CONTAINS(outcome.err, "  seen 2,401 more times\n\nanymetal check: 1 error, 0 warnings\n");
}

TEST(CheckCommand, PassesOnTheProgramsStatusAndArguments) {
  const Outcome outcome = check({}, {"sh", "-c", "echo \"$0\"; exit 3", "--json x"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(outcome.out, "--json x\n");
  EXPECT_CONTAINS(outcome.err, "nothing was checked");
  EXPECT_EQ(check({}, {"sh", "-c", "kill -TERM $PPID; sleep 5"}).status, 128 + SIGTERM);
  EXPECT_EQ(check({}, {"./no such program"}).status, 127);
}

TEST(CheckCommand, SavesJsonAndSarif) {
  const Folder folder;
  const std::string place = marked_lines("committed_twice").at(0);
  const std::string line = std::to_string(std::stoi(place.substr(place.find(':') + 1)));
  check({"--json", folder.path("a.json"), "--sarif", folder.path("a.sarif")}, wrong("committed_twice"));

  // The sample has every field of version 1, with other values.
  const auto shape = [](const std::string& json) {
    std::istringstream lines(json);
    std::set<std::string> keys;
    for (std::string text; std::getline(lines, text);) keys.insert(text.substr(0, text.find(':')));
    return keys;
  };
  const std::string json = read_file(folder.path("a.json"));
  EXPECT_EQ(shape(json), shape(read_file("tests/check/host/findings-1.json")));
  for (const std::string& part : Words{R"("kind": "api-misuse")", R"("severity": "error")", "\"line\": " + line,
                                       "call_programs.cpp\"", "\"version\": 1"})
    EXPECT_CONTAINS(json, part);
  const std::string sarif = read_file(folder.path("a.sarif"));
  for (const std::string& part :
       Words{R"("ruleId": "api-misuse")", R"("level": "error")", "\"startLine\": " + line, "\"2.1.0\""})
    EXPECT_CONTAINS(sarif, part);

  const Outcome refused = check({"--json", folder.path("absent/a.json")}, {"echo", "ran"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_EQ(refused.out, "");
}

TEST(CheckCommand, HasASwitchForEachKind) {
  EXPECT_CONTAINS(check({"--disable", "deadlock,api-misuse"}, wrong("committed_twice")).err, kClean);
  EXPECT_CONTAINS(check({"--only", "hazard"}, wrong("committed_twice")).err, kClean);
  EXPECT_EQ(check({"--only", "hazard", "--only", "api-misuse"}, wrong("committed_twice")).status, kFoundErrors);
  EXPECT_CONTAINS(check({"--disable", "hazzard"}, {"true"}).err, "no kind of finding called 'hazzard'; the kinds are");
}

TEST(CheckCommand, ReadsSuppressions) {
  const Folder folder;
  const auto with = [&](const std::string& rules) {
    return check({"--suppressions", folder.write("known.supp", rules)}, wrong("committed_twice"));
  };
  std::string place = marked_lines("committed_twice").at(0);
  place.pop_back();
  for (const std::string& rules : Words{"\xEF\xBB\xBF# Known\r\n\r\napi-misuse: " + place + "\r\n", "*:host/call_*.cpp",
                                        read_file("tests/check/host/sample.supp")}) {
    const Outcome outcome = with(rules);
    EXPECT_EQ(outcome.status, 0) << rules;
    EXPECT_CONTAINS(outcome.err, "0 errors, 0 warnings, 1 suppressed");
  }
  EXPECT_EQ(with("hazard:*\napi-misuse:programs.cpp").status, kFoundErrors);
  EXPECT_CONTAINS(with("\nhazard").err, "known.supp:2: a suppression has the form KIND:PATTERN");
}

TEST(CheckCommand, ChecksASingleKernel) {
  const Folder folder;
  const std::string source = folder.write(
      "ramp.metal", "kernel void ramp(device int* out, uint i [[thread_position_in_grid]]) { out[i] = i; }");
  const Outcome outcome = run_program("anymetal", {"run", "--check", source, "--threads", "3"});
  EXPECT_EQ(outcome.out, "out = [0, 1, 2]\n");
  EXPECT_CONTAINS(outcome.err, kClean);
  EXPECT_EQ(run_program("anymetal", {"run", "--check", source, "--threads", "4", "--size", "out=3"}).status,
            kFoundErrors);
}

TEST(CheckCommand, FindsTheExamplesClean) {
  const Folder folder;
  for (const std::string example : {"deepest_point", "managed_readback", "motion_search", "quad_filter", "seam_carving",
                                    "two_gpus", "wide_blur", "work_queue"}) {
    Words command = {beside_us(example), "--width", "37", "--height", "19"};
    if (example != "two_gpus") command.push_back(folder.path("result.png"));
    const Outcome outcome = check({}, command);
    EXPECT_EQ(outcome.status, 0) << example << '\n' << outcome.err;
  }
}

TEST(CheckCommand, FindsAReadBeforeSynchronising) {
  const Outcome outcome = check({}, {beside_us("managed_readback"), "--mistake", "--width", "37", "--height", "19"});
  EXPECT_CONTAINS(outcome.err, kManaged);
  EXPECT_CONTAINS(outcome.err, "1 error, 0 warnings");
}

TEST(CheckCommand, FindsMistakesPutIntoTheExamples) {
  struct Spoiling {
    std::string example, file, right, mistake, kind;
    int line;
  };
  const std::string barrier = "threadgroup_barrier(mem_flags::mem_threadgroup);";
  for (const Spoiling& spoiling : std::vector<Spoiling>{
           {"deepest_point", "search", barrier, "if (index < stride) " + barrier, "divergent-barrier", 17},
           {"deepest_point", "search", " && index + stride < count", "", "uninitialized-read", 18},
           {"work_queue", "work_queue", "coherent(device) device uint*", "device uint*", "device-race", 33},
           {"work_queue", "work_queue", "  device_fence();", "", "device-race", 33}}) {
    const Folder folder;
    const std::string home = "examples/" + spoiling.example;
    std::filesystem::create_directories(folder.path(home));
    std::filesystem::copy(home, folder.path(home));
    const std::string path = home + '/' + spoiling.file + ".metal";
    std::string source = read_file(path);
    folder.write(path, source.replace(source.find(spoiling.right), spoiling.right.size(), spoiling.mistake));
    std::istringstream lines(source);
    std::string line;
    for (int number = 0; number < spoiling.line; ++number) std::getline(lines, line);

    const Outcome outcome =
        check({}, {"env", "-C", folder.path(""), beside_us(spoiling.example), "--width", "37", "--height", "19"});
    EXPECT_EQ(outcome.status, kFoundErrors) << outcome.err;
    EXPECT_CONTAINS(outcome.err, '[' + spoiling.kind + ']');
    EXPECT_CONTAINS(outcome.err, line);
  }
}

class DebugLayer : public DeviceTest {
 protected:
  Outcome run(const Words& arguments, const std::string& mode = "") const {
    return run_program("check-programs", arguments,
                       {"ANYMETAL_DEVICE=" + GetParam(), "MTL_DEBUG_LAYER=1", "MTL_DEBUG_LAYER_ERROR_MODE=" + mode});
  }
};

TEST_P(DebugLayer, StopsAtAMisuseUnlessToldToLog) {
  const Outcome stopped = run({"unpadded_struct"});
  EXPECT_EQ(stopped.status, 128 + SIGABRT);
  EXPECT_CONTAINS(stopped.err, marked_lines("unpadded_struct").at(0));
  const Outcome logged = run({"unpadded_struct"}, "nslog");
  EXPECT_EQ(logged.status, 0);
  EXPECT_EQ(logged.err, stopped.err);
  EXPECT_EQ(run({"unpadded_struct"}, "ignore").err, "");
  EXPECT_EQ(run({"unpadded_struct", "fixed"}).err, "");
  EXPECT_EQ(run({"untracked_heap"}).err, "");
}

TEST_P(DebugLayer, ShaderValidationFindsWhatIsNotResident) {
  const Words environment = {"ANYMETAL_DEVICE=" + GetParam(), "MTL_SHADER_VALIDATION=1"};
  for (const char* name : {"not_resident", "stale_address"}) {
    const Outcome outcome = run_program("check-programs", {name}, environment);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_CONTAINS(outcome.err, "program_source:14:");
    EXPECT_EQ(run_program("check-programs", {name, "fixed"}, environment).err, "");
  }
}

TEST_P(DebugLayer, ShaderValidationFindsTheMistakesOfADrawAndNoOthers) {
  const Words environment = {"ANYMETAL_DEVICE=" + GetParam(), "MTL_SHADER_VALIDATION=1"};
  for (const auto& [name, line] :
       {std::pair("stray_fragment", "7:"), {"stray_vertex", "8:"}, {"not_resident_in_a_draw", "10:"}}) {
    EXPECT_CONTAINS(run_program("check-programs", {name}, environment).err, std::string("program_source:") + line);
    EXPECT_EQ(run_program("check-programs", {name, "fixed"}, environment).err, "");
  }
}

ANYMETAL_ON_EVERY_DEVICE(DebugLayer);

TEST(ByteSet, AgreesWithASetOfNumbers) {
  using anymetal::check::ByteSet;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  const auto some_range = [&] { return ByteSet::Range{random() % 70000, random() % (random() % 8 ? 70 : 40000)}; };
  for (int round = 0; round < 3; ++round) {
    std::array<ByteSet, 2> sets;
    std::array<std::vector<bool>, 2> models{std::vector<bool>(110001), std::vector<bool>(110001)};
    for (int step = 0; step < 100; ++step) {
      const size_t which = random() % 2;
      const ByteSet::Range range = some_range();
      const unsigned action = random() % 5;
      if (action == 0) sets[which].remove(range.start, range.size);
      if (action == 1) sets[which].add(sets[1 - which], range);
      if (action > 1) sets[which].add(range.start, range.size);
      if (action == 4) sets[which].compact();
      for (uint64_t at = range.start; at < range.end(); ++at)
        models[which][at] = action > 1 || (action == 1 && (models[0][at] || models[1][at]));

      const ByteSet::Range within = some_range();
      const auto first = [&](size_t one, size_t other) -> std::optional<ByteSet::Range> {
        const auto is_in = [&](uint64_t at) { return at < within.end() && models[one][at] && models[other][at]; };
        ByteSet::Range found{within.start, 0};
        while (found.start < within.end() && !is_in(found.start)) ++found.start;
        while (is_in(found.end())) ++found.size;
        return found.size == 0 ? std::nullopt : std::optional(found);
      };
      ASSERT_EQ(ByteSet(sets[which]).first_within(within.start, within.size), first(which, which));
      ASSERT_EQ(sets[0].first_shared(sets[1], within), first(0, 1));
    }
    sets[0].remove(0, 110001);
    EXPECT_TRUE(sets[0].empty());
  }
}

}  // namespace
}  // namespace anymetal::test
