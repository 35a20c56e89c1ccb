// The offline compiler, its stand-ins, library files and the disk cache.
#include <sys/stat.h>
#include <zlib.h>

#include <array>
#include <filesystem>
#include <future>
#include <map>

#include "support/device_test.h"
#include "tools/program.h"

namespace anymetal::test {
namespace {

namespace fs = std::filesystem;

using Words = std::vector<std::string>;
using Numbers = std::vector<int>;

constexpr const char* kSample = "tests/tools/data/version1.metallib";

/// A kernel that writes the values of `expressions`.
std::string kernel(const Words& expressions, const std::string& name = "k") {
  std::string text = "kernel void " + name + "(device int* out) {";
  for (const std::string& expression : expressions) text += " *out++ = " + expression + ';';
  return text + " }\n";
}

/// Runs the tools in a folder of its own, and loads what they leave there.
class Workshop {
 protected:
  /// The command and the stand-ins are on PATH.
  Outcome shell(const std::string& script) const {
    const fs::path build = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
    return run_program("/bin/sh", {"-ec", "cd \"$1\"; PATH=$2/bin:$2/lib/anymetal/bin:$PATH; " + script, "sh",
                                   folder_.path(""), build});
  }

  std::string output(const std::string& script) const {
    const Outcome outcome = shell(script);
    EXPECT_EQ(outcome.status, 0) << script << '\n' << outcome.err;
    return outcome.out;
  }

  std::string failure(const std::string& script, int status = 1) const {
    const Outcome outcome = shell(script);
    EXPECT_EQ(outcome.status, status) << script << '\n' << outcome.err;
    return outcome.err;
  }

  void write(const std::string& name, const std::string& contents) const { folder_.write(name, contents); }
  std::string read(const std::string& name) const { return read_file(folder_.path(name)); }

  MTL::Library* load(const Harness& harness, const std::string& name = "default.metallib") const {
    NS::Error* error = nullptr;
    MTL::Library* library = harness.device()->newLibrary(string(folder_.path(name)), &error);
    if (!library) throw std::runtime_error(text(error));
    return library->autorelease();
  }

  static Numbers results(const Harness& harness, MTL::ComputePipelineState* pipeline, size_t count) {
    MTL::Buffer* out = harness.zeros<int>(count);
    harness.dispatch(pipeline, {out}, {1, 1, 1}, {1, 1, 1});
    return contents<int>(out);
  }

  Folder folder_;
};

class Offline : public testing::Test, public Harness, public Workshop {
 protected:
  Offline() { use_device("reference"); }

  Numbers run(MTL::Library* library, size_t count, const std::string& name = "k") const {
    return results(*this, pipeline(library, name), count);
  }

  /// What a kernel of `expressions` gives when compiled with `flags`.
  Numbers evaluate(const std::string& flags, const Words& expressions) const {
    write("a.metal", "#include <metal_stdlib>\n" + kernel(expressions));
    output("anymetal compile a.metal " + flags);
    return run(load(*this), expressions.size());
  }

  MTL::Library* from_bytes(const std::string& bytes) {
    dispatch_data_t data = dispatch_data_create(bytes.data(), bytes.size(), nullptr, DISPATCH_DATA_DESTRUCTOR_DEFAULT);
    MTL::Library* library = device()->newLibrary(data, &error_)->autorelease();
    dispatch_release(data);
    return library;
  }

  std::string refusal(const std::string& bytes) {
    EXPECT_EQ(from_bytes(bytes), nullptr);
    return text(error_);
  }

