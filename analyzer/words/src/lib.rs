//! The wording that run-time findings and `scan` share. It knows neither, which keeps `scan` apart from the kernel.

mod java;
mod lines;
mod prose;
pub mod redact;

pub use java::{literal, number, simple_name, symbol};
pub use lines::{json_line, printable};
pub use prose::{count, duration, listed, some_names};
