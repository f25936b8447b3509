#include "runtime/loaded_design.hpp"

#include <algorithm>
#include <utility>

#include "core/allocate.hpp"
#include "machine/check/deadlock.hpp"
#include "runtime/depth_search.hpp"

namespace ironsand {
namespace {

std::shared_ptr<std::byte> memory_for(const Image& image, const LoadedDesign::Memory& source) {
  if (source.shared) return source.shared;
  // A later sequence may reach memory that the design does not declare.
  return allocate_tile_memory(image.memory_bytes,
                              source.kept != nullptr ? Image::max_memory_bytes : 0);
}

}  // namespace

LoadedDesign::LoadedDesign(Design design, Memory memory, const Options& options)
    : design_(std::move(design)),
      options_(options),
      source_(std::move(memory)),
      configuration_(compile_configuration(design_.ir())),
      memory_(memory_for(*configuration_, source_)),
      machine_(configuration_, memory_, options, !source_.shared) {
  // A prediction outlives its call, so it must not be made from an Image that can change.
  if (source_.kept == nullptr) {
    own_ = std::make_shared<Sequence>(
        Sequence{design_, configuration_, {configuration_, machine_, options_}});
  }
  machine_.report_warnings();
}

LoadedDesign::Sequence LoadedDesign::sequence_of(Design shown, std::shared_ptr<const Image> image) {
  timing::Predictor predictor(image, machine_, options_);
  return {std::move(shown), std::move(image), std::move(predictor), ++last_serial_};
}

std::shared_ptr<LoadedDesign::Sequence> LoadedDesign::add(Design shown, const ir::Body& body,
                                                          Location where,
                                                          std::span<const Diagnostic> warnings) {
  for (const Diagnostic& warning : warnings) machine_.warn(warning);
  auto image = compile_sequence(*configuration_, body, where);
  if (!covers(*configuration_, *image)) {
    const auto known = static_cast<ir::BufferId>(configuration_->design.buffers.size());
    open_to_registers(*configuration_, *image);
    machine_.open_to_registers();
    machine_.mark_written(source_.kept->restore(*configuration_, memory_.get(), known));
    first_valid_serial_ = last_serial_ + 1;
    if (!image->writes_registers) image = compile_sequence(*configuration_, body, where);
  }
  return std::make_shared<Sequence>(sequence_of(std::move(shown), std::move(image)));
}

void LoadedDesign::load_if_needed() {
  if (is_loaded_ || source_.shared) return;
  if (has_run_) std::fill_n(memory_.get(), configuration_->memory_bytes, std::byte{0});
  std::vector<ir::BufferId> inherited;
  if (source_.kept != nullptr) inherited = source_.kept->restore(*configuration_, memory_.get(), 0);
  machine_.load();
  machine_.mark_written(inherited);
}

CallResult LoadedDesign::run(Sequence& sequence, const Arguments& arguments,
                             ObservedCall* observed) {
  load_if_needed();
  is_loaded_ = false;
  has_run_ = true;
  const auto& [tensors, numbers, uses] = arguments;
  try {
    if (source_.kept != nullptr) machine_.use_sequence(sequence.image, sequence.serial, uses);
    machine_.record_marks(observed != nullptr);
    machine_.set_listener(observed != nullptr ? observed->begin(sequence.image, options_)
                                              : nullptr);
    source_.shared ? machine_.load_and_call(tensors, numbers) : machine_.call(tensors, numbers);
    auto recorded = sequence.predictor.predict(machine_.record());
    if (observed != nullptr) {
      observed->was_replayed = machine_.was_replayed();
      observed->set_timed({sequence.image, recorded});
    }
    is_loaded_ = true;
    machine_.report_warnings();
    return {Prediction(std::move(recorded))};
  } catch (const machine::Deadlock& deadlock) {
    machine_.report_warnings();
    Diagnostic error = deadlock.diagnostic();
    // The search runs the design from a load, which a sequence that loads others does not.
    const ir::Design& design = sequence.design.ir();
    if (!design.module) {
      if (const auto cure =
              find_curing_depth(design, deadlock.full_ends, tensors, numbers, options_))
        error.notes.push_back(*cure);
    }
    if (observed != nullptr) {
      observed->set_timed({.image = sequence.image,
                           .record = sequence.predictor.predict_deadlock(machine_.record()),
                           .deadlock = error,
                           .waits = deadlock.chain});
    }
    throw Error(std::move(error));
  } catch (const Error&) {
    machine_.report_warnings();
    throw;
  }
}

CallResult LoadedDesign::run_as_asked(Sequence& sequence, const Arguments& arguments,
                                      ObservedCall& call) {
  if (std::exchange(sanitized_for_, call.sanitized_for) != call.sanitized_for) sanitized_.reset();
  if (sanitized_for_ == 0 || options_.sanitize) return run(sequence, arguments, &call);
  if (!sanitized_) {
    Options chosen = options_;
    chosen.sanitize = true;
    sanitized_ = std::make_unique<LoadedDesign>(design_, source_, chosen);
  }
  const bool is_stale = std::exchange(sequence.sanitized_for, sanitized_for_) != sanitized_for_;
  if (source_.kept == nullptr) {
    sequence.sanitized = sanitized_->own_;
  } else if (is_stale || sequence.sanitized->serial < sanitized_->first_valid_serial_) {
    const ir::Design& lowered = sequence.image->design;
    sequence.sanitized =
        sanitized_->add(sequence.design, lowered.sequence, lowered.sequence_where, {});
  }
  call.is_fresh = source_.shared || !sanitized_->is_loaded_;
  return sanitized_->run(*sequence.sanitized, arguments, &call);
}

CallResult LoadedDesign::call(Sequence& sequence, const Arguments& arguments) {
  if (sequence.serial < first_valid_serial_) {
    const ir::Design& lowered = sequence.image->design;
    sequence = sequence_of(sequence.design, compile_sequence(*configuration_, lowered.sequence,
                                                             lowered.sequence_where));
  }
  if (!CallScope::is_anyone_observing()) return run(sequence, arguments, nullptr);
  const std::size_t count = sequence.image->design.sequence.parameter_count;
  ObservedCall call{sequence.design,
                    sequence.image->design,
                    this,
                    source_.shared || !is_loaded_,
                    arguments.tensors.first(count),
                    arguments.numbers.first(count)};
  CallResult result;
  run_observed(call, [&] { result = run_as_asked(sequence, arguments, call); });
  return result;
}

void LoadedDesign::reload() {
  is_loaded_ = false;
  if (sanitized_) sanitized_->reload();
}

void LoadedDesign::unload() {
  if (sanitized_ && sanitized_->is_loaded_) {
    sanitized_->unload();
  } else {
    load_if_needed();
    is_loaded_ = false;
    has_run_ = true;
    machine_.set_listener(nullptr);
    machine_.come_to_rest();
    machine_.report_warnings();
    source_.kept->save(*configuration_, memory_.get());
  }
  reload();
}

}  // namespace ironsand
