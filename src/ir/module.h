// Reading, writing and inspecting modules.
#pragma once

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include <memory>
#include <string>

namespace anymetal::ir {

std::unique_ptr<llvm::Module> read_module(llvm::StringRef bitcode, llvm::LLVMContext& context);
std::string write_module(const llvm::Module& module);

/// The module's entry point.
llvm::Function& entry_of(llvm::Module& module);

/// What a symbol names, with address spaces as MSL spells them: "scale(float device*)".
std::string readable_name(llvm::StringRef symbol);

/// Whether ANYMETAL_DUMP_IR is set.
bool is_dumping();

/// If ANYMETAL_DUMP_IR names a folder, has `write` fill a numbered file there.
void dump(llvm::StringRef name, llvm::function_ref<void(llvm::raw_ostream&)> write);

/// Marks the end of a stage of compilation, and dumps the module. Throws InternalError if it is malformed.
void checkpoint(const llvm::Module& module, llvm::StringRef stage);

}  // namespace anymetal::ir
