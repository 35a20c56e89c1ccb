// Waking a thread takes longer than a small dispatch does. So a thread that waits for a submission runs it itself if
// the stream is free, and while a program does that, commits do not wake the worker: it looks in now and then instead.
#include "runtime/queue.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <string_view>
#include <utility>

#include "runtime/execute.h"
#include "runtime/observer.h"
#include "runtime/refuse.h"
#include "runtime/task_threads.h"

namespace anymetal::runtime {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr Seconds kDefaultTimeLimit{60};
// Devices add the limit to a clock that counts nanoseconds in 64 bits.
constexpr Seconds kLongestTimeLimit{1e9};
/// The longest that committed work can lie unnoticed when a program stops waiting for its submissions.
constexpr std::chrono::microseconds kNap{250};

/// Whether somebody may be waiting for it other than in Queue::wait().
bool is_watched(const Submission& submission) {
  return submission.on_completed ||
         std::ranges::any_of(submission.stages, [](const Stage& stage) { return !stage.signals.empty(); });
}

}  // namespace

Seconds time_limit_from_environment() {
  const char* variable = std::getenv("ANYMETAL_TIMEOUT");
  const std::string_view text = variable ? variable : "";
  if (text.empty()) return kDefaultTimeLimit;

  double seconds = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (status != std::errc{} || end != text.data() + text.size() || !std::isfinite(seconds) || seconds < 0) {
    decline("ANYMETAL_TIMEOUT must be a number of seconds, or 0 for no limit, not '", text, "'");
  }
  return std::min(Seconds(seconds), kLongestTimeLimit);
}

/// Shared with the worker and the handlers' thread, either of which may outlive the Queue.
class Queue::Scheduler : public std::enable_shared_from_this<Scheduler> {
 public:
  Scheduler(std::unique_ptr<devices::Stream> stream, size_t capacity, Seconds time_limit)
      : stream_(std::move(stream)), time_limit_(time_limit), half_capacity_((capacity + 1) / 2), room_(capacity) {}

  void reserve() {
    Lock lock(mutex_);
    if (room_ == 0) {
      wake_worker();
      // A thread that was woken for each place would slow the worker more than small submissions do.
      ample_room_.wait_for(lock, kNap);
      progress_.wait(lock, [&] { return room_ > 0; });
    }
    --room_;
  }

  void enqueue(const std::shared_ptr<Submission>& submission) {
    const Lock lock(mutex_);
    take_place(submission);
  }

  void commit(const std::shared_ptr<Submission>& submission) {
    const Lock lock(mutex_);
    take_place(submission);
    submission->commit_time = now();
    submission->status = Status::Committed;
    schedule();
    if (!napping_ || is_watched(*submission)) wake_worker();
  }

  void abandon(const std::shared_ptr<Submission>& submission) {
    const Lock lock(mutex_);
    ++room_;
    progress_.notify_all();
    std::erase(enqueued_, submission);
    schedule();
    wake_worker();
  }

  void wait(const Submission& submission, Status status) {
    const bool in_handler = handlers_.is_current();
    Lock lock(mutex_);
    const bool helps = status == Status::Completed;
    awaited_ |= helps;
    while ((in_handler ? submission.status.load() : submission.handled) < status) {
      if (helps && submission.status == Status::Scheduled && can_run()) {
        run_next(lock);
        if (submission.status >= Status::Completed) wake_worker();
      } else {
        progress_.wait(lock);
      }
    }
  }

  /// The worker's whole life.
  void serve() {
    Lock lock(mutex_);
    while (!closed_ || has_work()) {
      if (can_run()) {
        run_next(lock);
      } else if (std::exchange(awaited_, false)) {
        napping_ = true;
        work_.wait_for(lock, kNap);
        napping_ = false;
      } else {
        work_.wait(lock);
      }
    }
    lock.unlock();
    stream_.reset();
  }

