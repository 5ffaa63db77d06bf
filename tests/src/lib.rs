//! The harness for tests that run the release build on real child JVMs.
//!
//! A [`Fixture`] is compiled into a [`Launch`], which starts a [`Jvm`]. No child outlives its test, and every wait
//! polls for a condition. A broken expectation panics with all that the child printed.

mod census;
mod collector;
mod compile;
mod finding;
mod fixture;
mod jdk;
mod judge;
mod jvm;
pub mod paths;
mod process;
mod slot;

pub use census::Census;
pub use collector::{Collector, Platform};
pub use finding::Finding;
pub use fixture::{Ends, Fixture};
pub use jdk::{Jdk, NEWEST_TESTED};
pub use judge::{Outcome, Trial};
pub use jvm::{Jvm, Launch};
pub use process::{DEADLINE, Output, Process, hangproof, poll};
pub use slot::Slot;
