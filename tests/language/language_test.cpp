// Runs each .metal file under this folder, as README.md describes.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <set>
#include <sstream>

#include "language/script.h"
#include "support/device_test.h"

namespace anymetal::test {
namespace {

constexpr const char* kFolder = "tests/language";
constexpr size_t kMemoryWords = 4096;

/// As in check.h.
struct Record {
  uint32_t count;
  uint32_t is_float;
  std::array<int64_t, 4> components;
};

float as_float(int64_t component) { return std::bit_cast<float>(static_cast<uint32_t>(component)); }

bool float_matches(float actual, const std::string& word, double tolerance) {
  const float expected = std::strtof(word.c_str(), nullptr);
  if (std::isnan(expected)) return std::isnan(actual);
  if (word == "-0" && !std::signbit(actual)) return false;
  return actual == expected || std::abs(actual - expected) <= tolerance;
}

bool matches(const Record& record, const ExpectedValue& expected) {
  if (record.count != expected.components.size()) return false;
  for (size_t i = 0; i < record.count; ++i) {
    const std::string& word = expected.components[i];
    size_t parsed = 0;
    const bool same = record.is_float
                          ? float_matches(as_float(record.components.at(i)), word, expected.tolerance)
                          : std::stoull(word, &parsed, 0) == uint64_t(record.components.at(i)) && parsed == word.size();
    if (!same) return false;
  }
  return true;
}

std::string describe(const Record& record) {
  std::ostringstream text;
  text.precision(9);
  for (size_t i = 0; i < record.count; ++i) {
    if (record.is_float) {
      text << ' ' << as_float(record.components.at(i));
    } else {
      text << ' ' << record.components.at(i);
    }
  }
  return text.str();
}

/// The errors in a compiler's output, each under the first line of the source that it or its notes name.
std::multimap<int, std::string> errors_by_line(const std::string& output) {
  const std::string source = "program_source:";
  std::multimap<int, std::string> errors;
  std::string pending;
  std::istringstream stream(output);
  for (std::string line; std::getline(stream, line);) {
    if (line.find(": error: ") != std::string::npos) {
      if (!pending.empty()) errors.emplace(0, pending);
      pending = line;
    }
    if (!pending.empty() && line.starts_with(source)) {
      errors.emplace(std::stoi(line.substr(source.size())), std::exchange(pending, ""));
    }
  }
  if (!pending.empty()) errors.emplace(0, pending);
  return errors;
}

MTL::CompileOptions* options_of(const Script& script) {
  MTL::CompileOptions* options = MTL::CompileOptions::alloc()->init()->autorelease();
  if (script.safe_math) options->setFastMathEnabled(false);
  if (!script.version.empty()) {
    options->setLanguageVersion(MTL::LanguageVersion(std::stoi(script.version) << 16 | (script.version.back() - '0')));
  }
  return options;
}

MTL::FunctionConstantValues* constants_of(const KernelScript& kernel) {
  static const std::map<std::string, MTL::DataType> kTypes = {{"bool", MTL::DataTypeBool},
                                                              {"int", MTL::DataTypeInt},
                                                              {"uint", MTL::DataTypeUInt},
                                                              {"float", MTL::DataTypeFloat}};
  if (kernel.constants.empty()) return nullptr;
  MTL::FunctionConstantValues* values = MTL::FunctionConstantValues::alloc()->init()->autorelease();
  for (const Words& words : kernel.constants) {
    const MTL::DataType type = kTypes.at(words.at(1));
    const uint32_t bits = type == MTL::DataTypeFloat ? std::bit_cast<uint32_t>(std::stof(words.at(2)))
                                                     : static_cast<uint32_t>(std::stoll(words.at(2)));
    values->setConstantValue(&bits, type, NS::UInteger(std::stoul(words.at(0))));
  }
  return values;
}

MTL::SamplerState* make_sampler(MTL::Device* device, const Words& words) {
  static const std::map<std::string, MTL::SamplerAddressMode> kModes = {
      {"clamp_to_edge", MTL::SamplerAddressModeClampToEdge},
      {"mirror_clamp_to_edge", MTL::SamplerAddressModeMirrorClampToEdge},
      {"repeat", MTL::SamplerAddressModeRepeat},
      {"mirrored_repeat", MTL::SamplerAddressModeMirrorRepeat},
      {"clamp_to_zero", MTL::SamplerAddressModeClampToZero}};
  MTL::SamplerDescriptor* descriptor = MTL::SamplerDescriptor::alloc()->init()->autorelease();
  const auto filter = words.at(0) == "linear" ? MTL::SamplerMinMagFilterLinear : MTL::SamplerMinMagFilterNearest;
  descriptor->setMinFilter(filter);
  descriptor->setMagFilter(filter);
  descriptor->setSAddressMode(kModes.at(words.at(1)));
  descriptor->setTAddressMode(kModes.at(words.at(1)));
  return device->newSamplerState(descriptor)->autorelease();
}

struct Format {
  MTL::PixelFormat value;
  size_t bytes;
};

Format format_named(const std::string& name) {
#define FORMAT(name, bytes)                  \
  {                                          \
    #name, { MTL::PixelFormat##name, bytes } \
  }
  static const std::map<std::string, Format> kFormats = {
      FORMAT(A8Unorm, 1),      FORMAT(R8Unorm, 1),      FORMAT(R8Uint, 1),       FORMAT(RG8Snorm, 2),
      FORMAT(R16Float, 2),     FORMAT(Depth16Unorm, 2), FORMAT(RG16Unorm, 4),    FORMAT(RG16Sint, 4),
      FORMAT(R32Float, 4),     FORMAT(R32Uint, 4),      FORMAT(R32Sint, 4),      FORMAT(Depth32Float, 4),
      FORMAT(RGBA8Unorm, 4),   FORMAT(RGBA8Sint, 4),    FORMAT(BGRA8Unorm, 4),   FORMAT(RGBA8Unorm_sRGB, 4),
      FORMAT(RGB10A2Unorm, 4), FORMAT(RGB10A2Uint, 4),  FORMAT(RG11B10Float, 4), FORMAT(RGB9E5Float, 4),
      FORMAT(RG32Uint, 8),     FORMAT(RGBA16Float, 8),  FORMAT(RGBA16Snorm, 8),  FORMAT(RGBA32Float, 16)};
#undef FORMAT
  return kFormats.at(name);
}

size_t number_after(const Words& words, const std::string& word) {
  const auto found = std::ranges::find(words, word);
  return found == words.end() ? 1 : std::stoul(words.at(found - words.begin() + 1));
}

void fill_with_ramp(MTL::Texture* texture, size_t slices) {
  for (size_t level = 0; level < texture->mipmapLevelCount(); ++level) {
    const auto shrunk = [&](size_t size) { return std::max<size_t>(size >> level, 1); };
    const size_t width = shrunk(texture->width());
    const size_t height = shrunk(texture->height());
    const size_t depth = shrunk(texture->depth());
    for (size_t slice = 0; slice < slices; ++slice) {
      std::vector<float> pixels(width * height * depth);
      for (size_t i = 0; i < pixels.size(); ++i) {
        const size_t value = i % width + 10 * (i / width % height) + 100 * (slice + i / width / height) + 1000 * level;
        pixels[i] = static_cast<float>(value);
      }
      texture->replaceRegion(MTL::Region(0, 0, 0, width, height, depth), level, slice, pixels.data(),
                             width * sizeof(float), width * height * sizeof(float));
    }
  }
}

MTL::Texture* make_texture(MTL::Device* device, const Words& words) {
  static const std::map<std::string, MTL::TextureType> kKinds = {
      {"1d", MTL::TextureType1D},     {"1d_array", MTL::TextureType1DArray},
      {"2d", MTL::TextureType2D},     {"2d_array", MTL::TextureType2DArray},
      {"cube", MTL::TextureTypeCube}, {"cube_array", MTL::TextureTypeCubeArray},
      {"3d", MTL::TextureType3D},     {"buffer", MTL::TextureTypeTextureBuffer}};
  if (words.at(0) == "null") return nullptr;
  const Format format = format_named(words.at(1));
  std::istringstream sizes(words.at(2) + "x1x1");
  std::array<size_t, 3> size{};
  for (size_t& extent : size) (sizes >> extent).ignore();

  MTL::TextureDescriptor* descriptor = MTL::TextureDescriptor::alloc()->init()->autorelease();
  descriptor->setTextureType(kKinds.at(words.at(0)));
  descriptor->setPixelFormat(format.value);
  descriptor->setWidth(size[0]);
  descriptor->setHeight(size[1]);
  descriptor->setDepth(size[2]);
  descriptor->setArrayLength(number_after(words, "layers"));
  descriptor->setMipmapLevelCount(number_after(words, "levels"));
  descriptor->setUsage(MTL::TextureUsageShaderRead | MTL::TextureUsageShaderWrite);
  MTL::Texture* texture = device->newTexture(descriptor)->autorelease();

  if (words.back() == "ramp") fill_with_ramp(texture, texture->arrayLength() * (words[0].starts_with("cube") ? 6 : 1));
  if (auto word = std::ranges::find(words, "="); word != words.end()) {
    std::vector<uint32_t> contents;
    while (++word != words.end()) contents.push_back(std::stoul(*word, nullptr, 0));
    contents.resize(size[0] * size[1] * format.bytes);
    texture->replaceRegion(MTL::Region(0, 0, size[0], size[1]), 0, contents.data(), size[0] * format.bytes);
  }
  return texture;
}

class LanguageTest : public testing::Test, Harness {
 public:
  LanguageTest(std::string path, std::string device) : path_(std::move(path)), device_name_(std::move(device)) {}

