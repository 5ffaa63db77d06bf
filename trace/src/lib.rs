//! What the agent and the analyzer say to each other, and how it travels.
//!
//! The types in [`event`], [`question`], [`fact`] and [`wait`] are also the saved trace format. It is positional: add
//! enum variants at the end, and change no existing type without a new format version and a migration.

pub mod channel;
pub mod event;
pub mod fact;
pub mod file;
mod ids;
pub mod options;
pub mod question;
#[cfg(test)]
mod samples;
mod steady;
pub mod text;
mod verdict;
pub mod wait;

pub use steady::steady_frames;
pub use verdict::{HANG_STATUS, Verdict};
