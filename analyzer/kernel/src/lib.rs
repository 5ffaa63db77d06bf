//! All that a proof trusts, beyond the instructions, the solver and the agent's facts. It never searches, and words
//! no finding. Each module uses only those before it: [`machine`], [`models`], [`holds`], [`premises`], [`checker`].
//! [`waits`] is the checker for threads that wait.

pub mod checker;
pub mod holds;
pub mod machine;
pub mod models;
pub mod premises;
pub mod waits;

use hangproof_trace::event::Check;
use hangproof_world::World;

/// Sets the machine up for one check.
pub fn context(world: World, check: &Check) -> machine::Context {
    machine::Context::with(world, check.java_version, holds::of(check.recorder), models::of(check.java_version))
}
