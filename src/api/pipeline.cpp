#include "api/pipeline.h"

#include <Metal/MTLLinkedFunctions.hpp>

#include "api/compilation.h"
#include "api/function_table.h"
#include "api/library.h"
#include "api/reflection.h"
#include "library/callees.h"

namespace anymetal::api {

struct PipelineFields {
  Ref<NS::String> label;
  Ref<MTL::Function> function;
  Ref<MTL::LinkedFunctions> linked;
  NS::UInteger max_threads = 0;
  NS::UInteger call_depth = 1;
  bool supports_adding = false;
  bool whole_simdgroups = false;
  bool supports_indirect_commands = false;
};

template <>
struct Impl<MTL::ComputePipelineDescriptor> : Descriptor<MTL::ComputePipelineDescriptor, PipelineFields> {};

struct LinkedFields {
  Ref<NS::Array> functions;
  Ref<NS::Array> binary_functions;
  Ref<NS::Array> private_functions;
  Ref<NS::Dictionary> groups;
};

template <>
struct Impl<MTL::LinkedFunctions> : Descriptor<MTL::LinkedFunctions, LinkedFields> {};

namespace {

std::vector<library::Callee> callees_of(const MTL::LinkedFunctions* linked, const runtime::Device& target,
                                        runtime::Recipe& recipe) {
  std::vector<library::Callee> callees;
  for (const NS::Array* list : {linked->functions(), linked->binaryFunctions(), linked->privateFunctions()}) {
    for (size_t index = 0; index < list->count(); ++index) {
      const auto* function = dynamic_cast<const Impl<MTL::Function>*>(unwrap(list->object(index)));
      if (!function) refuse("a list of linked functions holds something that is not a function");
      const std::string& name = text_of(function->name.get());
      target.check_owns(unwrap(function->device)->device, "function '" + name + "'");
      callees.push_back({name, function->library(), function->function, function->constants});
      recipe.functions.push_back(function->recipe());
    }
  }
  return callees;
}

}  // namespace

Impl<MTL::ComputePipelineState>::Impl(MTL::Device* device, const MTL::ComputePipelineDescriptor* descriptor)
    : DeviceChild(device) {
  const PipelineFields& fields = required(descriptor, "the descriptor");
  if (!fields.function) refuse("the function is null; newFunction() returns null for a name that the library lacks");
  const auto& function = *unwrap(fields.function.get());
  runtime::Device& target = unwrap(device)->device;
  target.check_owns(unwrap(function.device)->device, "function '" + function.function.name + "'");

  supports_indirect_commands = fields.supports_indirect_commands;
  runtime::Recipe recipe{text_of(fields.label.get()), {function.recipe()}, fields.call_depth};
  std::optional<ir::Library> whole;
  if (const auto callees = callees_of(fields.linked.get(), target, recipe); !callees.empty() || fields.call_depth > 1)
    whole = library::link_callees(function.library(), callees, fields.call_depth);
  pipeline = std::make_shared<runtime::Pipeline>(target, whole ? *whole : function.library(), function.function,
                                                 function.constants, fields.max_threads, std::move(recipe));
  for (const NS::Array* list : {fields.linked->functions(), fields.linked->binaryFunctions()}) {
    for (size_t index = 0; index < list->count(); ++index) {
      const auto* linked = list->object<MTL::Function>(index);
      handles[text_of(linked->name())] = make_ref<MTL::FunctionHandle>(linked);
      for (const ir::Port& port : unwrap(linked)->function.inputs) {
        if (port.role == "payload") payload_bytes = std::max(payload_bytes, port.type.size);
      }
    }
  }
  if (fields.supports_adding) this->descriptor = NS::TransferPtr(descriptor->copy());
  label = fields.label;
  if (runtime::observation)
    notify(&Observer::labelled, static_cast<Root*>(this), label ? text_of(label.get()) : function.function.name);
}

namespace {

Ref<MTL::ComputePipelineDescriptor> descriptor_for(const MTL::Function* function) {
  auto descriptor = make_ref<MTL::ComputePipelineDescriptor>();
  descriptor->setComputeFunction(function);
  return descriptor;
}

Ref<MTL::ComputePipelineDescriptor> with_functions(const MTL::ComputePipelineDescriptor* original,
                                                   const NS::Array* added) {
  const MTL::LinkedFunctions* earlier = original->linkedFunctions();
  Objects all;
  for (const NS::Array* list : std::array<const NS::Array*, 2>{earlier->binaryFunctions(), added}) {
    for (size_t index = 0; index < list->count(); ++index) all.push_back(retained(list->object(index)));
  }
  const auto linked = earlier ? NS::TransferPtr(earlier->copy()) : make_ref<MTL::LinkedFunctions>();
  linked->setBinaryFunctions(make_array(std::move(all)).get());
  auto descriptor = NS::TransferPtr(original->copy());
  descriptor->setLinkedFunctions(linked.get());
  return descriptor;
}

}  // namespace
}  // namespace anymetal::api

