#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "devices/device.h"
#include "runtime/event.h"
#include "runtime/recording.h"
#include "runtime/residency.h"

namespace anymetal::runtime {

/// Only ever rises. Completed and Failed are both final.
enum class Status { NotEnqueued, Enqueued, Committed, Scheduled, Completed, Failed };

struct Failure {
  enum class Cause { Refused, Internal, Timeout, PageFault, OutOfMemory, DeviceLost, StackOverflow };

  Cause cause = Cause::Internal;
  std::string message;
  // These two are exact if each encoder has stages of its own.
  size_t finished_encoders = 0;
  std::optional<size_t> faulted_encoder;
};

/// Works out commands from what the earlier ones have done. Throws Error if they would be unsafe.
using LateCommands = std::function<std::vector<devices::Command>()>;

/// As much of a command buffer as a device can run without the host. Its parts happen in this order. The host and the
/// device agree on shared memory before and after each stage.
struct Stage {
  std::vector<EventValue> waits;
  LateCommands late_commands;
  std::vector<devices::Command> commands;
  std::vector<EventValue> signals;

  size_t encoder = 0;  ///< The number of the first encoder that has a part in it.
};

/// What a command buffer and its queue share. The command buffer writes it until it commits, and the queue from then
/// on.
struct Submission {
  std::string label;
  std::vector<Stage> stages;
  std::vector<std::shared_ptr<const Residents>> residents;
  Recordings recordings;
  std::function<void()> on_scheduled;
  std::function<void()> on_completed;
  /// If it is set before the commit, no command runs.
  std::optional<Failure> failure;

  /// Its commands are with the stream, which has yet to be asked to finish them.
  bool started = false;

  /// Any thread may request a stop at any time.
  std::stop_source stop;
  std::atomic<Status> status = Status::NotEnqueued;
  /// The latest status whose handler has returned. Guarded by the queue's mutex.
  Status handled = Status::NotEnqueued;

  // Seconds on the monotonic clock.
  std::atomic<double> commit_time = 0;
  std::atomic<double> start_time = 0;
  std::atomic<double> end_time = 0;
};

}  // namespace anymetal::runtime
