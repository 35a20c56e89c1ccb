#include "check/kernel/monitor.h"

#include <algorithm>
#include <cstring>

#include "check/kernel/arithmetic.h"
#include "check/kernel/calls.h"
#include "devices/device.h"

namespace anymetal::check {
namespace {

using devices::reference::Simdgroup;
using devices::reference::Threadgroup;

/// Stray accesses go to the spare memory that follows a threadgroup's and its masks.
constexpr size_t kDumpOffset = 2 * hooks::kThreadgroupMaskOffset;
static_assert(kDumpOffset + hooks::kMaxPrivateMaskOffset + 4096 < Threadgroup::kMarginBytes);

thread_local Monitor* current = nullptr;

}  // namespace

Monitor::Monitor(const CheckedCode& code, const devices::Dispatch& dispatch, std::span<const uint64_t> words)
    : code_(code),
      kernel_(dispatch.program->kernel()),
      words_(words),
      launch_(code.launch),
      objects_(code.inventory, dispatch, words),
      findings_(kernel_, words),
      races_(code.inventory, ordering_, findings_),
      progress_(code.inventory, findings_),
      has_signalled_(code.inventory.sites.size()) {
  launch_.threadgroup_bytes = kernel_.threadgroup_bytes + dispatch.dynamic_threadgroup_bytes;
  for (const Object& object : objects_.all()) {
    const Variable& variable = *object.variable;
    if (variable.kind == Variable::Kind::Threadgroup) placements_.push_back({&object, variable.offset});
    if (variable.kind == Variable::Kind::ThreadgroupArgument)
      placements_.push_back({&object, kernel_.threadgroup_bytes + words[kernel_.bindings[variable.binding].word]});
  }
}

void Monitor::start(MonitoredGroup& group, uint64_t index) {
  group.index = index;
  group.threads.start(launch_, words_.data(), findings_.position_of(index));
  group.races.start(index);
  group.values.start(group.threads.memory(), launch_.threadgroup_bytes, placements_);
  const size_t threads = group.threads.simdgroups().size() * ir::kSimdWidth;
  std::fill_n(group.whereabouts.begin(), threads, Whereabouts());
  std::fill_n(group.spins.begin(), threads, Progress::Spin());
  group.spinning = 0;
}

Monitor::Stop Monitor::run(MonitoredGroup& group, bool stops_at_signals, bool may_break_step) {
  current = this;
  group_ = &group;
  may_stop_ = stops_at_signals;
  is_new_signal_ = false;
  while (true) {
    if (group.threads.all_wait()) {
      const auto& thread = check_barrier(group.threads, group.index, group.whereabouts, code_.inventory, findings_);
      ordering_.barrier(group.races.order, thread.request.operands[0], group.whereabouts[thread.index].collective);
    }
    Simdgroup* simdgroup = group.threads.next();
    if (!simdgroup) return Stop::Finished;
    const uint32_t bit = 1U << simdgroup->index;
    if (std::exchange(group.spinning_since, changes_) != changes_) group.spinning = 0;
    is_out_of_turn_ = may_break_step && (group.spinning & bit) && Threadgroup::pass_over_earliest(*simdgroup);
    is_spinning_ = false;
    prepare_step(*simdgroup);
    if (!group.threads.step(*simdgroup)) return Stop::Cancelled;

    if (is_out_of_turn_) group.spinning &= ~bit;
    if (is_new_signal_) return Stop::Signalled;
    if (!is_spinning_) continue;
    group.spinning |= bit;
    const auto spins = [&](const Simdgroup* other) { return group.spinning >> other->index & 1; };
    if (group.spinning_since == changes_ && std::ranges::all_of(group.threads.runnable(), spins)) return Stop::Stuck;
  }
}

void Monitor::prepare_step(Simdgroup& simdgroup) {
  has_fenced_ = false;
  ordering_.tick();
  const devices::reference::Request& request = simdgroup.earliest[0]->request;
  if (request.intrinsic == ir::Intrinsic::SimdgroupBarrier) {
    if (request.operands[0] != 0)
      ordering_.simdgroup_barrier(group_->races.order, simdgroup.index, request.operands[0]);
  } else if (request.intrinsic == ir::Intrinsic::ThreadgroupBarrier) {
    for (const auto* thread : simdgroup.earliest) group_->whereabouts[thread->index] = {};
  } else {
    group_->values.exchange(simdgroup);
  }
}

uint64_t Monitor::contain(uint32_t site, const Object& object, int64_t offset) {
  const Site& what = code_.inventory.sites[site];
  if (!object.is_unused) {
    findings_.add({Kind::OutOfBounds, Severity::Error, site, 0}, group_->index, [&](Finding& finding) {
      finding = describe_stray(what, object, offset);
      finding.locations[0].note += " by " + findings_.name_of(actor(), group_->index);
    });
  }
  open_.bytes = nullptr;
  std::byte* dump = group_->threads.memory() + kDumpOffset;
  for (const uint64_t mask_offset : {uint64_t{0}, hooks::kThreadgroupMaskOffset, code_.private_mask_offset})
    std::memset(dump + mask_offset, 0, what.bytes);
  return reinterpret_cast<uint64_t>(dump);
}

void Monitor::check_write_usage(uint32_t site, const Object& object, uint64_t address) {
  const Findings::Key key{Kind::NotResident, Severity::Warning, site, 0};
  const auto allows = [&](const Object& other) { return other.may_change && address - other.start < other.size; };
  if (findings_.has(key) || std::ranges::any_of(objects_.all(), allows)) return;
  findings_.add(key, group_->index, [&](Finding& finding) {
    finding.message = "a kernel writes " + name_of(object) + ", which is declared for reading only";
    finding.locations = {
        {"written by " + findings_.name_of(actor(), group_->index), code_.inventory.sites[site].stack}};
    finding.help = "call useResource on it with ResourceUsageWrite; useHeap allows only reading";
  });
}

uint64_t Monitor::access(uint32_t site, uint64_t address, uint32_t object_index, uint64_t base) {
  const Site& what = code_.inventory.sites[site];
  const auto shared = reinterpret_cast<uint64_t>(group_->threads.memory());
  const Object* object = &objects_[object_index];
  if (object_index == 0 && what.space == Space::Device) object = &objects_[objects_.find(address)];
  if (object_index == 0 && what.space == Space::Threadgroup) {
    const auto holds = [&](const auto& place) { return address - shared - place.offset < place.object->size; };
    if (const auto place = std::ranges::find_if(placements_, holds); place != placements_.end()) {
      object = place->object;
      base = shared + place->offset;
    }
  }
  const uint64_t offset = object->offset_of(address, base);
  if (!object->holds(offset, what.bytes)) return contain(site, *object, offset);
  if (what.space == Space::Private) return address;

  const uint32_t thread = group_->threads.running().index;
  if ((address & (what.alignment - 1)) != 0) {
    findings_.add({Kind::MisalignedAccess, Severity::Error, site, 0}, group_->index, [&](Finding& finding) {
      finding = describe_misaligned(what, *object, offset);
      finding.locations[0].note += " by " + findings_.name_of(actor(), group_->index);
    });
  }
  const bool is_device = what.space == Space::Device;
  if (is_device && object->variable->kind != Variable::Kind::Constant) {
    if (what.reads) footprint_.read.add(address, what.bytes);
    if (what.writes) footprint_.written.add(address, what.bytes);
    if (what.writes && !object->may_change) check_write_usage(site, *object, address);
    if (what.is_atomic) footprint_.atomic.add(address, what.bytes);
    // A loop that gets on with other memory only looks at a flag in passing.
    if (!what.is_signal && what.writes) group_->spins[thread].repeats = 0;
  }
  const Races::Event event{site, thread, object, offset, is_device ? address : address - shared};
  if (what.writes || what.is_signal) {
    open_.event = event;
    open_.bytes = reinterpret_cast<std::byte*>(address);
    std::memcpy(open_.before.data(), open_.bytes, std::min<size_t>(what.bytes, open_.before.size()));
  } else if (!is_device || object->may_change) {
    races_.visit(group_->races, event);
  }
  return address;
}

void Monitor::accessed(uint64_t origin) {
  if (!open_.bytes) return;
  Races::Event& event = open_.event;
  const Site& site = code_.inventory.sites[event.site];
  uint64_t changed = 0;
  for (size_t byte = std::min<size_t>(site.bytes, open_.before.size()); byte-- > 0;)
    changed = changed << 1 | (open_.bytes[byte] != open_.before[byte]);
  event.changed = changed;
  if (site.writes) {
    Whereabouts& where = group_->whereabouts[event.thread];
    where.last_write = site.rank;
    where.has_returned = false;
    footprint_.changed_memory |= event.changed != 0 && site.space == Space::Device;
  }
  if (origin != 0) group_->values.store(event.address, site.bytes, origin);

  // What an atomic acquires, it does before it takes effect, and what it releases comes before it.
  GroupOrder& order = group_->races.order;
  const uint32_t simdgroup = event.thread / ir::kSimdWidth;
  const auto location = reinterpret_cast<uint64_t>(open_.bytes);
  if (site.is_atomic && site.reads) ordering_.atomic_read(order, simdgroup, location);
  if (site.acquires) ordering_.acquire(order, simdgroup, site.space == Space::Device);
  races_.visit(group_->races, event);
  if (site.releases) ordering_.release(order, simdgroup, kAllMemory, site.space == Space::Device);
  if (site.is_atomic && site.writes) ordering_.atomic_write(order, simdgroup, location, site.reads);
  if (site.is_signal) signal(site, site.writes && event.changed != 0);
}

void Monitor::signal(const Site& site, bool has_changed) {
  const Races::Event& event = open_.event;
  const Progress::Signal signal{event.site, actor(), event.object, event.offset,
                                reinterpret_cast<uint64_t>(open_.bytes)};
  if (has_changed) {
    ++changes_;
    progress_.change(signal, is_out_of_turn_);
    if (may_stop_ && site.space == Space::Device && !has_signalled_[event.site])
      has_signalled_[event.site] = is_new_signal_ = true;
  } else if (site.reads) {
    uint64_t value = 0;
    std::memcpy(&value, open_.before.data(), std::min<size_t>(site.bytes, sizeof value));
    is_spinning_ |= progress_.read(signal, value, group_->spins[event.thread]);
  }
}

/// The functions of hooks.h, which the running thread calls.
struct Hooks {
  static MonitoredGroup& group() { return *current->group_; }
  static uint32_t thread() { return group().threads.running().index; }

