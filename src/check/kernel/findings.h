#pragma once

#include <array>
#include <map>
#include <span>
#include <string>
#include <tuple>

#include "check/kernel/inventory.h"
#include "ir/kernel.h"

namespace anymetal::check {

/// A thread of a dispatch.
struct Actor {
  uint64_t group;   ///< Its threadgroup's place in the grid, with x counting fastest.
  uint32_t thread;  ///< Its index in that.

  uint32_t simdgroup() const { return thread / 32; }
  bool operator==(const Actor&) const = default;
};

/// Reports what the checks of one dispatch find. A finding is worded once, and its repeats are only counted.
class Findings {
 public:
  /// What makes two findings the same: a kind, a severity and up to two sites.
  using Key = std::tuple<Kind, Severity, uint32_t, uint32_t>;

  Findings(const ir::Kernel& kernel, std::span<const uint64_t> words) : kernel_(kernel), words_(words) {}
  Findings(const Findings&) = delete;
  /// Reports the repeats.
  ~Findings();

  /// `describe` fills in a finding that has its kind and severity already. It showed in `group`.
  template <class Describe>
  void add(const Key& key, uint64_t group, const Describe& describe) {
    const auto [known, is_new] = seen_.try_emplace(key, std::get<Kind>(key), std::get<Severity>(key));
    if (is_new) {
      describe(known->second);
      report_first(known->second, group);
    } else {
      ++known->second.count;
    }
  }

  bool has(const Key& key) const { return seen_.contains(key); }

  std::array<uint32_t, 3> position_of(uint64_t group) const;
  std::array<uint32_t, 3> size_of(uint64_t group) const;
  /// "(1,0,0)"
  std::string name_of(uint64_t group) const;
  /// "thread (3,1,0)", and its threadgroup unless that is `here`.
  std::string name_of(Actor actor, uint64_t here) const;

 private:
  void report_first(Finding& finding, uint64_t group) const;

  const ir::Kernel& kernel_;
  std::span<const uint64_t> words_;
  std::map<Key, Finding> seen_;
};

}  // namespace anymetal::check
