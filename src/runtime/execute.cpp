#include "runtime/execute.h"

#include <algorithm>
#include <iterator>
#include <sstream>
#include <utility>

#include "runtime/log.h"
#include "runtime/observer.h"
#include "runtime/refuse.h"

namespace anymetal::runtime {
namespace {

using Seconds = std::chrono::duration<double>;

/// Marks a stretch in which some device of the process is running commands.
class Busy {
 public:
  Busy() { ++begun_; }
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;
  ~Busy() { ++ended_; }

  static uint64_t mark() { return ended_; }
  static bool since(uint64_t mark) { return begun_ != mark; }

 private:
  static inline std::atomic<uint64_t> begun_ = 0;
  static inline std::atomic<uint64_t> ended_ = 0;
};

/// Returns why it gave up, if it did.
std::optional<std::string> await(const EventValue& wait, Seconds time_limit) {
  const Event& event = *wait.event;
  while (true) {
    const uint64_t mark = Busy::mark();
    if (event.wait(wait.value, time_limit > Seconds::zero() ? time_limit : Seconds::max())) return std::nullopt;
    if (event.promised() < wait.value || !Busy::since(mark)) break;
  }
  std::ostringstream message;
  message << "gave up waiting for " << wait.name << " to reach " << wait.value << " at the time limit of "
          << time_limit.count() << " s. Its value is " << event.value() << ", and "
          << (event.promised() < wait.value ? "no committed command buffer signals enough"
                                            : "the command buffer that would signal it is held up too")
          << ". ANYMETAL_TIMEOUT sets the limit in seconds, and 0 lifts it.";
  return message.str();
}

Failure::Cause cause_of(const devices::ExecutionError& error) {
  using Cause = devices::ExecutionError::Cause;
  switch (error.cause) {
    case Cause::Timeout: return Failure::Cause::Timeout;
    case Cause::InvalidCall:
    case Cause::PageFault: return Failure::Cause::PageFault;
    case Cause::OutOfMemory: return Failure::Cause::OutOfMemory;
    case Cause::DeviceLost: return Failure::Cause::DeviceLost;
    case Cause::StackOverflow: return Failure::Cause::StackOverflow;
  }
  return Failure::Cause::Internal;
}

/// Runs `command` inside each of `recordings`.
void run_recorded(std::span<const std::shared_ptr<Recording>> recordings, const Submission& submission,
                  devices::Stream& stream, const devices::Command& command, bool late) {
  if (recordings.empty()) return stream.execute({&command, 1});
  recordings.front()->run(submission, stream, command, late,
                          [&] { run_recorded(recordings.subspan(1), submission, stream, command, late); });
}

void run_singly(devices::Stream& stream, Stage& stage, size_t late_commands, const Submission& submission) {
  for (const auto& recording : submission.recordings) recording->starting_stage();
  for (size_t index = 0; index < stage.commands.size(); ++index) {
    devices::Command& command = stage.commands[index];
    notify(&Observer::running, submission, command, index < late_commands);
    for (const auto& residents : submission.residents) residents->declare_to({&command, 1});
    try {
      run_recorded(submission.recordings, submission, stream, command, index < late_commands);
    } catch (const devices::ExecutionError& error) {
      notify(&Observer::ran, submission, command, &error);
      throw;
    }
    notify(&Observer::ran, submission, command, nullptr);
    // Each may declare thousands of residents.
    if (auto* dispatch = std::get_if<devices::Dispatch>(&command); dispatch && !submission.residents.empty())
      dispatch->uses = std::vector<devices::Use>();
  }
}

/// Calls `work`, and gives what that throws. An error that names no cause has the cause `otherwise`.
template <class Work>
std::optional<Failure> failure_of(Failure::Cause otherwise, const Work& work) {
  try {
    work();
    return std::nullopt;
  } catch (const devices::ExecutionError& error) {
    return Failure{cause_of(error), error.what()};
  } catch (const Refusal& error) {
    notify(&Observer::refused, "an indirect command", "", error.what());
    return Failure{otherwise, error.what()};
  } catch (const std::bad_alloc&) {
    return Failure{Failure::Cause::OutOfMemory, "the host is out of memory"};
  } catch (const std::exception& error) {
    return Failure{otherwise, error.what()};
  }
}

/// Hands the commands of `stage` to `stream`, and waits for them unless they only `start`.
std::optional<Failure> send(devices::Stream& stream, Stage& stage, const Submission& submission, size_t late_commands,
                            bool start) {
  if (stage.commands.empty()) return std::nullopt;
  if (submission.stop.stop_requested()) return Failure{Failure::Cause::Timeout, "the commands were cancelled"};
  for (devices::Command& command : stage.commands) {
    if (auto* dispatch = std::get_if<devices::Dispatch>(&command)) dispatch->stop = submission.stop.get_token();
  }
  return failure_of(Failure::Cause::Internal, [&] {
    const Busy busy;
    if ((observation && observation->single_steps) || !submission.recordings.empty()) {
      return run_singly(stream, stage, late_commands, submission);
    }
    for (const auto& residents : submission.residents) residents->declare_to(stage.commands);
    start ? stream.start(stage.commands) : stream.execute(stage.commands);
  });
}

std::optional<Failure> run_commands(devices::Stream& stream, Stage& stage, const Submission& submission) {
  if (submission.started) {
    const Busy busy;
    return failure_of(Failure::Cause::Internal, [&] { stream.finish(); });
  }
  const size_t recorded = stage.commands.size();
  std::optional<Failure> refusal = failure_of(Failure::Cause::Refused, [&] {
    if (!stage.late_commands) return;
    std::vector<devices::Command> late = stage.late_commands();
    stage.commands.insert(stage.commands.begin(), std::move_iterator(late.begin()), std::move_iterator(late.end()));
  });
  return refusal ? refusal : send(stream, stage, submission, stage.commands.size() - recorded, /*start=*/false);
}

std::optional<Failure> blame(std::optional<Failure> failure, const Stage& stage) {
  if (failure) failure->faulted_encoder = failure->finished_encoders = stage.encoder;
  return failure;
}

std::optional<Failure> run(devices::Stream& stream, Stage& stage, Submission& submission, Seconds time_limit) {
  for (const EventValue& wait : stage.waits) {
    notify(&Observer::began_wait, submission, wait);
    const std::optional<std::string> reason = await(wait, time_limit);
    for (const auto& recording : submission.recordings) recording->waited(wait);
    notify(&Observer::ended_wait, submission, !reason);
    if (reason) return Failure{Failure::Cause::Timeout, *reason, stage.encoder};
  }
  if (submission.start_time == 0) submission.start_time = now();
  return blame(run_commands(stream, stage, submission), stage);
}

void log_failure(const Submission& submission) {
  const std::string name = submission.label.empty() ? "" : " '" + submission.label + "'";
  log_error("command buffer" + name + " failed: " + submission.failure->message);
}

}  // namespace

double now() { return Seconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

void execute(devices::Stream& stream, Submission& submission, Seconds time_limit) {
  if (submission.failure) log_failure(submission);
  for (Stage& stage : submission.stages) {
    if (!submission.failure) {
      submission.failure = run(stream, stage, submission, time_limit);
      if (submission.failure) log_failure(submission);
    }
    notify(&Observer::finished_stage, submission, static_cast<size_t>(&stage - submission.stages.data()));
    for (const EventValue& signal : stage.signals) {
      for (const auto& recording : submission.recordings) recording->signalling(signal);
      signal.event->signal(signal.value);
    }
  }
  if (submission.start_time == 0) submission.start_time = now();
  submission.end_time = now();
  notify(&Observer::finished, submission);
  for (const auto& recording : std::exchange(submission.recordings, {})) recording->finished(submission);

  // A command buffer may outlive its work by far, and must not keep the resources alive.
  submission.stages = std::vector<Stage>();
  submission.residents.clear();
}

bool can_start(const devices::Stream& stream, const Submission& submission) {
  if (observation || submission.failure || !submission.recordings.empty() || submission.stages.size() != 1)
    return false;
  const Stage& stage = submission.stages.front();
  return stage.waits.empty() && !stage.late_commands && !stage.commands.empty() && stream.can_start(stage.commands);
}

void start(devices::Stream& stream, Submission& submission) {
  Stage& stage = submission.stages.front();
  submission.start_time = now();
  submission.failure = blame(send(stream, stage, submission, /*late_commands=*/0, /*start=*/true), stage);
  submission.started = !submission.failure;
}

}  // namespace anymetal::runtime
