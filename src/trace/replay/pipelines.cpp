#include "trace/replay/pipelines.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVectorExtras.h>

#include <filesystem>

#include "files/file.h"
#include "ir/stage.h"
#include "library/callees.h"
#include "runtime/refuse.h"
#include "trace/format/translate.h"

namespace anymetal::trace {
namespace {

using runtime::decline;
using SourcePointer = std::shared_ptr<const library::Source>;

/// Its kernel is the rasteriser's, under the name of the vertex or fragment function that follows.
/// What the rasteriser around a vertex or fragment function was written for.
auto interface_of(const library::Linked& linked, const format::Function& function) {
  const library::Linked::Entry entry = linked.find(function.name);
  if (!entry.function) decline("the capture's sources do not define '", function.name, "'");
  const ir::SettledStage stage = ir::settle_stage(*entry.library, *entry.function, function.constants);
  const auto shapes_of = [](const std::vector<ir::Port>& ports) {
    return llvm::map_to_vector<0>(ports, [](const ir::Port& port) {
      return std::tuple(port.name, port.role, port.index, port.source, port.interpolation, ir::words_in(port),
                        ir::scalar_in(port));
    });
  };
  return std::tuple(stage.function.kind, shapes_of(stage.function.inputs), shapes_of(stage.function.outputs),
                    stage.function.has_early_tests, stage.sees_lanes);
}

}  // namespace

Pipelines::Pipelines(const format::Capture& capture, runtime::Device& device) : capture_(capture), device_(device) {
  Parts sources;
  for (const format::Source& source : capture.sources)
    sources.push_back(std::make_shared<library::Source>(format::source_of(source)));
  for (const format::Pipeline& pipeline : capture.pipelines) {
    std::vector<Parts>& functions = parts_.emplace_back();
    for (const format::Function& function : pipeline.functions) {
      Parts& parts = functions.emplace_back();
      for (const format::Id source : function.sources) parts.push_back(sources[source]);
    }
  }
}

const library::Linked& Pipelines::link(const Parts& parts) {
  if (const auto known = linked_.find(parts); known != linked_.end()) return known->second;
  // Where two sources define one name the first counts, so the function's own leads.
  std::vector<library::Object> objects;
  objects.reserve(parts.size());
  for (const SourcePointer& part : llvm::reverse(parts)) objects.push_back({*part, library::compile_again(*part)});
  return linked_.try_emplace(parts, std::move(objects)).first->second;
}

std::set<std::string> Pipelines::edit_included(const std::string& name, const std::string& text) {
  std::set<std::string> kernels;
  std::map<SourcePointer, SourcePointer> edited;
  const auto edit_source = [&](const SourcePointer& source) -> SourcePointer {
    std::shared_ptr<library::Source> copy;
    for (const auto& [path, place] : source->files.paths) {
      if (std::filesystem::path(path).filename() != name || path == source->name) continue;
      if (!copy) copy = std::make_shared<library::Source>(*source);
      copy->files.texts[*place] = text;
    }
    return copy;
  };
  for (size_t pipeline = 0; pipeline < parts_.size(); ++pipeline) {
    for (Parts& parts : parts_[pipeline]) {
      for (SourcePointer& part : parts) {
        const auto [known, is_new] = edited.try_emplace(part);
        if (is_new) known->second = edit_source(part);
        if (!known->second) continue;
        part = known->second;
        kernels.insert(capture_.pipelines[pipeline].functions.front().name);
      }
    }
  }
  return kernels;
}

std::set<std::string> Pipelines::edit_main(const std::string& path, const std::string& text) {
  std::set<std::string> kernels;
  std::exception_ptr failure;
  // Null if the text does not compile with that source's flags and includes, and so is not meant for it.
  std::map<SourcePointer, SourcePointer> edited;
  const auto edit_source = [&](const library::Source& source) -> SourcePointer {
    // The includes are found from the old name.
    const auto copy = std::make_shared<library::Source>(
        library::Source{source.files.paths.empty() ? path : source.name, text, source.flags, source.files});
    try {
      link({copy});
      return copy;
    } catch (const frontend::CompileError&) {
      if (!failure) failure = std::current_exception();
      return nullptr;
    }
  };
  for (size_t pipeline = 0; pipeline < parts_.size(); ++pipeline) {
    const std::vector<format::Function>& functions = capture_.pipelines[pipeline].functions;
    for (size_t function = is_draw_stage(capture_.pipelines[pipeline]) ? 1 : 0; function < functions.size();
         ++function) {
      SourcePointer& part = parts_[pipeline][function].back();
      const auto [known, is_new] = edited.try_emplace(part);
      if (is_new) known->second = edit_source(*part);
      if (!known->second || !link({known->second}).find(functions[function].name).function) continue;
      part = known->second;
      kernels.insert(functions.front().name);
    }
  }
  if (kernels.empty() && failure) std::rethrow_exception(failure);
  return kernels;
}

std::set<std::string> Pipelines::edit(const std::string& path) {
  InputFile file(path);
  const std::string text = file.read_text(file.remaining());
  const std::vector<std::vector<Parts>> before = parts_;
  std::set<std::string> kernels = edit_included(std::filesystem::path(path).filename(), text);
  if (kernels.empty()) kernels = edit_main(path, text);
  if (kernels.empty())
    decline("'", path, "' defines none of the capture's kernels, and none of them includes a file of that name");
  for (const auto& [pipeline, then, now] : llvm::zip(capture_.pipelines, before, parts_)) {
    if (!is_draw_stage(pipeline) || then == now) continue;
    const format::Function& stage = pipeline.functions.back();
    if (interface_of(link(then.back()), stage) != interface_of(link(now.back()), stage)) {
      decline("'", path, "' changes the inputs, outputs, early tests or use of SIMD functions of '", stage.name,
              "', which the capture's draws depend on: capture the program again");
    }
  }
  return kernels;
}

const Pipelines::Made& Pipelines::get(format::Id pipeline) {
  if (const auto known = made_.find(pipeline); known != made_.end()) return known->second;
  const format::Pipeline& described = capture_.pipelines[pipeline];
  runtime::Recipe recipe{.label = described.label, .call_depth = described.call_depth};
  std::vector<library::Callee> all;
  for (const format::Function& function : described.functions) {
    const library::Linked::Entry entry = link(parts_[pipeline][all.size()]).find(function.name);
    if (!entry.function) decline("the capture's sources do not define '", function.name, "'");
    for (const ir::FunctionConstant& constant : entry.library->constants) {
      const auto value = function.constants.find(constant.index);
      if (value != function.constants.end() && value->second.size() != constant.type.size)
        decline("function constant '", constant.name, "' was given a value that is not a ", constant.type.name);
    }
    all.push_back({function.alias, *entry.library, *entry.function, function.constants});
    recipe.functions.push_back({function.name, function.alias, entry.sources, function.constants});
  }
  const library::Callee& kernel = all.front();
  std::optional<ir::Library> whole;
  if (all.size() > 1 || recipe.call_depth > 1)
    whole = library::link_callees(kernel.library, std::span(all).subspan(1), recipe.call_depth);
  const auto made = std::make_shared<runtime::Pipeline>(device_, whole ? *whole : kernel.library, kernel.function,
                                                        kernel.constants, 0, std::move(recipe));
  return made_[pipeline] = {made, habits_of(made->kernel())};
}

std::vector<View> Pipelines::views_of(const format::Command& command) {
  const format::Dispatch* dispatch = command.dispatch();
  return trace::views_of(capture_, command, dispatch ? &get(dispatch->pipeline).pipeline->kernel() : nullptr);
}

}  // namespace anymetal::trace
