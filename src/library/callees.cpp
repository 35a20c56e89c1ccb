#include "library/callees.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/Linker/Linker.h>

#include "ir/cache.h"
#include "ir/compiler_thread.h"
#include "ir/error.h"
#include "ir/extract.h"
#include "ir/function_numbers.h"
#include "ir/intersection.h"
#include "ir/module.h"
#include "ir/recursion.h"
#include "ir/stage.h"

namespace anymetal::library {
namespace {

/// A function as its symbol describes it: "scale" and "(float)". With C linkage the symbol tells no parameters.
struct Signature {
  explicit Signature(const std::string& symbol) {
    const std::string text = ir::readable_name(symbol);
    const size_t open = std::min(text.find('('), text.size());
    name = text.substr(0, open);
    parameters = text.substr(open);
  }

  std::string name;
  std::string parameters;
};

std::string symbol_of(const Callee& callee) { return std::string(ir::kLinkedPrefix) + callee.name; }

llvm::Function& callable(llvm::Module& module, const ir::Function& function, std::vector<ir::Argument>& inputs) {
  switch (function.kind) {
    case ir::Function::Kind::Visible: return *module.getFunction(function.symbol);
    case ir::Function::Kind::Intersection: return ir::wrap_intersection_function(module, function);
    default: return ir::wrap_stage_function(module, function, inputs);
  }
}

/// A module that defines nothing for others but the callee, which so has its function constants to itself.
std::unique_ptr<llvm::Module> isolate(const Callee& callee, llvm::LLVMContext& context,
                                      std::vector<ir::Argument>& inputs) {
  using enum ir::Function::Kind;
  const ir::Function::Kind kind = callee.function.kind;
  if (callee.name == kStageName ? kind != Vertex && kind != Fragment : kind != Visible && kind != Intersection)
    throw Error("the linked function '" + callee.name + "' is not [[visible]] or [[intersection]]");
  std::unique_ptr<llvm::Module> module = ir::extract(callee.library, callee.function, callee.constants, context);
  for (const ir::FunctionConstant& constant : callee.library.constants) {
    llvm::GlobalVariable* variable = module->getNamedGlobal(constant.symbol);
    // A name that no other has, and that says what is missing if the kernel turns out to need it.
    if (variable && variable->isDeclaration()) variable->setName(callee.name + "::" + constant.name);
  }
  for (const ir::Argument& input : callee.library.inputs) {
    if (!module->getNamedGlobal(input.variable_symbol)) continue;
    throw Error("the linked function '" + callee.name + "' uses '" + input.name +
                "', an input at program scope, which anymetal does not support");
  }
  llvm::Function& function = callable(*module, callee.function, inputs);
  function.setLinkage(llvm::GlobalValue::ExternalLinkage);
  function.setName(symbol_of(callee));
  return module;
}

void bind(llvm::Function& declaration, const Callee& callee) {
  llvm::Function& definition = *declaration.getParent()->getFunction(symbol_of(callee));
  const Signature declared(declaration.getName().str());
  const Signature defined(callee.function.symbol);
  const bool are_both_known = !declared.parameters.empty() && !defined.parameters.empty();
  if (declaration.getFunctionType() != definition.getFunctionType() ||
      (are_both_known && declared.parameters != defined.parameters)) {
    throw Error("the linked function '" + callee.name + defined.parameters +
                "' has other parameters or another result than its declaration '" + callee.name + declared.parameters +
                "'");
  }
  declaration.replaceAllUsesWith(&definition);
  declaration.eraseFromParent();
}

ir::Library link(const ir::Library& caller, std::span<const Callee> callees, uint64_t call_depth) {
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> whole = ir::read_module(caller.bitcode, context);
  std::vector<ir::Argument> inputs = caller.inputs;
  llvm::StringMap<const Callee*> by_name;
  for (const Callee& callee : callees) {
    const auto [first, is_new] = by_name.try_emplace(callee.name, &callee);
    if (!is_new && &first->second->function == &callee.function && first->second->constants == callee.constants)
      continue;
    if (!is_new) throw Error("two linked functions have the name '" + callee.name + "'");
    if (llvm::Linker::linkModules(*whole, isolate(callee, context, inputs)))
      throw InternalError("the function '" + callee.name + "' does not link");
  }
  for (llvm::Function& function : llvm::make_early_inc_range(*whole)) {
    if (!function.isDeclaration()) continue;
    if (const Callee* callee = by_name.lookup(Signature(function.getName().str()).name)) bind(function, *callee);
  }
  if (call_depth > 1) ir::declare_call_depth(*whole, call_depth);
  ir::checkpoint(*whole, "callees");
  ir::Library result{.bitcode = ir::write_module(*whole), .constants = caller.constants, .inputs = std::move(inputs)};
  if (const Callee* stage = by_name.lookup(kStageName)) result.stage = stage->function.kind;
  result.digest = ir::digest({result.bitcode});
  return result;
}

}  // namespace

ir::Library link_callees(const ir::Library& caller, std::span<const Callee> callees, uint64_t call_depth) {
  std::string key = ir::encode(caller.digest, caller.constants, caller.inputs, call_depth);
  for (const Callee& callee : callees) {
    key += ir::encode(callee.name, callee.library.digest, callee.library.constants, callee.function, callee.constants);
  }
  return ir::cached({"callees", key},
                    [&] { return ir::on_compiler_thread([&] { return link(caller, callees, call_depth); }); });
}

}  // namespace anymetal::library
