#include "ir/module.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/raw_ostream.h>

#include <atomic>
#include <cstdlib>

#include "ir/error.h"
#include "ir/intrinsics.h"

namespace anymetal::ir {

std::unique_ptr<llvm::Module> read_module(llvm::StringRef bitcode, llvm::LLVMContext& context) {
  auto module = llvm::parseBitcodeFile(llvm::MemoryBufferRef(bitcode, "kernel"), context);
  if (!module) throw InternalError(llvm::toString(module.takeError()));
  return std::move(*module);
}

std::string write_module(const llvm::Module& module) {
  std::string bitcode;
  llvm::raw_string_ostream out(bitcode);
  llvm::WriteBitcodeToFile(module, out);
  return bitcode;
}

llvm::Function& entry_of(llvm::Module& module) { return *module.getFunction(kEntryName); }

std::string readable_name(llvm::StringRef symbol) {
  static constexpr std::pair<const char*, const char*> kSpaces[] = {
      {" CLglobal", " device"},       {" CLdevice", " coherent(device) device"},
      {" CLconstant", " constant"},   {" CLlocal", " threadgroup"},
      {" CLprivate", " object_data"}, {" CLgeneric", ""}};
  // The demangler does not know a member function's address space.
  std::string name = llvm::demangle(llvm::Regex("^_ZNU[0-9]+CL[a-z]+").sub("_ZN", symbol));
  for (const auto& [clang_word, word] : kSpaces) name = llvm::join(llvm::split(name, clang_word), word);
  return name;
}

bool is_dumping() { return std::getenv("ANYMETAL_DUMP_IR") != nullptr; }

void dump(llvm::StringRef name, llvm::function_ref<void(llvm::raw_ostream&)> write) {
  const char* folder = std::getenv("ANYMETAL_DUMP_IR");
  if (!folder) return;
  static std::atomic<int> count;
  const std::string path = llvm::formatv("{0}/{1,0+3}-{2}", folder, count++, name);
  // If this fails, opening the file does too.
  std::error_code failure = llvm::sys::fs::create_directories(folder);
  llvm::raw_fd_ostream file(path, failure);
  if (failure) throw Error("ANYMETAL_DUMP_IR: cannot write " + path + ": " + failure.message());
  write(file);
}

void checkpoint(const llvm::Module& module, llvm::StringRef stage) {
  dump(stage.str() + ".ll", [&](llvm::raw_ostream& file) { module.print(file, nullptr); });
  std::string faults;
  llvm::raw_string_ostream out(faults);
  if (llvm::verifyModule(module, &out)) throw InternalError("malformed IR after '" + stage.str() + "': " + faults);
}

}  // namespace anymetal::ir
