#pragma once

#include <string>
#include <vector>

#include "trace/format/file.h"

namespace anymetal::trace::format {

struct Command {
  const Context& context() const {
    return std::visit([](const auto& each) -> const Context& { return each.context; }, action);
  }
  const Dispatch* dispatch() const { return std::get_if<Dispatch>(&action); }
  /// What users call it: "3" for the third dispatch, and "b3" for the third copy or fill.
  std::string name() const { return (dispatch() ? "" : "b") + std::to_string(number); }

  std::variant<Dispatch, Copy, Fill> action;
  size_t number = 0;
  std::optional<Outcome> outcome;  ///< Only the last command may lack one.
};

/// A file that has been read. Each Id in it names a record, and each range lies inside what it is a range of.
class Capture {
 public:
  /// Throws Error if the file is missing, truncated or damaged.
  explicit Capture(const std::string& path);

  /// Throws Error if it is damaged.
  std::string blob(Id id) const;
  size_t blob_size(Id id) const { return blobs_[id].size; }
  /// Empty for kNone.
  std::span<const Reference> references(Id id) const;

  Process process;
  std::vector<Source> sources;
  std::vector<Pipeline> pipelines;
  std::vector<Allocation> allocations;
  std::vector<Resource> resources;
  std::vector<Sampler> samplers;
  std::vector<Queue> queues;
  std::vector<CommandBuffer> command_buffers;
  std::vector<Encoder> encoders;
  std::vector<Event> events;
  std::vector<Failure> failures;
  std::vector<Command> commands;                        ///< In the order in which they ran.
  std::vector<std::pair<size_t, EventUse>> event_uses;  ///< Each with the number of commands before it.
  size_t dispatches = 0;

 private:
  class Builder;

  [[noreturn]] void damaged(const std::exception& cause) const;

  std::string path_;
  Reader reader_;
  std::vector<Frame> blobs_;
  std::vector<References> references_;
};

/// `r3 "Energies"`, or `r3`. Resources are counted from 1.
std::string name_of_resource(const Capture& capture, Id resource);
/// Whether it is the rasteriser's kernel around a vertex or fragment function.
bool is_draw_stage(const Pipeline& pipeline);

/// `dispatch 3 (kernel 'carve', encoder "Carve")`, or `copy b1`.
std::string describe(const Capture& capture, const Command& command);

}  // namespace anymetal::trace::format
