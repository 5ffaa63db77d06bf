//! Executes a method on unknown arguments and an unknown heap. The states that it gives cover every real execution.

mod calls;
mod context;
mod domain;
mod memory;
mod oracle;
mod queries;
mod replay;
mod state;
mod symbols;
mod walk;
mod witness;

pub use context::{Allowance, Drift, GaveUp, Machine, Memory, QUERIES};
pub use domain::Cause;
pub use oracle::{Oracle, Solution};
pub use state::{Risk, State};
pub use symbols::{Address, Cell, Meaning, Origin, Symbols};
pub use walk::{Exit, Laps, catches};
pub use witness::{LENGTH_LIMIT, Spot, Witness};