  NS::Error* error_ = nullptr;
};

class Linking : public DeviceTest, public Workshop {};

TEST_P(Linking, SourcesShareFunctionsAndConstantsAndKeepTheRest) {
  write("shared.h",
        "constant int step [[function_constant(0)]];\n"
        "extern constant int table[2];\n"
        "int far(int x); int farther(); int back();\n"
        "static int own() { return OWN; }\n"
        "inline int own_inline() { return OWN; }\n"
        "template <class T> T halved(T x);\n");
  write("a.metal", "#include \"shared.h\"\nconstant int derived = table[1] + 1;\nint back() { return own(); }\n" +
                       kernel({"far(1)", "derived", "own() + own_inline()", "halved(18)"}));
  write("b.metal",
        "#include \"shared.h\"\nconstant int table[2] = {0, 100 * step};\n"
        "int far(int x) { return x + step + own() + own_inline() + farther(); }\n"
        "template <class T> T halved(T x) { return x / 2; }\ntemplate int halved(int);\n");
  write("c.metal", "#include \"shared.h\"\nint farther() { return 1000 * back(); }\n");
  // Index 0 has another type here, which is no concern of the others.
  write("d.metal", "constant float step [[function_constant(0)]];\n" + kernel({"4 * step"}, "alone"));
  output("metal -c a.metal -DOWN=5; metal -c b.metal c.metal d.metal -DOWN=20; metallib *.air; rm *.metal *.h *.air");

  MTL::Library* library = load(*this);
  EXPECT_EQ(library->functionNames()->count(), 2);
  MTL::FunctionConstantValues* values = MTL::FunctionConstantValues::alloc()->init()->autorelease();
  const int whole = 3;
  values->setConstantValue(&whole, MTL::DataTypeInt, NS::UInteger{0});
  EXPECT_EQ(results(*this, pipeline(library, "k", values), 4), (Numbers{5044, 301, 10, 9}));
  const float fraction = 1.5;
  values->setConstantValue(&fraction, MTL::DataTypeFloat, NS::UInteger{0});
  EXPECT_EQ(results(*this, pipeline(library, "alone", values), 1), Numbers{6});
}

TEST_P(Linking, EachSourceHasItsOwnInputsAtProgramScope) {
  write("a.metal", "uint at [[thread_position_in_grid]];\nvoid put(int);\nkernel void k() { put(at + 5); }\n");
  write("b.metal",
        "ushort2 at [[thread_position_in_grid]];\nconstant bool on = true;\n"
        "device int* constant out [[buffer(0), function_constant(on)]];\nvoid put(int x) { out[at.x] = x; }\n");
  output("metal a.metal b.metal");
  EXPECT_EQ(results(*this, pipeline(load(*this), "k"), 1), Numbers{5});
}

TEST_P(Linking, TheSampleOfVersion1Runs) {
  MTL::Library* library = device()->newLibrary(NS::URL::fileURLWithPath(string(kSample)), nullptr)->autorelease();
  EXPECT_EQ(results(*this, pipeline(library, "sample"), 2), (Numbers{42, 310}));
}

ANYMETAL_ON_EVERY_DEVICE(Linking);

TEST_F(Offline, LinkingRefusesDuplicateAndMissingDefinitions) {
  write("a.metal",
        "int f(float) { return 1; }\nint missing(device int*, threadgroup int*);\n" + kernel({"missing(0, 0)"}));
  write("b.metal", "int f(float) { return 2; }\n" + kernel({"2"}));
  EXPECT_EQ(failure("anymetal compile a.metal b.metal"),
            "b.metal: error: duplicate symbol 'f(float)', first defined in a.metal\n"
            "b.metal: error: duplicate function 'k', first defined in a.metal\n"
            "a.metal: error: undefined symbol 'missing(int device*, int threadgroup*)'\n");
}

TEST_F(Offline, EntryPointsAreToldApartByTheirHostNames) {
  write("a.metal", "[[host_name(NAME)]] " + kernel({"VALUE"}) + "template <class T> " + kernel({"sizeof(T)"}, "t") +
                       "template [[host_name(\"both\")]] kernel void t<short>(device int*);\n");
  output(R"(metal -c a.metal '-DNAME="one"' -DVALUE=1 -o 1.air; metal '-DNAME="two"' -DVALUE=2 a.metal 1.air)");
  MTL::Library* library = load(*this);
  EXPECT_EQ(library->functionNames()->count(), 3);
  EXPECT_EQ(run(library, 1, "one"), Numbers{1});
  EXPECT_EQ(run(library, 1, "two"), Numbers{2});
  EXPECT_EQ(run(library, 1, "both"), Numbers{2});
}

// The layout that docs/libraries.md gives.
template <class Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}
std::string count(uint64_t number) { return bytes_of(number); }
std::string counted(const std::string& text) { return count(text.size()) + text; }

std::string library_file(const std::string& body, uint32_t version = 1) {
  const auto sum = static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
  return "\211ANYMTL\n" + bytes_of(version) + bytes_of(sum) + counted(body);
}

std::string body_from_another_build(const std::string& source, uint32_t header_place = 0) {
  return bytes_of(uint32_t{2}) + count(1) + counted("/gone/a.metal") + counted(source) +         //
         count(3) + counted("-DTEN=10") + counted("-Wall") + counted("-Werror") +                //
         count(1) + counted("constant int kSeven = 7;") +                                        //
         count(1) + counted("/gone/seven.h") + bytes_of(header_place) + counted("some build") +  //
         counted("IR that this build must not read");
}

TEST_F(Offline, AnotherBuildsLibraryIsCompiledFromItsSourcesWhateverTheWarnings) {
  const std::string source = "#include \"seven.h\"\n#warning new\n" + kernel({"TEN * kSeven"});
  EXPECT_EQ(run(from_bytes(library_file(body_from_another_build(source))), 1), Numbers{70});
  EXPECT_CONTAINS(refusal(library_file(body_from_another_build("nonsense"))),
                  "another build of anymetal, and this one cannot compile /gone/a.metal from it:\n/gone/a.metal:1:1");

  // Files that it does not hold are not looked for on this machine.
  const std::string local = folder_.write("local.h", "");
  EXPECT_CONTAINS(refusal(library_file(body_from_another_build("#include \"" + local + "\"\n"))), "file not found");
}

TEST_F(Offline, AFileThatCannotBeLoadedSaysWhy) {
  const std::string sample = read_file(kSample);
  EXPECT_CONTAINS(refusal(""), "is empty");
  EXPECT_CONTAINS(refusal("MTLB" + std::string(84, '\1')), "compiled by Apple's tools");
  EXPECT_EQ(error_->code(), MTL::LibraryErrorUnsupported);
  EXPECT_CONTAINS(refusal(kernel({"1"})), "is not compiled Metal code");
  EXPECT_CONTAINS(refusal(library_file("", 2)), "has version 2 of the format, and this anymetal reads up to version 1");
  EXPECT_CONTAINS(refusal(sample.substr(0, sample.size() - 5)), "truncated: its last 5 bytes are missing");
  EXPECT_CONTAINS(refusal(library_file(bytes_of(uint32_t{2}) + count(UINT64_MAX))), "is damaged");
  EXPECT_CONTAINS(refusal(library_file(body_from_another_build("", 1))), "is damaged");
  for (size_t at = 1; at < sample.size(); at += at < 32 ? 1 : 97) {
    EXPECT_CONTAINS(refusal(sample.substr(0, at)), "is truncated");
    std::string changed = sample;
    changed[at] ^= 1;
    EXPECT_EQ(from_bytes(changed), nullptr) << "at " << at;
  }
  EXPECT_NE(from_bytes(sample + '\0'), nullptr);

  write("a.metal", kernel({"1"}));
  EXPECT_CONTAINS(refusal(output("metal -c a.metal -o -")), "objects that are not linked");
  EXPECT_EQ(device()->newLibrary(MTLSTR("absent.metallib"), &error_), nullptr);
  EXPECT_EQ(error_->code(), MTL::LibraryErrorFileNotFound);
  EXPECT_EQ(device()->newDefaultLibrary(), nullptr);
  EXPECT_CONTAINS(take_log(), "/bin/default.metallib': No such file");
}

TEST_F(Offline, FlagsReachTheCompiler) {
  write("first/x.h", "#define X 1\n");
  write("second one/x.h", "#define X 2\n");
  EXPECT_EQ(evaluate("-isystem first -I 'second one' -include x.h -DA -D B=7 -DC -UC -DC=3 '-DF(x)=x+1' '-DS=\\' -DT=9",
                     {"X", "A", "B", "C", "F(4)", "T"}),
            (Numbers{2, 1, 7, 3, 5, 9}));

  const std::map<std::string, int> versions{{"-std=metal3.2 -mmacosx-version-min=13", 320},
                                            {"-mmacosx-version-min=14.4", 310},
                                            {"-target air64-apple-ios17.0", 310}};
  for (const auto& [flags, version] : versions) EXPECT_EQ(evaluate(flags, {"__METAL_VERSION__"}), Numbers{version});

  const auto fast_macros = [&](const std::string& flags) {
    return output("echo __FAST_MATH__ __METAL_MAYBE_FAST_MATH__ | metal -E -P - " + flags + " | tail -1");
  };
  EXPECT_EQ(fast_macros("-fno-fast-math -ffast-math -O3 -g -frecord-sources=flat"), "1 1\n");
  EXPECT_EQ(fast_macros("-fno-fast-math"), "__FAST_MATH__ 0\n");
  EXPECT_EQ(fast_macros("-fmetal-math-mode=safe -fmetal-math-fp32-functions=precise"), "__FAST_MATH__ 0\n");

  evaluate("-fmax-total-threads-per-threadgroup=64", {"0"});
  EXPECT_EQ(pipeline(load(*this), "k")->maxTotalThreadsPerThreadgroup(), 64);
}

TEST_F(Offline, ContractionCanBeTurnedOff) {
  // (1 + 2^-12)^2 is 1 + 2^-11 + 2^-24, whose last term only a fused operation keeps.
  write("a.metal", "kernel void k(device float* x) { x[0] = x[0] * x[0] - x[1]; }");
  EXPECT_EQ(output("metal a.metal -fno-fast-math -ffp-contract=off;"
                   "anymetal run default.metallib -d cpu -t 1 x=1.000244140625,1.00048828125"),
            "x = [0, 1.0004883]\n");
}

TEST_F(Offline, WarningsFollowTheirFlags) {
  write("a.metal", "kernel void k() { int idle; }");
  EXPECT_EQ(shell("metal -fsyntax-only a.metal -Wmetal-addr-spaces").err, "");
  EXPECT_CONTAINS(shell("metal -fsyntax-only a.metal -Wall").err, "a.metal:1:23: warning: unused variable");
  EXPECT_EQ(shell("metal -fsyntax-only a.metal -Wall -Wno-unused-variable").err, "");
  EXPECT_EQ(shell("metal -fsyntax-only a.metal -Wall -Werror -w").err, "");
  EXPECT_CONTAINS(failure("metal a.metal -Wall -Werror"), "error: unused variable");
  EXPECT_EQ(folder_.names(), Words{"a.metal"});
}

TEST_F(Offline, AThreadgroupInitializerGetsOneWarningThatIsNeverAnError) {
  write("a.metal",
        "kernel void k() { threadgroup int a[2] = {0}; }\n"
        "template <class T> kernel void t() { threadgroup T b = {}; }\n"
        "template kernel void t<int>(); template kernel void t<half>();");
  const auto result = shell("metal a.metal -Werror");
  EXPECT_EQ(result.status, 0);
  EXPECT_CONTAINS(result.err, "a.metal:1:42: warning: this initializer does not clear threadgroup memory");
  EXPECT_CONTAINS(result.err, "a.metal:2:56: warning: this initializer");
  EXPECT_EQ(result.err.find("a.metal:2:56"), result.err.rfind("a.metal:2:56"));
  EXPECT_EQ(shell("metal a.metal -w").err, "");
}

TEST_F(Offline, AWrongCommandLineNamesTheFault) {
  const std::map<std::string, std::string> faults{{"metal", "no input files"},
                                                  {"metal a.metal -fmetal-rtz-fp-conversion", "does not support it"},
                                                  {"metal a.metal -std=metal9.9", "names no version of Metal"},
                                                  {"metal a.metal -fmetal-math-mode=x", "safe, relaxed, fast"},
                                                  {"metal a.metal -I", "'-I' needs a value"},
                                                  {"metal a.metal -dynamiclib", "dynamic libraries"},
                                                  {"metal -c a.metal b.metal -o c.air", "a single source"},
                                                  {"xcrun --colour metal", "unknown option '--colour'"}};
  for (const auto& [script, fault] : faults) EXPECT_CONTAINS(failure(script, 2), fault);
  EXPECT_CONTAINS(failure("metal absent.metal"), "cannot read 'absent.metal'");
}

TEST_F(Offline, AFailureReplacesNothing) {
  write("good.metal", kernel({"1"}));
  write("bad.metal", "nonsense");
  for (const char* name : {"good.air", "good.d", "default.metallib"}) write(name, "old");
  const Words names = folder_.names();

  EXPECT_CONTAINS(failure("metal -MD -c good.metal bad.metal"), "bad.metal:1:1: error");
  EXPECT_CONTAINS(failure("metal -c bad.metal -o - | metallib -"), "'<stdin>' is empty");
  EXPECT_CONTAINS(failure("metal -c bad.metal -o - | anymetal compile -"), "'<stdin>' is empty");
  EXPECT_CONTAINS(failure("metal good.air"), "'good.air' is not compiled Metal code");
  EXPECT_CONTAINS(failure("metal good.metal -o ./good.metal"), "would replace a source");
  EXPECT_CONTAINS(failure("metal good.metal -o /dev/full"), "No space left");
  EXPECT_EQ(folder_.names(), names);
  EXPECT_EQ(read("good.air") + read("good.d") + read("default.metallib") + read("good.metal"),
            "oldoldold" + kernel({"1"}));
}

TEST_F(Offline, IncludesAreListedForScriptsAndForMake) {
  write("a.metal", "#include <simd/simd.h>\n#include \"in $/b#.h\"\n#include <c.h>\n" + kernel({"kC"}));
  write("in $/b#.h", "#include \"c.h\"\n");
  write("in $/c.h", "#pragma once\nconstant int kC = 4;  // Four.\n");
  const Outcome listing = shell("xcrun -sdk macosx metal -x metal -I'in $' -E -P -CC -C -H a.metal -w");
  EXPECT_EQ(listing.err, ". ./in $/b#.h\n.. ./in $/c.h\n");
  EXPECT_CONTAINS(listing.out, "// Four.");
  write("flat.metal", listing.out);
  output("metal flat.metal");
  EXPECT_EQ(run(load(*this), 1), Numbers{4});

  const std::string headers = " \\\n  a.metal \\\n  ./in\\ $$/b\\#.h \\\n  ./in\\ $$/c.h\n";
  EXPECT_EQ(output("metal -M a.metal -I'in $'"), "a.air:" + headers);
  output("metal -c a.metal -I'in $' -o 'a 1.air' -MMD -MP");
  EXPECT_EQ(read("a 1.d"), "a\\ 1.air:" + headers + "./in\\ $$/b\\#.h:\n./in\\ $$/c.h:\n");
  EXPECT_EQ(output("metal a.metal -I'in $' -MD -MF - -MT '$(all)' -MQ '$'"), "$(all) $$:" + headers);
}

TEST_F(Offline, ASourceMayIncludeItself) {
  write("a.metal", "#ifndef N\n#define N 8\n#include __FILE__\n#else\n" + kernel({"N"}) + "#endif\n");
  EXPECT_EQ(output("anymetal run a.metal -d reference -t 1"), "out = [8]\n");
}

TEST_F(Offline, TheStandInsServeBuildScripts) {
  EXPECT_EQ(output("xcrun -sdk macosx --show-sdk-version"), "26.0\n");
  EXPECT_CONTAINS(output("\"$(xcrun --find metal --sdk macosx)\" --version"), "metal version");
  EXPECT_EQ(output("echo __METAL_IOS__ | xcrun -sdk iphoneos metal -E -x metal -P - | tail -1"), "1\n");
  EXPECT_EQ(output("xcrun echo -n 'a b'"), "a b");
  EXPECT_CONTAINS(failure("xcrun metal-absent"), "unable to find utility 'metal-absent'");

  write("a.metal", "int f();\n" + kernel({"f()"}));
  write("b.metal", "int f() { return 1; }");
  output("xcrun metal -c a.metal b.metal; xcrun metal-ar -q x.metalar a.air b.air");
  write("b.metal", "int f() { return 2; }");
  output("metal -c b.metal; metal-ar rcs x.metalar b.air; cat x.metalar | xcrun -sdk macosx metallib - -o x.metallib");
  EXPECT_EQ(output("anymetal run x.metallib -d reference -t 1"), "out = [2]\n");
}

TEST_F(Offline, SourcesWorkAsEditorsSaveThem) {
  const std::string mark = "\xef\xbb\xbf";
  write("mes n\u00f6yaux/\u5934 1.h", mark + "#pragma once\r\n// caf\xe9\r\n#define SUM 1 + \\\r\n  2");
  write("mes n\u00f6yaux/a b.metal",
        mark + "#include \"\u5934 1.h\"\r\n/* \u03c0 */\r\n" + kernel({"SUM", "__LINE__"}));
  for (const char* script : {"anymetal run */a*.metal", "metal */a*.metal -o 'x y'; anymetal run 'x y'",
                             "metal -E -C */a*.metal | metal -; anymetal run default.metallib"}) {
    EXPECT_EQ(output(std::string(script) + " -d reference -t 1 -s out=2"), "out = [3, 3]\n");
  }
}

class Cache : public testing::Test, public Workshop {
 protected:
  Cache() { write("a.metal", kernel({"1"})); }