  void TestBody() override {
    if (!use_device(device_name_)) {
      ASSERT_EQ(device_name_, "cuda");
      GTEST_SKIP() << "there is no GPU";
    }
    script_ = read_script(path_);
    if (!script_.errors.empty()) return expect_errors();
    MTL::Library* compiled = library(script_.source, options_of(script_));
    for (const KernelScript& kernel : script_.kernels) {
      if (kernel.pipeline_error.empty()) {
        check_records(run(compiled, kernel), kernel.threads);
      } else {
        expect_no_pipeline(compiled, kernel);
      }
    }
    if (HasFailure()) return;
    for (const ExpectedValue& value : script_.values) {
      if (!reached_.contains(value.line)) ADD_FAILURE_AT(path_.c_str(), value.line) << "no thread reached this line";
    }
  }

 private:
  void expect_errors() {
    NS::Error* error = nullptr;
    NS::TransferPtr(device()->newLibrary(string(script_.source), options_of(script_), &error));
    const std::multimap<int, std::string> errors = errors_by_line(text(error));
    for (const auto& [line, message] : errors) {
      if (!script_.errors.contains(line)) ADD_FAILURE_AT(path_.c_str(), line) << "unexpected: " << message;
    }
    for (const auto& [line, part] : script_.errors) {
      std::string found;
      for (auto [it, end] = errors.equal_range(line); it != end; ++it) found += it->second + '\n';
      if (found.find(part) == std::string::npos) {
        ADD_FAILURE_AT(path_.c_str(), line) << "expected an error with '" << part << "', but got:\n" << found;
      }
    }
  }

