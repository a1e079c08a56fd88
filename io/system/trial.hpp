#pragma once

// Bad input can make a library crash, loop or allocate without end, and only a process can be stopped then.

#include <functional>

namespace recon::io {

/// Runs the work in a copy of this process, and tells whether it returned or threw there. It did neither if
/// it crashed, or if one of its steps went past kMostTrialSeconds or kMostTrialBytes. The copy has only the
/// calling thread, so the work must wait for no other, and it must write to no file. Within a trial, or if
/// the system allows no further process, nothing is run and the answer is yes.
bool survives_trial(const std::function<void()>& work);

/// Ends a step of a trial, so that sound input may take long. Outside a trial it has no effect.
void note_trial_progress();

}  // namespace recon::io
