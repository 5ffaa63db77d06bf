//! How the JVM's events reach the layers above, which this one must not name.

use std::sync::OnceLock;

use super::{Env, Frame, Object};

pub(super) static HANDLERS: OnceLock<Handlers> = OnceLock::new();

/// What the layers above do at each of the JVM's events.
pub struct Handlers {
    /// Comes before any of the application's code. On JDK 8 no Java code can run yet.
    pub on_early_start: fn(Env),
    pub on_start: fn(Env),
    pub on_death: fn(),
    pub on_collection: fn(),
    pub on_step: fn(Env, InspectorId, &Object, Frame),
    pub on_class_load: ClassRewriter,
}

/// Gets a loader, a name and a class file, and may replace the file.
type ClassRewriter = fn(Env, &Object, String, &[u8]) -> Option<Vec<u8>>;

/// Tells which inspector an event is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct InspectorId(pub(super) usize);

pub(super) fn handlers() -> &'static Handlers {
    HANDLERS.get().expect("the handlers are set before the JVM is joined")
}
