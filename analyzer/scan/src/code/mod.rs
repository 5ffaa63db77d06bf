//! The scanned classes: how they are read, linked and decoded, and what the whole of them shows about each part.

mod body;
mod class;
mod construction;
mod effects;
mod failures;
mod graph;
pub mod input;
pub mod iterators;
mod operands;
mod program;
mod survey;
mod targets;

pub use body::{Body, can_throw};
pub use class::{Class, Field, Routine};
pub use effects::{Effects, Region, used_class};
pub use program::Program;
pub use survey::Survey;
