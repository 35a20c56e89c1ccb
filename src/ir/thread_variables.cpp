#include "ir/thread_variables.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

#include "ir/error.h"
#include "ir/module.h"
#include "ir/parameters.h"

namespace anymetal::ir {
namespace {

using namespace llvm;

/// The functions that mention one of `variables`, and all their callers.
SetVector<Function*> functions_reaching(ArrayRef<GlobalVariable*> variables) {
  SetVector<Function*> functions;
  for (GlobalVariable* variable : variables) {
    convertUsersOfConstantsToInstructions(variable);
    for (User* user : variable->users()) {
      if (!isa<Instruction>(user)) {
        throw Error("a constant holds the address of the input '" + readable_name(variable->getName()) + "'");
      }
      functions.insert(cast<Instruction>(user)->getFunction());
    }
  }
  for (size_t next = 0; next < functions.size(); ++next) {
    for (User* call : functions[next]->users()) functions.insert(cast<CallInst>(call)->getFunction());
  }
  return functions;
}

}  // namespace

void give_each_thread_its_own(ArrayRef<GlobalVariable*> variables, Function& entry) {
  if (variables.empty()) return;
  SetVector<Function*> functions = functions_reaching(variables);
  functions.remove(&entry);

  const auto types = map_to_vector(variables, [](const GlobalVariable* variable) { return variable->getValueType(); });
  StructType* layout = StructType::get(entry.getContext(), types);
  IRBuilder<> builder(&entry.getEntryBlock().front());
  Value* storage = builder.CreateAlloca(layout);
  const auto storage_at = [&](Instruction* place) {
    builder.SetInsertPoint(place);
    Function* function = place->getFunction();
    return function == &entry ? storage : function->getArg(function->arg_size() - 1);
  };

  const auto wider =
      map_to_vector(functions, [&](Function* function) { return &add_parameter(*function, builder.getPtrTy()); });
  for (auto [old, fresh] : zip(functions, wider)) {
    for (User* user : make_early_inc_range(old->users())) {
      auto* call = cast<CallInst>(user);
      add_argument(*call, *fresh, storage_at(call));
    }
    old->eraseFromParent();
  }

  for (auto [index, variable] : enumerate(variables)) {
    for (Use& use : make_early_inc_range(variable->uses())) {
      auto* place = cast<Instruction>(use.getUser());
      if (auto* merge = dyn_cast<PHINode>(place)) place = merge->getIncomingBlock(use)->getTerminator();
      use.set(builder.CreateStructGEP(layout, storage_at(place), index));
    }
    variable->eraseFromParent();
  }
}

}  // namespace anymetal::ir