  void expect_no_pipeline(MTL::Library* compiled, const KernelScript& kernel) {
    try {
      pipeline(compiled, kernel.name, constants_of(kernel));
      ADD_FAILURE() << "'" << kernel.name << "' made a pipeline";
    } catch (const std::exception& error) {
      EXPECT_CONTAINS(error.what(), kernel.pipeline_error);
    }
  }

  std::vector<Record> run(MTL::Library* compiled, const KernelScript& kernel) {
    MTL::ComputePipelineState* state = pipeline(compiled, kernel.name, constants_of(kernel));
    MTL::Buffer* records = zeros<Record>((script_.lines + 1) * kernel.threads);
    const std::string error = compute([&](MTL::ComputeCommandEncoder* encoder) {
      encoder->setComputePipelineState(state);
      encoder->setBuffer(records, 0, 0);
      encoder->setBuffer(zeros<uint32_t>(kMemoryWords), 0, 1);
      for (size_t i = 0; i < kernel.textures.size(); ++i)
        encoder->setTexture(make_texture(device(), kernel.textures[i]), i);
      for (size_t i = 0; i < kernel.samplers.size(); ++i)
        encoder->setSamplerState(make_sampler(device(), kernel.samplers[i]), i);
      encoder->dispatchThreads(MTL::Size(kernel.threads, 1, 1), MTL::Size(kernel.group_size, 1, 1));
    });
    EXPECT_EQ(error, "") << "in '" << kernel.name << "'";
    return contents<Record>(records);
  }

  void check_records(const std::vector<Record>& records, size_t threads) {
    ASSERT_FALSE(records.empty()) << "the device made no buffer";
    for (const ExpectedValue& value : script_.values) {
      for (size_t thread = 0; thread < threads; ++thread) {
        const Record& record = records[value.line * threads + thread];
        if (record.count == 0) continue;
        reached_.insert(value.line);
        if (matches(record, value)) continue;
        ADD_FAILURE_AT(path_.c_str(), value.line) << "thread " << thread << " gave" << describe(record);
        break;
      }
    }
  }

  std::string path_;
  std::string device_name_;
  Script script_;
  std::set<int> reached_;
};

void add_test(const std::string& name, const std::string& path, const std::string& device) {
  testing::RegisterTest("Language", name.c_str(), nullptr, nullptr, path.c_str(), 1,
                        [=]() -> testing::Test* { return new LanguageTest(path, device); });
}

bool add_tests() {
  std::set<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(kFolder)) {
    if (entry.path().extension() == ".metal") files.insert(entry.path());
  }
  for (const std::filesystem::path& file : files) {
    std::string name = file.lexically_relative(kFolder).replace_extension();
    std::ranges::replace(name, '/', '_');
    const Script script = read_script(file);
    if (script.kernels.empty() || !script.errors.empty()) {
      add_test(name, file, "reference");
    } else {
      for (const std::string& device : script.devices)
        add_test(std::string(name).append("/").append(device), file, device);
    }
  }
  return true;
}

const bool kAdded = add_tests();

}  // namespace
}  // namespace anymetal::test
