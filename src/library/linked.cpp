#include "library/linked.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>

#include "ir/module.h"
#include "library/merge.h"

namespace anymetal::library {

void check_links(const std::vector<Object>& objects) {
  std::string faults;
  const auto report_duplicate = [&](const std::string& what, const Object& first, const Object& second) {
    faults += second.source.name + ": error: duplicate " + what + ", first defined in " + first.source.name + "\n";
  };

  llvm::StringMap<const Object*> unique;
  llvm::StringSet<> shared;
  llvm::StringMap<std::pair<const Object*, const ir::Function*>> entries;
  for (const Object& object : objects) {
    for (const std::string& symbol : object.compilation.symbols.unique) {
      const auto [first, is_new] = unique.try_emplace(symbol, &object);
      if (!is_new) report_duplicate("symbol '" + ir::readable_name(symbol) + "'", *first->second, object);
    }
    shared.insert_range(object.compilation.symbols.instances);
    shared.insert_range(object.compilation.symbols.entries);
    for (const ir::Function& function : object.compilation.library.functions) {
      const auto [first, is_new] = entries.try_emplace(function.name, &object, &function);
      if (is_new) continue;
      const auto [first_object, first_function] = first->second;
      const bool is_same_instance = first_function->symbol == function.symbol &&
                                    llvm::is_contained(object.compilation.symbols.instances, function.symbol);
      if (!is_same_instance) report_duplicate("function '" + function.name + "'", *first_object, object);
    }
  }
  for (const Object& object : objects) {
    for (const std::string& symbol : object.compilation.symbols.needed) {
      if (unique.contains(symbol) || shared.contains(symbol)) continue;
      faults += object.source.name + ": error: undefined symbol '" + ir::readable_name(symbol) + "'\n";
    }
  }
  if (!faults.empty()) throw frontend::CompileError(faults);
}

Linked::Linked(std::vector<Object> objects) {
  for (Object& object : objects) {
    parts_.push_back(std::move(object.compilation));
    sources_.push_back(std::make_shared<Source>(std::move(object.source)));
  }
  for (size_t part = 0; part < parts_.size(); ++part) {
    for (const ir::Function& function : parts_[part].library.functions) {
      if (functions_.try_emplace(function.name, part, &function).second) names_.emplace_back(function.name);
    }
  }
}

std::string Linked::warnings() const {
  std::string all;
  for (const frontend::Compilation& part : parts_) all += part.warnings;
  return all;
}

Linked::Entry Linked::find(std::string_view name) const {
  const auto found = functions_.find(name);
  if (found == functions_.end()) return {};
  Entry entry = completed(found->second.first);
  entry.function = found->second.second;
  return entry;
}

void Linked::add_with_needs(size_t part, std::vector<bool>& is_added, std::vector<size_t>& order) const {
  if (is_added[part]) return;
  is_added[part] = true;
  for (const std::string& symbol : parts_[part].symbols.needed) {
    if (const auto definer = definers_.find(symbol); definer != definers_.end()) {
      add_with_needs(definer->second, is_added, order);
    }
  }
  order.push_back(part);
}

// Most sources need no other, and a large library is used a few kernels at a time, so nothing is merged before then.
Linked::Entry Linked::completed(size_t part) const {
  if (parts_.size() == 1 || parts_[part].symbols.needed.empty())
    return {&parts_[part].library, nullptr, {sources_[part]}};
  const std::scoped_lock lock(mutex_);
  if (const auto known = merged_.find(part); known != merged_.end())
    return {&known->second.first, nullptr, known->second.second};
  if (definers_.empty()) {
    for (const auto list : {&frontend::Symbols::unique, &frontend::Symbols::instances, &frontend::Symbols::entries}) {
      for (size_t definer = 0; definer < parts_.size(); ++definer) {
        for (const std::string& symbol : parts_[definer].symbols.*list) definers_.try_emplace(symbol, definer);
      }
    }
  }
  std::vector<bool> is_added(parts_.size());
  std::vector<size_t> order;
  add_with_needs(part, is_added, order);
  std::vector<const ir::Library*> libraries;
  Sources sources;
  for (const size_t needed : order) {
    libraries.push_back(&parts_[needed].library);
    sources.push_back(sources_[needed]);
  }
  return {&merged_.try_emplace(part, merge(libraries), sources).first->second.first, nullptr, sources};
}

}  // namespace anymetal::library
