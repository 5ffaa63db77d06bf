//! The finding, in the user's own names. Nothing here can change a verdict: what cannot be explained is left out.

mod advice;
mod course;
mod describe;
mod exits;
mod explain;
mod finding;
mod likely;
mod names;
mod observe;
mod outside;
mod page;
mod picture;
mod proof;
mod reason;
mod recursion;
mod regex;
mod rhino;
mod route;
mod scene;
mod screen;
mod series;
mod source;
mod waits;

pub use explain::Explainer;
pub use finding::Finding;
use hangproof_words::{printable, redact};
pub use page::page;
pub use screen::{on_one_screen, reports};
pub use waits::{explain_waits, idle_threads};
