#include "ir/kernel.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "ir/accesses.h"
#include "ir/cache.h"
#include "ir/call_stack.h"
#include "ir/compiler_thread.h"
#include "ir/convergence.h"
#include "ir/debugging.h"
#include "ir/entry.h"
#include "ir/error.h"
#include "ir/extract.h"
#include "ir/failed_calls.h"
#include "ir/handles.h"
#include "ir/indirect_calls.h"
#include "ir/inlining.h"
#include "ir/intrinsics.h"
#include "ir/module.h"
#include "ir/passes.h"
#include "ir/recursion.h"
#include "ir/threadgroup_memory.h"
#include "log_layout.h"

namespace anymetal::ir {
namespace {

/// Clang's declarations say nothing of how the intrinsics behave.
void redeclare_intrinsics(llvm::Module& module) {
  for (llvm::Function& function : module) {
    const std::optional<Intrinsic> intrinsic = intrinsic_named(function.getName());
    if (!intrinsic) continue;
    declare(module, *intrinsic);
    for (llvm::User* user : function.users()) llvm::cast<llvm::CallInst>(user)->setAttributes({});
  }
}

void add_reached_inputs(const llvm::Module& module, const Library& library, Function& function) {
  for (const Argument& input : library.inputs) {
    if (module.getNamedGlobal(input.variable_symbol)) function.arguments.push_back(input);
  }
  if (const llvm::GlobalVariable* log = module.getNamedGlobal(kLogName); log && log->isDeclaration()) {
    function.arguments.push_back({.name = "os_log",
                                  .declaration = "os_log",
                                  .access = Access::ReadWrite,
                                  .index = layout::kLogBufferIndex,
                                  .variable_symbol = kLogName.str()});
  }
}

/// Whatever is still used once dead code has gone must be defined.
void require_definitions(llvm::Module& module, const Library& library) {
  for (llvm::GlobalObject& global : module.global_objects()) {
    global.removeDeadConstantUsers();
    const llvm::StringRef name = global.getName();
    if (!global.isDeclaration() || global.use_empty() || name.starts_with("llvm.") || intrinsic_named(name) ||
        name == kDynamicThreadgroupName || name == kFailName) {
      continue;
    }
    for (const FunctionConstant& constant : library.constants) {
      if (constant.symbol != name) continue;
      throw Error("the function constant '" + constant.name + "' (index " + std::to_string(constant.index) +
                  ") has no value");
    }
    const std::string what = "'" + readable_name(name) + "'";
    if (llvm::Regex("^_ZN(U[0-9]+CL[a-z]+)?K?5metal").match(name)) {
      throw Error("it calls " + what + ", which anymetal does not support in a kernel");
    }
    throw Error(llvm::isa<llvm::Function>(global)
                    ? "it calls " + what + ", which is not defined"
                    : "the constant " + what + " has no value, or is computed from a function constant that has none");
  }
}

/// A variable that `flat` has lost is used by dead code alone. It needs no value, and takes no threadgroup memory.
void settle_dead_variables(llvm::Module& source, const llvm::Module& flat) {
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(source.globals())) {
    if (flat.getNamedGlobal(variable.getName())) continue;
    if (variable.getAddressSpace() == kThreadgroupSpace) {
      variable.replaceAllUsesWith(llvm::Constant::getNullValue(variable.getType()));
      variable.eraseFromParent();
    } else if (variable.isDeclaration()) {
      variable.setInitializer(llvm::Constant::getNullValue(variable.getValueType()));
    }
  }
}

void find_uses(llvm::Function& entry, Kernel& kernel) {
  for (Binding& binding : kernel.bindings) {
    llvm::Argument& word = *entry.getArg(binding.word);
    const Argument& argument = kernel.function.arguments[binding.argument];
    const bool is_writable = argument.access != Access::Read;
    binding.used = !word.use_empty();
    binding.written = binding.used && is_writable;
    if (binding.kind != Argument::Kind::Buffer) continue;
    // Kernels do cast const away and then write.
    const Accesses accesses = find_accesses(word);
    const bool is_constant = argument.is_constant || handle_of(argument.type);
    binding.written = accesses.writes || (accesses.escapes && !is_constant);
  }
}

Kernel link(const Library& library, const Function& function, const ConstantValues& constants) {
  if (function.kind != Function::Kind::Kernel) throw Error("it is not a kernel function");
  if (!function.unsupported.empty()) throw Error("anymetal does not support " + function.unsupported);
  if (function.max_threads > kMaxThreadsPerThreadgroup) {
    throw Error("it asks for " + std::to_string(function.max_threads) + " threads in a threadgroup; the limit is " +
                std::to_string(kMaxThreadsPerThreadgroup));
  }

  Kernel kernel{.function = function, .stage = library.stage};
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> source = extract(library, function, constants, context);
  redeclare_intrinsics(*source);
  resolve_indirect_calls(*source);
  resolve_refusals(*source);
  add_reached_inputs(*source, library, kernel.function);
  add_entry_point(*source, kernel);
  run_passes(*source, "globaldce", nullptr);
  limit_recursion(*source);
  checkpoint(*source, "linked");

  const std::unique_ptr<llvm::Module> flat = llvm::CloneModule(*source);
  if (g_debugging) llvm::stripNonLineTableDebugInfo(*flat);
  unfold_collective_recursion(*flat);
  pin_convergence(*flat);
  inline_calls(entry_of(*flat), Inlining::Early);
  if (unfold_recursion(*flat)) inline_calls(entry_of(*flat), Inlining::Early);
  checkpoint(*flat, "inlined");
  require_definitions(*flat, library);
  find_uses(entry_of(*flat), kernel);

  kernel.threadgroup_bytes = static_threadgroup_bytes(*flat);
  if (kernel.threadgroup_bytes > kMaxThreadgroupBytes) {
    throw Error("its threadgroup memory size (" + std::to_string(kernel.threadgroup_bytes) +
                ") exceeds the maximum threadgroup memory allowed (" + std::to_string(kMaxThreadgroupBytes) + ")");
  }
  settle_dead_variables(*source, *flat);
  kernel.bitcode = write_module(*source);
  kernel.inlined_bitcode = write_module(*flat);
  return kernel;
}

}  // namespace

std::string Kernel::title() const {
  const char* noun = stage == Function::Kind::Vertex     ? "vertex function"
                     : stage == Function::Kind::Fragment ? "fragment function"
                                                         : "kernel";
  return noun + (" '" + function.name + "'");
}

Kernel link_kernel(const Library& library, const Function& function, const ConstantValues& constants) {
  try {
    return cached({"kernel", library.digest, encode(function, library.constants, library.inputs, constants)},
                  [&] { return on_compiler_thread([&] { return link(library, function, constants); }); });
  } catch (const InternalError&) {
    throw;
  } catch (const Error& error) {
    throw Error("cannot make a pipeline of '" + function.name + "': " + error.what());
  }
}

}  // namespace anymetal::ir
