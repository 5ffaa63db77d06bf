//! The scanned classes: how they are read, linked and decoded.

mod body;
pub mod effects;
pub mod input;
pub mod iterators;
mod program;
mod targets;

pub use body::{Body, can_throw};
pub use program::{Class, Field, Program, Routine};
