//! What a scan found, as text, JSON and SARIF. Nothing here can change a verdict.

mod finding;
mod inputs;
mod results;
pub mod sarif;
mod sources;
pub mod text;
mod words;

pub use finding::{Concern, Finding, Verdict};
pub use results::Scan;
pub use sources::Sources;