  /// Lets the worker end once it has nothing to do. Returns whether that is now.
  bool close() {
    const Lock lock(mutex_);
    closed_ = true;
    work_.notify_one();
    return !has_work() && !running_;
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  bool has_work() const { return !ready_.empty() || !started_.empty(); }
  bool can_run() const { return !running_ && has_work(); }

  void wake_worker() {
    if (can_run()) work_.notify_one();
  }

  void take_place(const std::shared_ptr<Submission>& submission) {
    if (submission->status != Status::NotEnqueued) return;
    submission->status = Status::Enqueued;
    enqueued_.push_back(submission);
  }

  /// A submission is scheduled as soon as it and all before it are committed.
  void schedule() {
    while (!enqueued_.empty() && enqueued_.front()->status == Status::Committed) {
      ready_.push_back(std::move(enqueued_.front()));
      enqueued_.pop_front();
      announce(ready_.back(), Status::Scheduled, std::exchange(ready_.back()->on_scheduled, nullptr));
    }
  }

  /// Starts a submission ahead of its turn if that keeps the device fed. Otherwise sees the earliest to its end.
  void run_next(Lock& lock) {
    const bool ahead = !ready_.empty() && ready_.size() + started_.size() > 1 && can_start(*stream_, *ready_.front());
    auto& source = ahead || started_.empty() ? ready_ : started_;
    const std::shared_ptr<Submission> submission = std::move(source.front());
    source.pop_front();
    running_ = true;
    lock.unlock();
    ahead ? start(*stream_, *submission) : execute(*stream_, *submission, time_limit_);
    lock.lock();
    running_ = false;
    if (ahead) return started_.push_back(submission);

    if (!started_.empty()) started_.front()->start_time = submission->end_time.load();
    if (++room_ == half_capacity_ || !has_work()) ample_room_.notify_all();
    announce(submission, submission->failure ? Status::Failed : Status::Completed,
             std::exchange(submission->on_completed, nullptr));
  }

  /// Sets the status at once, and marks it handled once `handler`, and every handler before it, has returned.
  void announce(const std::shared_ptr<Submission>& submission, Status status, std::function<void()> handler) {
    submission->status = status;
    if (!handler && pending_handlers_ == 0) {
      submission->handled = status;
    } else {
      ++pending_handlers_;
      handlers_.post([self = shared_from_this(), submission, status, handler = std::move(handler)]() mutable {
        if (handler && status >= Status::Completed) {
          notify(&Observer::calling_handler);
          notify(&Observer::saw_completion, *submission);
        }
        if (handler) std::exchange(handler, nullptr)();
        const Lock lock(self->mutex_);
        submission->handled = status;
        --self->pending_handlers_;
        self->progress_.notify_all();
      });
    }
    progress_.notify_all();
  }

  std::unique_ptr<devices::Stream> stream_;
  Seconds time_limit_;
  size_t half_capacity_;
  TaskThreads handlers_{1};

  std::mutex mutex_;
  std::condition_variable work_;                      ///< For the worker.
  std::condition_variable progress_;                  ///< For the program's threads.
  std::condition_variable ample_room_;                ///< For those that have just found the queue full.
  std::deque<std::shared_ptr<Submission>> enqueued_;  ///< The first of them is not committed.
  std::deque<std::shared_ptr<Submission>> ready_;
  std::deque<std::shared_ptr<Submission>> started_;  ///< They come before those that are ready.
  size_t room_;
  size_t pending_handlers_ = 0;
  bool running_ = false;  ///< Some thread is using the stream.
  bool awaited_ = false;  ///< A thread has waited for completion since the worker last looked.
  bool napping_ = false;
  bool closed_ = false;
};

Queue::Queue(Device& device, size_t capacity)
    : device_(device), capacity_(capacity), time_limit_(time_limit_from_environment()) {
  if (capacity == 0) refuse("a queue must have room for at least one command buffer");
  scheduler_ = std::make_shared<Scheduler>(device.backend().make_stream(), capacity, time_limit_);
  worker_ = std::thread([scheduler = scheduler_] { scheduler->serve(); });
}

Queue::~Queue() {
  // Joining an idle worker means that the stream is gone before the process can start to exit.
  if (scheduler_->close()) {
    worker_.join();
  } else {
    worker_.detach();
  }
}

const std::shared_ptr<devices::Memory>& Queue::mailbox() {
  const std::scoped_lock lock(mailbox_mutex_);
  if (!mailbox_) {
    mailbox_ = device_.backend().allocate(kMailboxNumbers * sizeof(uint32_t), devices::Visibility::Shared);
    // A device need not keep the host's side up to date until it has been asked for.
    mailbox_->contents();
  }
  return mailbox_;
}

std::shared_ptr<Submission> Queue::make_submission() {
  auto submission = std::make_shared<Submission>();
  const Blocked blocked({.what = Wait::For::Room, .queue = this});
  scheduler_->reserve();
  if (recordings_for) submission->recordings = recordings_for(*this);
  return submission;
}

void Queue::enqueue(const std::shared_ptr<Submission>& submission) { scheduler_->enqueue(submission); }
void Queue::commit(const std::shared_ptr<Submission>& submission) { scheduler_->commit(submission); }
void Queue::abandon(const std::shared_ptr<Submission>& submission) { scheduler_->abandon(submission); }

void Queue::wait(const Submission& submission, Status status) {
  const bool to_the_end = status == Status::Completed;
  const Blocked blocked({to_the_end ? Wait::For::Completion : Wait::For::Scheduling, this, &submission});
  scheduler_->wait(submission, status);
  if (to_the_end) notify(&Observer::saw_completion, submission);
}

}  // namespace anymetal::runtime
