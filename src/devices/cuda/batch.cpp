#include "devices/cuda/batch.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "devices/failed_call.h"
#include "devices/time_limit.h"

namespace anymetal::devices::cuda {
namespace {

constexpr size_t kInlineAlignment = 64;
/// This much shared memory crosses the bus in some tens of microseconds.
constexpr size_t kBriefBytes = 256 << 10;

size_t padded_size(const InlineBytes& argument) { return llvm::alignTo(argument.bytes.size(), kInlineAlignment); }

/// A limit of more than 13 days is none.
uint32_t limit_in_ticks(const Dispatch& dispatch) {
  const double nanoseconds = std::chrono::duration<double, std::nano>(dispatch.time_limit).count();
  const double ticks = std::ceil(nanoseconds / (1U << Stopwatch::kTickShift));
  return ticks <= Stopwatch::kMaxTicks ? static_cast<uint32_t>(ticks) : 0;
}

bool is_empty(const Copy& copy) { return std::ranges::count(copy.extent, 0) != 0; }

}  // namespace

Batch::Batch(Gpu& gpu, StreamHandle stream)
    : gpu_(gpu),
      stream_(stream),
      end_(gpu.context.make_event()),
      transfers_(gpu, stream),
      stopwatch_(gpu.context, sizeof(Stopwatch)),
      alarm_(gpu.pinned.allocate(kMergeGranule)) {
  reset_stopwatch();
}

void Batch::plan(std::span<const Command> commands) {
  commands_ = commands;
  for (const Command& command : commands) std::visit([&](const auto& each) { plan(each); }, command);
}

bool Batch::is_brief() const {
  if (commands_.size() != 1 || launches_.empty()) return false;
  const Dispatch& dispatch = *launches_.front().dispatch;
  size_t bytes = 0;
  for (const Use& use : dispatch.uses) bytes += use.size;
  return bytes <= kBriefBytes && launches_.front().executable->is_brief(dispatch);
}

void Batch::enqueue() {
  // What was enqueued before a failure still uses the commands' memory.
  llvm::scope_exit drain([&] { driver().synchronise.unchecked(stream_); });
  enqueue_all();
  drain.release();
  if (!launches_.empty()) on_stop_.emplace(launches_.front().dispatch->stop, [this] { expire_stopwatch(); });
}

void Batch::mark_end() {
  driver().record_event(end_.get(), stream_);
  is_marked_ = true;
}

void Batch::wait() { is_marked_ ? driver().synchronise_event(end_.get()) : driver().synchronise(stream_); }

void Batch::conclude() {
  on_stop_.reset();
  if (!launches_.empty() && launches_.front().dispatch->stop.stop_requested()) {
    reset_stopwatch();
    throw time_limit_error(*launches_.front().dispatch, 0, std::nullopt);
  }
  if (alarm_->host.front() != std::byte{0}) throw take_error();
}

void Batch::clear() {
  on_stop_.reset();
  transfers_.clear();
  launches_.clear();
  inline_bytes_.clear();
  is_marked_ = false;
}

std::vector<const ir::Kernel*> Batch::kernels() const {
  std::vector<const ir::Kernel*> result;
  result.reserve(launches_.size());
  for (const Launch& launch : launches_) result.push_back(&launch.dispatch->program->kernel());
  return result;
}

void Batch::plan(const Dispatch& dispatch) {
  const Executable& executable = static_cast<CudaProgram&>(*dispatch.program).prepare(dispatch);
  launches_.push_back({&dispatch, &executable, ++serial_, inline_bytes_.size()});
  for (const InlineBytes& argument : dispatch.inline_bytes) {
    if (!executable.takes(argument.word)) continue;
    const size_t offset = inline_bytes_.size();
    inline_bytes_.resize(offset + padded_size(argument));
    std::ranges::copy(argument.bytes, inline_bytes_.data() + offset);
  }
  for (const Use& use : dispatch.uses) transfers_.add(*use.memory, use.offset, use.size, use.written);
}

void Batch::plan(const Copy& copy) {
  if (is_empty(copy)) return;
  transfers_.add(*copy.source.memory, copy.source.offset, copy.source.span(copy.extent), false);
  transfers_.add(*copy.destination.memory, copy.destination.offset, copy.destination.span(copy.extent), true);
}

void Batch::plan(const Fill& fill) { transfers_.add(*fill.memory, fill.offset, fill.size, true); }

void Batch::enqueue_all() {
  upload_inline_bytes();
  transfers_.upload();
  auto launch = launches_.begin();
  for (const Command& command : commands_) {
    if (const auto* copy = std::get_if<Copy>(&command)) {
      enqueue(*copy);
    } else if (const auto* fill = std::get_if<Fill>(&command)) {
      enqueue(*fill);
    } else {
      enqueue(*launch++);
    }
  }
  transfers_.download();
}

void Batch::upload_inline_bytes() {
  if (inline_bytes_.empty()) return;
  if (!inline_block_ || inline_block_->size() < inline_bytes_.size()) {
    inline_block_.emplace(gpu_.context, std::bit_ceil(inline_bytes_.size()));
  }
  driver().upload(inline_block_->address(), inline_bytes_.data(), inline_bytes_.size(), stream_);
}

void Batch::enqueue(const Launch& launch) {
  const Dispatch& dispatch = *launch.dispatch;
  words_.assign(dispatch.words.begin(), dispatch.words.end());
  words_.resize(dispatch.words.size() + kLaunchWords);
  words_[ir::kStatusWord] = stopwatch_.address();
  const std::span launch_words = std::span(words_).last(kLaunchWords);
  launch_words[kSerialWord] = launch.serial;
  launch_words[kTimeLimitWord] = limit_in_ticks(dispatch);
  size_t offset = launch.inline_offset;
  for (const InlineBytes& argument : dispatch.inline_bytes) {
    if (!launch.executable->takes(argument.word) || argument.bytes.empty()) continue;
    words_[argument.word] = inline_block_->address() + offset;
    offset += padded_size(argument);
  }
  launch.executable->launch(dispatch, words_, stream_);
}

void Batch::enqueue(const Copy& copy) {
  if (is_empty(copy)) return;
  const auto [width, rows, images] = copy.extent;
  for (size_t image = 0; image < images; ++image) {
    const auto side = [&](const Strided& strided) {
      return RowCopy::Side{.address = strided.memory->address() + strided.offset + image * strided.image_bytes,
                           .pitch = strided.row_bytes};
    };
    const RowCopy slice{side(copy.source), side(copy.destination), width, rows};
    if (rows == 1) {
      driver().copy(slice.destination.address, slice.source.address, width, stream_);
    } else {
      driver().copy_rows(&slice, stream_);
    }
  }
}

void Batch::enqueue(const Fill& fill) {
  if (fill.size > 0) driver().fill(fill.memory->address() + fill.offset, fill.value, fill.size, stream_);
}

void Batch::expire_stopwatch() const {
  // A copy needs no room on the GPU, which the kernel may fill; a memset might.
  const uint32_t expired = 1;
  const Context::Scope scope(gpu_.context);
  StreamHandle stream = gpu_.context.service_stream();
  driver().upload.unchecked(stopwatch_.address() + offsetof(Stopwatch, expired), &expired, sizeof expired, stream);
  driver().synchronise.unchecked(stream);
}

void Batch::reset_stopwatch() {
  alarm_->host.front() = std::byte{0};
  StreamHandle stream = gpu_.context.service_stream();
  driver().fill(stopwatch_.address(), 0, stopwatch_.size(), stream);
  driver().upload(stopwatch_.address() + offsetof(Stopwatch, alarm), &alarm_->address, sizeof(Address), stream);
  driver().synchronise(stream);
}

ExecutionError Batch::take_error() {
  const auto stopwatch = std::make_unique<Stopwatch>();
  StreamHandle stream = gpu_.context.service_stream();
  driver().download(stopwatch.get(), stopwatch_.address(), sizeof(Stopwatch), stream);
  driver().synchronise(stream);
  reset_stopwatch();

  const Dispatch& dispatch = *launches_.at(stopwatch->serial - launches_.front().serial).dispatch;
  if (stopwatch->failed_call != 0) return failed_call_error(dispatch, stopwatch->failed_call);
  const uint64_t* count = &dispatch.words[ir::kGroupCountWord];
  std::optional<uint64_t> finished = llvm::SaturatingMultiply(count[0] * count[1], count[2]);
  if (*finished <= Stopwatch::kMaxCountedGroups) {
    for (const uint32_t bits : stopwatch->unfinished) *finished -= std::popcount(bits);
  } else {
    finished.reset();
  }
  return time_limit_error(dispatch, stopwatch->line, finished);
}

}  // namespace anymetal::devices::cuda