namespace MTL {

using namespace anymetal::api;

ANYMETAL_ALLOC_INIT(LinkedFunctions)
ANYMETAL_PROPERTY(LinkedFunctions, functions, setFunctions, functions)
ANYMETAL_PROPERTY(LinkedFunctions, binaryFunctions, setBinaryFunctions, binary_functions)
ANYMETAL_PROPERTY(LinkedFunctions, groups, setGroups, groups)
ANYMETAL_PROPERTY(LinkedFunctions, privateFunctions, setPrivateFunctions, private_functions)

LinkedFunctions* LinkedFunctions::linkedFunctions() { return alloc()->autorelease(); }

ANYMETAL_ALLOC_INIT(ComputePipelineDescriptor)
ANYMETAL_PROPERTY(ComputePipelineDescriptor, label, setLabel, label)
ANYMETAL_PROPERTY(ComputePipelineDescriptor, computeFunction, setComputeFunction, function)
ANYMETAL_PROPERTY(ComputePipelineDescriptor, maxTotalThreadsPerThreadgroup, setMaxTotalThreadsPerThreadgroup,
                  max_threads)
ANYMETAL_PROPERTY(ComputePipelineDescriptor, threadGroupSizeIsMultipleOfThreadExecutionWidth,
                  setThreadGroupSizeIsMultipleOfThreadExecutionWidth, whole_simdgroups)
ANYMETAL_PROPERTY(ComputePipelineDescriptor, supportIndirectCommandBuffers, setSupportIndirectCommandBuffers,
                  supports_indirect_commands)
ANYMETAL_PROPERTY(ComputePipelineDescriptor, maxCallStackDepth, setMaxCallStackDepth, call_depth)
ANYMETAL_PROPERTY(ComputePipelineDescriptor, supportAddingBinaryFunctions, setSupportAddingBinaryFunctions,
                  supports_adding)

ANYMETAL_GETTER(ComputePipelineDescriptor, linkedFunctions, linked)

void ComputePipelineDescriptor::setLinkedFunctions(const LinkedFunctions* linkedFunctions) {
  send(this, [&](PipelineFields& fields) { fields.linked = NS::TransferPtr(linkedFunctions->copy()); });
}

void ComputePipelineDescriptor::reset() {
  send(this, [](PipelineFields& fields) { fields = {}; });
}

ComputePipelineState* Device::newComputePipelineState(const Function* function, NS::Error** error) {
  return newComputePipelineState(function, PipelineOptionNone, nullptr, error);
}

ComputePipelineState* Device::newComputePipelineState(const Function* function, PipelineOption options,
                                                      const AutoreleasedComputePipelineReflection* reflection,
                                                      NS::Error** error) {
  return newComputePipelineState(descriptor_for(function).get(), options, reflection, error);
}

ComputePipelineState* Device::newComputePipelineState(const ComputePipelineDescriptor* descriptor,
                                                      PipelineOption /*options*/,
                                                      const AutoreleasedComputePipelineReflection* reflection,
                                                      NS::Error** error) {
  ComputePipelineState* state =
      attempt(this, error, [&](auto&) { return make<ComputePipelineState>(this, descriptor); });
  // metal-cpp declares this output const.
  if (reflection) *const_cast<ComputePipelineReflection**>(reflection) = state->reflection()->retain()->autorelease();
  return state;
}

void Device::newComputePipelineState(const Function* function,
                                     const NewComputePipelineStateCompletionHandlerFunction& handler) {
  const auto build = [this, function = retained(function)](NS::Error** error) {
    return newComputePipelineState(function.get(), error);
  };
  make_in_background(this, build, handler);
}

void Device::newComputePipelineState(const Function* function, PipelineOption options,
                                     const NewComputePipelineStateWithReflectionCompletionHandlerFunction& handler) {
  newComputePipelineState(descriptor_for(function).get(), options, handler);
}

void Device::newComputePipelineState(const ComputePipelineDescriptor* descriptor, PipelineOption options,
                                     const NewComputePipelineStateWithReflectionCompletionHandlerFunction& handler) {
  const auto build = [this, options, descriptor = NS::TransferPtr(descriptor->copy())](NS::Error** error) {
    return newComputePipelineState(descriptor.get(), options, nullptr, error);
  };
  NewComputePipelineStateCompletionHandlerFunction with_reflection;
  if (handler) {
    with_reflection = [handler](ComputePipelineState* state, NS::Error* error) {
      handler(state, state->reflection(), error);
    };
  }
  make_in_background(this, build, with_reflection);
}

ANYMETAL_GETTER(ComputePipelineState, device, device)
ANYMETAL_GETTER(ComputePipelineState, label, label)
ANYMETAL_GETTER(ComputePipelineState, supportIndirectCommandBuffers, supports_indirect_commands)

NS::UInteger ComputePipelineState::maxTotalThreadsPerThreadgroup() const {
  return send(this, [](auto& self) { return self.pipeline->max_threads(); });
}

NS::UInteger ComputePipelineState::threadExecutionWidth() const {
  return send(this, [](auto&) { return anymetal::ir::kSimdWidth; });
}

NS::UInteger ComputePipelineState::staticThreadgroupMemoryLength() const {
  return send(this, [](auto& self) { return self.pipeline->kernel().threadgroup_bytes; });
}

FunctionHandle* ComputePipelineState::functionHandle(const Function* function) {
  return send(this, [&](auto& self) {
    const auto found = self.handles.find(text_of(required(function, "the function").name.get()));
    return found == self.handles.end() ? nullptr : found->second.get();
  });
}

ComputePipelineState* ComputePipelineState::newComputePipelineState(const NS::Array* functions, NS::Error** error) {
  return attempt(this, error, [&](auto& self) {
    if (!self.descriptor) refuse("the pipeline's descriptor did not set supportAddingBinaryFunctions");
    return make<ComputePipelineState>(self.device, with_functions(self.descriptor.get(), functions).get());
  });
}

ComputePipelineReflection* ComputePipelineState::reflection() const {
  return send(this, [](auto& self) {
    std::call_once(self.reflected, [&] { self.reflection = reflect(self.pipeline->kernel()); });
    return self.reflection.get();
  });
}

}  // namespace MTL
