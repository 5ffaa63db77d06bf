//! The two ways to hold a thread: how its state is read, what it can show, and how it confirms a proof.

mod stepped;
mod steps;
mod suspended;

use hangproof_trace::event::Recorder;
pub use steps::is_held_at_jump_to_itself;
pub use suspended::run_for;

use crate::machine::Hold;

pub(crate) fn of(recorder: Recorder) -> &'static dyn Hold {
    match recorder {
        Recorder::Step | Recorder::Probes => &stepped::Stepped,
        Recorder::Ahead => &suspended::Suspended,
    }
}