  /// What the kernel of a.metal prints on cpu, with a cache in this folder.
  std::string run(const std::string& words = "", const std::string& settings = "") const {
    const Outcome outcome =
        shell("XDG_CACHE_HOME=$PWD/100% " + settings + " anymetal run a.metal -d cpu -t 1 " + words);
    return outcome.status == 0 ? outcome.out : outcome.err;
  }

  /// Each entry with its inode, which changes when it is written again.
  std::map<fs::path, ino_t> entries() const {
    std::map<fs::path, ino_t> found;
    for (const fs::path& path : fs::directory_iterator(folder_.path("100%/anymetal"))) {
      struct stat status{};
      if (stat(path.c_str(), &status) == 0 && status.st_size > 0) found[path] = status.st_ino;
    }
    return found;
  }
};

TEST_F(Cache, AHitCompilesNothingAndRepeatsTheWarnings) {
  write("a.metal", "#warning mind\n" + kernel({"1"}));
  EXPECT_EQ(run(), "out = [1]\n");
  const auto first = entries();
  EXPECT_EQ(first.size(), 3) << "the source, the kernel and its machine code; the standard library is prebuilt";
  const std::string second = run("2>&1");
  EXPECT_CONTAINS(second, "a.metal:1:2: warning: mind");
  EXPECT_CONTAINS(second, "out = [1]\n");
  EXPECT_EQ(entries(), first);

  EXPECT_EQ(run("", "ANYMETAL_CPU_FEATURES=+soft-float,-soft-float"), "out = [1]\n");
  EXPECT_EQ(entries().size(), 4);
}

TEST_F(Cache, WhateverAffectsTheResultIsNoticed) {
  write("a.metal",
        "#include <x.h>\n#include \"y.h\"\nconstant int c [[function_constant(0)]];\n"
        "#if __has_include(\"z.h\")\n#define Z 1\n#else\n#define Z 0\n#endif\n"
        "kernel void k(device int* out) { *out = X + Y + Z + D + c; }");
  write("late/x.h", "#define X 1\n");
  write("y.h", "#define Y 10\n");
  const std::string folders = " -I early -I late";
  EXPECT_EQ(run("-DD=100 c=1000" + folders), "out = [1111]\n");
  EXPECT_EQ(run("-DD=200 c=1000" + folders), "out = [1211]\n");
  const std::string words = "-DD=200 c=2000" + folders;
  EXPECT_EQ(run(words), "out = [2211]\n");

  const fs::file_time_type time = fs::last_write_time(folder_.path("y.h"));
  fs::last_write_time(folder_.write("y.h", "#define Y 20\n"), time);
  EXPECT_EQ(run(words), "out = [2221]\n");
  write("early/x.h", "#define X 2\n");
  EXPECT_EQ(run(words), "out = [2222]\n");
  write("z.h", "");
  EXPECT_EQ(run(words), "out = [2223]\n");
  fs::remove(folder_.path("y.h"));
  EXPECT_CONTAINS(run(words), "'y.h' file not found");

  write("a.metal", "kernel void k(device int* out, uint n [[threads_per_threadgroup]]) { *out = n; }");
  for (const std::string size : {"32", "64"}) {
    EXPECT_EQ(output("XDG_CACHE_HOME=$PWD/100% anymetal run a.metal -d cpu -s out=1 -t 64 -g " + size),
              "out = [" + size + "]\n");
  }
}

TEST_F(Cache, ProcessesShareItAndDamageOnlyCostsTime) {
  std::array<std::future<std::string>, 3> runs;
  for (auto& started : runs) started = std::async(std::launch::async, [this] { return run("--math safe"); });
  for (auto& started : runs) EXPECT_EQ(started.get(), "out = [1]\n");
  ASSERT_EQ(entries().size(), 4) << "with the standard library for that mode";

  std::string previous = "short";
  for (int index = 0; const auto& [path, inode] : entries()) {
    const std::string whole = read_file(path);
    std::string changed = whole;
    changed[whole.size() / 2] ^= 1;
    const std::array damage{previous, whole.substr(0, whole.size() - 1), changed, previous};
    write(fs::relative(path, folder_.path("")), damage[index++]);
    previous = whole;
  }
  const auto damaged = entries();
  EXPECT_EQ(run("--math safe"), "out = [1]\n");
  for (const auto& [path, inode] : entries()) EXPECT_NE(damaged.at(path), inode);
}

TEST_F(Cache, ItCanBeOffUnwritableOrFull) {
  EXPECT_EQ(run("", "ANYMETAL_CACHE=off"), "out = [1]\n");
  EXPECT_EQ(folder_.names(), Words{"a.metal"});
  EXPECT_EQ(run("", "XDG_CACHE_HOME=$PWD/a.metal"), "out = [1]\n");
  EXPECT_CONTAINS(run("", "ANYMETAL_CACHE_MB=1G"), "ANYMETAL_CACHE_MB must be a whole number");

  const std::string old = folder_.write("100%/anymetal/llvmcache-old", "");
  fs::resize_file(old, 64 << 20);
  output("touch -d yesterday 100%/anymetal/llvmcache-old");
  EXPECT_EQ(run("", "ANYMETAL_CACHE_MB=64"), "out = [1]\n");
  EXPECT_FALSE(fs::exists(old));
  EXPECT_EQ(entries().size(), 3);
}

}  // namespace
}  // namespace anymetal::test
