#include "devices/time_limit.h"

#include <sstream>

namespace anymetal::devices {

ExecutionError time_limit_error(const Dispatch& dispatch, uint32_t line, std::optional<uint64_t> finished_groups) {
  std::ostringstream message;
  message << dispatch.program->kernel().title() << " was ";
  if (dispatch.stop.stop_requested()) return {ExecutionError::Cause::Timeout, message.str() + "cancelled"};
  message << "stopped at the time limit of " << dispatch.time_limit.count() << " s";
  if (line != 0) message << ", in the loop at line " << line;
  if (finished_groups) {
    const uint64_t* count = &dispatch.words[ir::kGroupCountWord];
    message << "; " << *finished_groups << " of " << count[0] * count[1] * count[2] << " threadgroups finished";
  }
  message << ". ANYMETAL_TIMEOUT sets the limit in seconds, and 0 lifts it.";
  return {ExecutionError::Cause::Timeout, message.str()};
}

}  // namespace anymetal::devices
