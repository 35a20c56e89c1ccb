#include "ir/failed_calls.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Support/FormatVariadic.h>

#include "function_table_layout.h"
#include "ir/error.h"
#include "ir/function_numbers.h"
#include "ir/intrinsics.h"
#include "ir/module.h"
#include "ir/recursion.h"

namespace anymetal::ir {
namespace {

using namespace llvm;

/// The high half of a report counts in this list, from 1. An entry has the place, then the callee if the stack
/// overflows there, or the message and the help of a refusal.
constexpr StringLiteral kSites = "calls.sites";
/// The symbols of the functions that have numbers.
constexpr StringLiteral kSymbols = "calls.symbols";

uint32_t append(Module& module, StringRef list, ArrayRef<std::string> texts) {
  SmallVector<Metadata*> fields;
  for (const std::string& text : texts) fields.push_back(MDString::get(module.getContext(), text));
  NamedMDNode* entries = module.getOrInsertNamedMetadata(list);
  entries->addOperand(MDNode::get(module.getContext(), fields));
  return entries->getNumOperands();
}

StringRef text_at(const MDNode& entry, unsigned field) { return cast<MDString>(entry.getOperand(field))->getString(); }

std::string readable(StringRef symbol) {
  return symbol.consume_front(kLinkedPrefix) ? symbol.str() : readable_name(symbol);
}

std::string place_of(const CallInst& call) {
  const DILocation* at = call.getDebugLoc();
  if (!at || at->getFilename().starts_with(kLibraryFolder)) return "";
  return formatv(" (line {0}, in '{1}')", at->getLine(), at->getScope()->getSubprogram()->getName());
}

void add_report(IRBuilder<>& builder, ArrayRef<std::string> site, Value* detail) {
  Module& module = *builder.GetInsertBlock()->getModule();
  LLVMContext& context = module.getContext();
  FunctionCallee fail =
      module.getOrInsertFunction(kFailName, llvm::Type::getVoidTy(context), llvm::Type::getInt64Ty(context));
  auto* function = cast<llvm::Function>(fail.getCallee());
  function->setOnlyAccessesInaccessibleMemory();
  function->setDoesNotThrow();
  function->setWillReturn();
  function->addFnAttr(Attribute::Cold);
  builder.CreateCall(fail, builder.CreateOr(builder.CreateZExt(detail, builder.getInt64Ty()),
                                            uint64_t{append(module, kSites, site)} << 32));
}

/// The message and the help.
std::pair<std::string, std::string> words_for_callee(const Module& module, uint32_t callee) {
  const uint32_t index = callee >> layout::kSlotShift;
  const std::string slot = formatv("slot {0}{1}", index, index == layout::kHighestReportedSlot ? " or higher" : "");
  switch (callee - (index << layout::kSlotShift)) {
    case layout::kEmptySlot:
      return {"calls " + slot + " of a function table, which is empty",
              "fill it with setFunction(); functionHandle() gives null for a function that is not linked"};
    case layout::kPastTheEnd:
      return {"calls " + slot + " of a function table, which is past its end",
              "compare the index with size(), which is 0 for a null table"};
    default: break;
  }
  if (callee == 0) {
    return {"calls a null function pointer, such as an empty slot of a table gives",
            "fill the slot with setFunction(), or test the pointer first"};
  }
  if (const NamedMDNode* symbols = module.getNamedMetadata(kSymbols)) {
    for (const MDNode* entry : symbols->operands()) {
      if (static_cast<uint32_t>(function_number(text_at(*entry, 0))) != callee) continue;
      return {"calls '" + readable(text_at(*entry, 0)) + "' through a pointer with another signature",
              "give the table or pointer the function's own parameters and result"};
    }
  }
  return {"calls through a pointer that is not to any function of its pipeline",
          "link the function into this pipeline, and take its handle from there"};
}

}  // namespace

Value* fail_call(CallInst& call, FailedCall::Cause cause, Value* detail, Instruction* place) {
  Module& module = *call.getModule();
  SmallVector<std::string> site{place_of(call)};
  if (cause == FailedCall::Cause::StackOverflow) site.push_back(readable(call.getCalledFunction()->getName()));

  IRBuilder<> builder(place);
  builder.SetCurrentDebugLocation(call.getDebugLoc());
  add_report(builder, site, detail);
  if (call.hasStructRetAttr()) {
    builder.CreateMemSet(call.getArgOperand(0), builder.getInt8(0),
                         module.getDataLayout().getTypeStoreSize(call.getParamStructRetType(0)), call.getParamAlign(0));
  }
  return call.getType()->isVoidTy() ? nullptr : Constant::getNullValue(call.getType());
}

void resolve_refusals(Module& module) {
  llvm::Function* refuse = module.getFunction("__am_refuse");
  while (refuse && !refuse->use_empty()) {
    auto& call = *cast<CallInst>(refuse->user_back());
    SmallVector<std::string> site{place_of(call)};
    for (const Value* argument : call.args()) {
      StringRef text;
      if (!getConstantStringInfo(argument, text)) throw InternalError("a refusal's words are not literals");
      site.push_back(text.str());
    }
    IRBuilder<> builder(&call);
    add_report(builder, site, builder.getInt32(0));
    call.eraseFromParent();
  }
}

void remember_name(llvm::Function& function) { append(*function.getParent(), kSymbols, function.getName().str()); }

FailedCall describe_failed_call(const Kernel& kernel, uint64_t report) {
  LLVMContext context;
  const std::unique_ptr<Module> module = read_module(kernel.inlined_bitcode, context);
  const NamedMDNode* sites = module->getNamedMetadata(kSites);
  const uint64_t index = (report >> 32) - 1;
  if (!sites || index >= sites->getNumOperands()) throw InternalError("a kernel reported a call that it does not have");
  const MDNode& site = *sites->getOperand(index);
  const auto detail = static_cast<uint32_t>(report);

  FailedCall failed{.cause = FailedCall::Cause::InvalidCallee};
  if (site.getNumOperands() == 1) {
    std::tie(failed.message, failed.help) = words_for_callee(*module, detail);
  } else if (site.getNumOperands() == 2) {
    failed.cause = FailedCall::Cause::StackOverflow;
    failed.message =
        formatv("overflowed its stack by calling '{0}' more than {1} levels deep", text_at(site, 1), detail);
    failed.help = detail < kMaxCallDepth
                      ? "raise maxCallStackDepth in the pipeline's descriptor, or end the recursion sooner"
                      : "end the recursion sooner, as that is the limit";
  } else {
    failed.message = text_at(site, 1);
    failed.help = text_at(site, 2);
  }
  failed.place = text_at(site, 0);
  return failed;
}

}  // namespace anymetal::ir
