#pragma once

#include <chrono>

#include "runtime/submission.h"

namespace anymetal::runtime {

/// Seconds on the monotonic clock.
double now();

/// Runs the stages of `submission` on `stream`, and then lets go of them. Sets its times, and logs and records any
/// failure. Its events are signalled even then, so that one failure does not leave other queues and threads hanging.
///
/// A wait fails once `time_limit` has passed, unless that is zero, or the signal is committed and work is going on.
void execute(devices::Stream& stream, Submission& submission, std::chrono::duration<double> time_limit);

/// Whether its commands may go to `stream` before those of earlier submissions have finished: the host has no part in
/// it but to signal its end.
bool can_start(const devices::Stream& stream, const Submission& submission);
/// Sends them. execute() must follow, for each submission in the order of their starts.
void start(devices::Stream& stream, Submission& submission);

}  // namespace anymetal::runtime
