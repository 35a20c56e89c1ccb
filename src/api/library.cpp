#include "api/library.h"

#include <algorithm>

#include "api/compilation.h"
#include "api/compile_options.h"
#include "api/function_constants.h"
#include "api/reflection.h"
#include "ir/stage.h"

namespace anymetal::api {

struct FunctionFields {
  Ref<NS::String> name;
  Ref<NS::String> specialised_name;
  Ref<MTL::FunctionConstantValues> values;
  MTL::FunctionOptions options = MTL::FunctionOptionNone;
};

template <>
struct Impl<MTL::FunctionDescriptor> : Descriptor<MTL::FunctionDescriptor, FunctionFields> {};

namespace {

library::Linked::Entry find_function(const library::Linked& linked, const std::string& name) {
  if (const library::Linked::Entry found = linked.find(name); found.function) return found;

  constexpr size_t kMostListed = 8;
  const size_t count = linked.function_names().size();
  std::string message = "the library has no function '" + name + "'; it has " + (count == 0 ? "none at all" : "");
  for (size_t index = 0; index < std::min(count, kMostListed); ++index) {
    message.append(index == 0 ? "" : ", ").append(linked.function_names()[index]);
  }
  if (count > kMostListed) message += " and " + std::to_string(count - kMostListed) + " more";
  throw CodedError(MTL::LibraryErrorFunctionNotFound, message);
}

MTL::FunctionType function_type_of(ir::Function::Kind kind) {
  using Kind = ir::Function::Kind;
  switch (kind) {
    case Kind::Vertex: return MTL::FunctionTypeVertex;
    case Kind::Fragment: return MTL::FunctionTypeFragment;
    case Kind::Visible: return MTL::FunctionTypeVisible;
    case Kind::Intersection: return MTL::FunctionTypeIntersection;
    case Kind::Mesh: return MTL::FunctionTypeMesh;
    case Kind::Object: return MTL::FunctionTypeObject;
    case Kind::Kernel: break;
  }
  return MTL::FunctionTypeKernel;
}

std::vector<library::Object> alone(library::Object object) {
  std::vector<library::Object> objects;
  objects.push_back(std::move(object));
  return objects;
}

}  // namespace

Impl<MTL::Library>::Impl(MTL::Device* device, const std::string& source, const frontend::Options& options)
    : Impl(device, alone(library::compile_cached(source, options))) {}

Impl<MTL::Library>::Impl(MTL::Device* device, std::vector<library::Object> objects)
    : DeviceChild(device), linked(std::move(objects)) {
  Objects names;
  for (const std::string_view name : linked.function_names()) names.emplace_back(make_string(std::string(name)));
  function_names = make_array(std::move(names));
}

Impl<MTL::Function>::Impl(MTL::Library* owner, const NS::String* name, const MTL::FunctionConstantValues* values)
    : DeviceChild(owner->device()),
      owner(retained(owner)),
      name(retained(name)),
      entry(find_function(unwrap(owner)->linked, text_of(name))),
      constants(resolve_constants(values, library())),
      constant_descriptions(describe_constants(library())),
      vertex_attributes(reflect_attributes(function)) {
  // Function constants may switch attributes off, and give their indices.
  if (values && vertex_attributes && function.unsupported.empty())
    vertex_attributes = reflect_attributes(ir::settle_stage(library(), function, constants).function);
}

}  // namespace anymetal::api

namespace MTL {

using namespace anymetal::api;

Library* Device::newLibrary(const NS::String* source, const CompileOptions* options, NS::Error** error) {
  return attempt(this, error, [&](auto&) {
    if (!source) refuse("the source is null");
    return make<Library>(this, text_of(source), frontend_options(options));
  });
}

void Device::newLibrary(const NS::String* source, const CompileOptions* options,
                        const NewLibraryCompletionHandlerFunction& handler) {
  const auto compile = [this, source = retained(source), options = NS::TransferPtr(options->copy())](
                           NS::Error** error) { return newLibrary(source.get(), options.get(), error); };
  make_in_background(this, compile, handler);
}

ANYMETAL_GETTER(Library, device, device)
ANYMETAL_PROPERTY(Library, label, setLabel, label)
ANYMETAL_GETTER(Library, functionNames, function_names)

Function* Library::newFunction(const NS::String* name) {
  // Programs probe for optional functions this way, so a miss is not logged.
  const auto pool = scoped_pool();
  NS::Error* ignored = nullptr;
  return newFunction(name, nullptr, &ignored);
}

Function* Library::newFunction(const NS::String* name, const FunctionConstantValues* constantValues,
                               NS::Error** error) {
  return attempt(this, error, [&](auto&) { return make<Function>(this, name, constantValues); });
}

Function* Library::newFunction(const FunctionDescriptor* descriptor, NS::Error** error) {
  Function* function = newFunction(descriptor->name(), descriptor->constantValues(), error);
  if (descriptor->specializedName()) set(function, &Impl<Function>::name, descriptor->specializedName());
  return function;
}

void Library::newFunction(const NS::String* name, const FunctionConstantValues* constantValues,
                          const FunctionCompletionHandlerFunction& handler) {
  const auto descriptor = make_ref<FunctionDescriptor>();
  descriptor->setName(name);
  descriptor->setConstantValues(constantValues);
  newFunction(descriptor.get(), handler);
}

void Library::newFunction(const FunctionDescriptor* descriptor, const FunctionCompletionHandlerFunction& handler) {
  const auto specialise = [this, descriptor = NS::TransferPtr(descriptor->copy())](NS::Error** error) {
    return newFunction(descriptor.get(), error);
  };
  make_in_background(this, specialise, handler);
}

ANYMETAL_ALLOC_INIT(FunctionDescriptor)
ANYMETAL_PROPERTY(FunctionDescriptor, name, setName, name)
ANYMETAL_PROPERTY(FunctionDescriptor, specializedName, setSpecializedName, specialised_name)
ANYMETAL_PROPERTY(FunctionDescriptor, options, setOptions, options)
ANYMETAL_GETTER(FunctionDescriptor, constantValues, values)

FunctionDescriptor* FunctionDescriptor::functionDescriptor() { return alloc()->autorelease(); }

void FunctionDescriptor::setConstantValues(const FunctionConstantValues* constantValues) {
  send(this, [&](auto& self) { self.values = NS::TransferPtr(constantValues->copy()); });
}

ANYMETAL_GETTER(Function, device, device)
ANYMETAL_PROPERTY(Function, label, setLabel, label)
ANYMETAL_GETTER(Function, name, name)

FunctionType Function::functionType() const {
  return send(this, [](auto& self) { return function_type_of(self.function.kind); });
}

ANYMETAL_GETTER(Function, functionConstantsDictionary, constant_descriptions)
ANYMETAL_GETTER(Function, vertexAttributes, vertex_attributes)

}  // namespace MTL
