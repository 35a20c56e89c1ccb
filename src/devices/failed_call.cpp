#include "devices/failed_call.h"

#include "ir/failed_calls.h"

namespace anymetal::devices {

ExecutionError failed_call_error(const Dispatch& dispatch, uint64_t report) {
  const ir::Kernel& kernel = dispatch.program->kernel();
  const ir::FailedCall failed = ir::describe_failed_call(kernel, report);
  return {failed.cause == ir::FailedCall::Cause::StackOverflow ? ExecutionError::Cause::StackOverflow
                                                               : ExecutionError::Cause::InvalidCall,
          kernel.title() + " " + failed.message + failed.place + ": " + failed.help};
}

}  // namespace anymetal::devices