  static uint64_t access(uint32_t site, uint64_t address, uint32_t object, uint64_t base) {
    return current->access(site, address, object, base);
  }
  static void accessed(uint64_t origin) { current->accessed(origin); }
  static uint32_t find(uint64_t address) { return current->objects_.find(address); }
  static uint32_t taken_bits() { return group().values.exchange_of(thread()).bits; }
  static uint64_t taken_origin() { return group().values.exchange_of(thread()).origin; }
  static void early_return() { group().whereabouts[thread()].has_returned = true; }
  static void count(uint64_t instructions) { current->footprint_.instructions += instructions; }

  static void offer(uint32_t site, uint32_t bits, uint32_t lane_bits, uint64_t origin) {
    group().whereabouts[thread()].collective = site;
    group().values.exchange_of(thread()) = {site, bits, lane_bits != 0, origin};
  }

  static void use(uint32_t site, hooks::Sink sink, uint64_t origin) {
    group().values.report_use(site, sink, origin, current->actor(), current->code_.inventory, current->findings_);
  }

  static void note(uint32_t site, Note note, uint32_t a, uint32_t b) {
    if (note == Note::Order) return;
    const Inventory& inventory = current->code_.inventory;
    if (note == Note::FailedCall)
      return report_failed_call(current->kernel_, uint64_t{a} << 32 | b, site, current->actor(), inventory,
                                current->findings_);
    if (note == Note::UndeclaredDepth)
      return report_undeclared_depth(site, current->actor(), inventory, current->findings_);
    if (note != Note::Fence) return report_note(note, a, b, site, current->actor(), inventory, current->findings_);
    const bool is_wide = NotedScope{b} != NotedScope::Threadgroup && NotedScope{b} != NotedScope::Simdgroup;
    group().fence_reach[thread()] = {static_cast<uint8_t>(a), is_wide && (a & ~(1U << kThreadgroupMemory)) != 0};
  }

