//! What could end a wait.

use hangproof_trace::fact::ObjectId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Waker {
    /// It stays for as long as any one of these threads stands still.
    Owners(Vec<ObjectId>),
    /// Whoever has a reference to this.
    Reachers(ObjectId),
    AnyThread,
    /// Any thread. Left alone, it may end, but does nothing for the application.
    Dormant,
    /// The clock, the collector or the world, unless it is running already.
    Outside,
}
