#pragma once

#include "repair/edits/lead.h"

/// Each offers the repairs of one kind at a lead. Those that the finding's evidence describes cost least.
namespace tileprobe::repair::edits {

// formulas.cpp
void other_constant(const Lead& lead);
void other_operator(const Lead& lead);
void other_operand(const Lead& lead);
void swapped_operands(const Lead& lead);
void other_axis(const Lead& lead);

// steps.cpp
void removed_step(const Lead& lead);
void inserted_step(const Lead& lead);
void reordered_steps(const Lead& lead);

// guards.cpp
void guarded_domain(const Lead& lead);
void subtracted_maximum(const Lead& lead);
void exact_instruction(const Lead& lead);

// types.cpp
void other_round_mode(const Lead& lead);
void saturation(const Lead& lead);
void wider_values(const Lead& lead);
void wider_index(const Lead& lead);

// indices.cpp
void other_offset(const Lead& lead);
void other_length(const Lead& lead);
void other_buffer_size(const Lead& lead);

// storage.cpp
void initialised(const Lead& lead);
void valid_shape(const Lead& lead);
void exact_copy(const Lead& lead);
void spared_source(const Lead& lead);
void written_in_place(const Lead& lead);

// order.cpp
void queue_handoff(const Lead& lead);
void flag_pair(const Lead& lead);
void ordered_cores(const Lead& lead);

// host.cpp
void swapped_arguments(const Lead& lead);
void converted_argument(const Lead& lead);
void cleared_state(const Lead& lead);
void deserved_tolerance(const Lead& lead);

// pl.cpp: those that the `pl` dialect spells in its own way.
namespace pl {
void other_operator(const Lead& lead);
void other_round_mode(const Lead& lead);
void clamped_cast(const Lead& lead);
void wider_values(const Lead& lead);
void initialised(const Lead& lead);
void filled_padding(const Lead& lead);
}  // namespace pl

}  // namespace tileprobe::repair::edits