  static uint32_t refuses_nan(uint64_t address) {
    return current->progress_.refuses_nan(address, group().spins[thread()]);
  }

  /// The lanes have met just before, so the first to get here stands for all.
  static void fence(uint32_t acquires, uint32_t releases) {
    if (std::exchange(current->has_fenced_, true)) return;
    const uint32_t simdgroup = thread() / ir::kSimdWidth;
    const auto [flags, is_across_device] = group().fence_reach[thread()];
    if (acquires) current->ordering_.acquire(group().races.order, simdgroup, is_across_device);
    if (releases) current->ordering_.release(group().races.order, simdgroup, flags, is_across_device);
  }
};

std::map<std::string, void*> Monitor::hook_addresses() {
  const auto address = [](auto* function) { return reinterpret_cast<void*>(function); };
  return {{hooks::kAccess, address(Hooks::access)},
          {hooks::kAccessed, address(Hooks::accessed)},
          {hooks::kFind, address(Hooks::find)},
          {hooks::kOffer, address(Hooks::offer)},
          {hooks::kTakenBits, address(Hooks::taken_bits)},
          {hooks::kTakenOrigin, address(Hooks::taken_origin)},
          {hooks::kUse, address(Hooks::use)},
          {hooks::kNote, address(Hooks::note)},
          {hooks::kRefusesNan, address(Hooks::refuses_nan)},
          {hooks::kFence, address(Hooks::fence)},
          {hooks::kReturn, address(Hooks::early_return)},
          {hooks::kCount, address(Hooks::count)}};
}

}  // namespace anymetal::check
