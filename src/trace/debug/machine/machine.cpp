#include "trace/debug/machine/machine.h"

#include <algorithm>
#include <cstring>

#include "devices/device.h"
#include "ir/failed_calls.h"
#include "ir/faults.h"
#include "trace/debug/machine/hooks.h"

namespace anymetal::trace::debug {
namespace {

/// The room that a thread's variables have for recursion. It is an odd number of cache lines, so that the threads'
/// frames do not compete for one set of the cache.
constexpr size_t kRecursionBytes = (size_t{256} << 10) + hooks::kFrameAlignment;

/// A snapshot is taken after so many steps of single lanes, which bounds the cost of a short step back.
constexpr uint64_t kWorkBetweenSnapshots = 1 << 18;
/// Taking one costs about as much as so many steps of each thread.
constexpr uint64_t kStepsPerSnapshot = 8;
constexpr size_t kMostSnapshots = 16;
constexpr size_t kMostSnapshotBytes = size_t{32} << 20;

}  // namespace

Machine::Machine(DebugCode& code, const devices::Dispatch& dispatch, uint64_t first_group)
    : code_(code),
      dispatch_(dispatch),
      grid_(dispatch.words),
      launch_{.title = dispatch.program->kernel().title(),
              .thread = code.launch.thread,
              .frame_bytes = code.launch.frame_bytes,
              .threadgroup_bytes = dispatch.program->kernel().threadgroup_bytes + dispatch.dynamic_threadgroup_bytes},
      memory_({group_->memory(), launch_.threadgroup_bytes}, ir::kMaxThreadsPerThreadgroup,
              2 * code.frame_bytes + kRecursionBytes) {
  block_.fill(dispatch);
  // A kernel may index backwards from where a buffer was bound.
  for (const devices::Use& use : dispatch.uses)
    memory_.add_device_memory({use.memory->address(), use.offset + use.size});
  for (const devices::InlineBytes& argument : dispatch.inline_bytes)
    memory_.add_device_memory({words()[argument.word], argument.bytes.size()});
  for (const std::span<std::byte> global : code.globals) memory_.add_constant(Range(global));
  restart(first_group);
}

void Machine::restart(uint64_t first_group) {
  take_back();
  first_group_ = first_group;
  starts_.clear();
  time_ = turning_point_ = 0;
  begin_group();
}

void Machine::begin_group() {
  starts_.push_back({time_, memory_.mark_undo()});
  snapshots_.clear();
  work_since_checkpoint_ = left_in_round_ = 0;
  group_->start(launch_, words().data(), grid_.group_position(group()));
  // In the first round, the lanes that have no thread run the entry point too.
  threads_.assign(group_->simdgroups().size() * ir::kSimdWidth, {});
  const Range shared = memory_.threadgroup();
  if (shared.size > 0) std::memset(memory_.marks(shared.start), 0, shared.size);
  do {
    if (!run_next_simdgroup()) throw Error(events_.front().failure);
  } while (!is_between_rounds());
  threads_.resize(grid_.thread_count(group()));
  events_.clear();
}

std::span<const Event> Machine::step() {
  if (is_group_finished()) {
    ++time_;
    begin_group();
    return {};
  }
  if (!run_next_simdgroup()) {
    Event fatal = std::move(events_.front());
    const uint64_t now = time_;
    restore(now);
    seek(now);
    return events_ = {std::move(fatal)};
  }
  ++time_;
  if (wants_snapshot()) take_snapshot();
  return events_;
}

bool Machine::run_next_simdgroup() {
  devices::reference::Simdgroup& simdgroup = *group_->next_in_turn();
  left_in_round_ = is_between_rounds() ? group_->runnable().size() : left_in_round_ - 1;
  for (const devices::reference::Thread* lane : simdgroup.earliest) threads_[lane->index].is_at_site = false;
  work_since_checkpoint_ += simdgroup.earliest.size();
  events_.clear();

  running_machine = this;
  const auto give_up = [&](const std::string& failure) {
    events_.push_back({.kind = Event::Kind::Fatal, .thread = group_->running().index, .failure = failure});
  };
  try {
    call_catching_faults([&] { group_->step(simdgroup); });
  } catch (const Fault&) {
    give_up("crashes");
  } catch (const devices::ExecutionError&) {
    give_up(kOverflow);
  }
  if (block_.failed_call() != 0) {
    give_up(ir::describe_failed_call(dispatch_.program->kernel(), block_.failed_call()).message);
    // The dispatch is run again up to here, and so must not stay cancelled.
    block_.fill(dispatch_);
  }
  const auto fatal = std::ranges::find(events_, Event::Kind::Fatal, &Event::kind);
  if (fatal == events_.end()) return true;
  events_ = {Event(*fatal)};
  return false;
}

std::vector<Range> Machine::own_memory() const {
  std::vector<Range> ranges{{address_of(memory_.marks(memory_.threadgroup().start)), memory_.threadgroup().size}};
  for (size_t index = 0; index < threads_.size(); ++index) {
    const uint64_t start = memory_.stack(index).start;
    ranges.emplace_back(start, threads_[index].stack_touched);
    ranges.emplace_back(address_of(memory_.marks(start)), threads_[index].stack_touched);
  }
  return ranges;
}

/// One step back is often followed by another, so snapshots halve the distance to where the last one began.
bool Machine::wants_snapshot() const {
  if (work_since_checkpoint_ >= kWorkBetweenSnapshots) return true;
  const uint64_t last = snapshots_.empty() ? starts_.back().time : snapshots_.back().time;
  return time_ < turning_point_ && turning_point_ - time_ <= time_ - last &&
         work_since_checkpoint_ >= kStepsPerSnapshot * threads_.size();
}

void Machine::take_snapshot() {
  work_since_checkpoint_ = 0;
  std::vector<std::byte> bytes;
  for (const Range range : own_memory()) {
    if (bytes.size() + range.size > kMostSnapshotBytes) return;
    bytes.insert(bytes.end(), bytes_at(range.start), bytes_at(range.end()));
  }
  snapshots_.push_back({{time_, memory_.mark_undo()}, group_->save(), threads_, left_in_round_, std::move(bytes)});
  if (snapshots_.size() <= kMostSnapshots) return;

  // The gaps between those that stay grow with their age.
  const auto loss = [&](size_t index) {
    return static_cast<double>(snapshots_[index + 1].time - (index > 0 ? snapshots_[index - 1] : starts_.back()).time) /
           static_cast<double>(time_ - snapshots_[index].time);
  };
  size_t cheapest = 0;
  for (size_t index = 1; index + 1 < snapshots_.size(); ++index)
    cheapest = loss(index) < loss(cheapest) ? index : cheapest;
  snapshots_.erase(snapshots_.begin() + cheapest);
}

void Machine::restore(uint64_t time) {
  turning_point_ = time_;
  while (!snapshots_.empty() && snapshots_.back().time > time) snapshots_.pop_back();
  while (starts_.back().time > time) starts_.pop_back();
  const Checkpoint checkpoint = snapshots_.empty() ? starts_.back() : Checkpoint{snapshots_.back()};
  memory_.undo_to(checkpoint.undo_mark);
  time_ = checkpoint.time;
  if (snapshots_.empty()) {
    starts_.pop_back();
    return begin_group();
  }

  const Snapshot& snapshot = snapshots_.back();
  group_->restore(snapshot.group);
  threads_ = snapshot.threads;
  left_in_round_ = snapshot.left_in_round;
  work_since_checkpoint_ = 0;
  auto next = snapshot.bytes.begin();
  for (const Range range : own_memory()) next = std::ranges::copy_n(next, range.size, bytes_at(range.start)).in;
}

void Machine::seek(uint64_t time) {
  if (time < time_) restore(time);
  while (time_ < time) {
    const uint64_t before = time_;
    if (!is_finished()) step();
    if (time_ == before) throw InternalError("a dispatch took another course when it was run again");
  }
}

uint64_t Machine::checkpoint_before(uint64_t time) const {
  const auto snapshot = std::ranges::lower_bound(snapshots_, time, {}, &Checkpoint::time);
  if (snapshot != snapshots_.begin()) return snapshot[-1].time;
  return std::ranges::lower_bound(starts_, time, {}, &Checkpoint::time)[-1].time;
}

std::optional<uint64_t> Machine::start_of(uint64_t group) const {
  const uint64_t turn = (group + grid_.group_count() - first_group_) % grid_.group_count();
  return turn < starts_.size() ? std::optional(starts_[turn].time) : std::nullopt;
}

Machine::Activity Machine::activity(uint32_t thread) const {
  const devices::reference::Simdgroup& simdgroup = group_->simdgroups()[thread / ir::kSimdWidth];
  const devices::reference::Thread& lane = simdgroup.lanes[thread % ir::kSimdWidth];
  if (lane.fiber.finished()) return Activity::Returned;
  if (lane.request.intrinsic == ir::Intrinsic::ThreadgroupBarrier) return Activity::AtBarrier;
  return std::ranges::count(simdgroup.earliest, &lane) > 0 ? Activity::Active : Activity::Inactive;
}

}  // namespace anymetal::trace::debug
