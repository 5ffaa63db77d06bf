//! The conversation of a check. The agent opens it; from then on the analyzer commands and the agent answers.
//!
//! ```text
//! agent                                    analyzer
//! Check, then Hold, Lost or Released ->
//!                                    <-    Resume, Coast, Seize, Glance (any number of times)
//! (Steps | Peek)*, Hold or Lost      ->
//!                                    <-    Release              (any number of times)
//! Steps*, Released                   ->
//!                                    <-    Ask                  (any number of times)
//! Released?, Answer                  ->
//!                                    <-    KeepsLocks?, ByDesign?, Conclude; or Insist
//! ... more checks, on other threads ...
//! Tell                               ->
//!                                    <-    Reports
//! ```
//!
//! A check is *brief* at first: the thread runs while the analyzer searches, and the agent ends each hold after a
//! moment. `Insist` asks for the same check again with a long hold.
//!
//! Threads that wait have a check of their own: see [`wait`](crate::wait).
//!
//! `hangproof attach` first sends `AttachRequest`. It hears `Publish` for `Tell`, sends no `Reports`, and hears
//! `AttachResult` last.

use serde::{Deserialize, Serialize};

use crate::Verdict;
use crate::fact::{Fact, FrameValues, MethodId};
pub use crate::fact::{Place, Recorder, Stack};
use crate::question::Question;
use crate::wait::{Settlement, WaitCheck};

/// From the agent to the analyzer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    Check(Check),
    /// Instructions that the thread began, in order. The one at which it is then held is not among them: it opens
    /// the steps of the next `Resume`.
    Steps(Vec<Run>),
    Peek(Peek),
    Hold(Hold),
    /// The thread could not be held: it ended, blocked or gave no step in time. Questions about classes and methods
    /// are still answered, and `Conclude` must follow.
    Lost(String),
    Answer(Vec<Fact>),
    /// Asks for the reports of these concluded checks, by number. Any other concluded check is forgotten.
    Publish(Vec<u32>),
    AttachResult(AttachResult),
    /// The thread runs until it is seized. The heap can still be read meanwhile, but it moves.
    Released,
    /// As `Publish`, with a choice for the report file and another for standard error. Each report has only one of
    /// its two forms.
    Tell {
        filed: Vec<u32>,
        shown: Vec<u32>,
    },
    Wait(WaitCheck),
}

/// Ends the round that an `AttachRequest` asked for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AttachResult {
    /// The names of the threads on which `on-hang` acted.
    pub acted_on: Vec<String>,
    pub failure: Option<String>,
    /// The names of those for which there was no time.
    pub unchecked: Vec<String>,
}

/// From the analyzer to the agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Command {
    Resume(Resume),
    Ask(Question),
    Conclude(Conclusion),
    Reports(Vec<Report>),
    /// Lets the thread run at full speed for this many milliseconds. `Hold` or `Lost` follows, without steps.
    Coast(u32),
    AttachRequest(AttachRequest),
    /// Lets the thread run on. This many of its steps are recorded first, if it has any.
    Release(u64),
    /// Holds a released thread wherever it is.
    Seize,
    /// Ends a brief check that has found a certificate that the loop never ends.
    Insist,
    /// The loop of the conclusion that follows is meant to be endless.
    ByDesign,
    /// As `Coast`, once the search is over, and even if that has used up the time for holds. A long hold that is given no
    /// time stays where it is.
    Glance(u32),
    /// A glance that leaves the thread's compiled code and all other threads alone where it can, and so shows no objects.
    Look(u32),
    /// A line for the report file, in case the thread or the JVM ends before the check does.
    Reserve(String),
    /// Ends a check of waits.
    Settle(Vec<Settlement>),
    /// The loop of the conclusion that follows is infinite, and lets go of no lock.
    KeepsLocks,
}

/// Asks for one round of checks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AttachRequest {
    /// In the agent's grammar.
    pub options: String,
    /// Patterns of thread names. Without any, the threads that spin are meant.
    pub threads: Vec<String>,
}

/// Opens the check of one thread. Object, class and method ids mean nothing outside their check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    /// Counts the checks in this JVM, from 1.
    pub number: u32,
    pub pid: u32,
    pub java_version: u32,
    /// The one that is expected to record the loop.
    pub recorder: Recorder,
    pub thread_name: String,
    /// `Thread.getId()`.
    pub thread_id: u64,
    pub is_virtual: bool,
    /// How long the watchdog has seen the thread spin.
    pub spun_millis: u64,
    /// How many times this spin was checked before. Later checks may work harder.
    pub earlier_checks: u32,
    pub fills_heap: bool,
    /// The last stack that the watchdog sampled.
    pub stack: Stack,
    /// The depth of the deepest frame that was there in every sample.
    pub steady_depth: u32,
    /// How long ago the agent began this check, the analyzer's start-up included.
    pub elapsed_micros: u64,
}

/// Consecutive steps in one frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub method: MethodId,
    pub depth: u32,
    pub pcs: Vec<u16>,
}

/// The thread stands still, before the instruction of its newest frame. With the `ahead` recorder it may be anywhere:
/// see [`Stance`](crate::fact::Stance).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    /// Counts the holds of this check, from 0.
    pub number: u32,
    pub stack: Stack,
}

/// Lets the thread take at least one step, and holds it again at `stop`, or wherever it is when a limit is reached.
///
/// Probes leave out the steps of methods that have none, and those just before an exception, and these do not count
/// towards `max_steps`. No step is left out if there are `watches`, or if the thread starts from `stop`.
///
/// The `ahead` recorder sees no steps. It lets the thread run for `max_millis`, or for a moment if that is 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resume {
    pub max_steps: u64,
    pub max_millis: u32,
    pub stop: Option<Stop>,
    /// Each of these instructions gives a [`Peek`], the first `peeks_per_watch` times that it is executed.
    pub watches: Vec<Place>,
    pub peeks_per_watch: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stop {
    pub place: Place,
    pub depth: u32,
    /// The thread is held when it comes to the place for this many times, not counting where it stands.
    pub arrivals: u32,
}

/// The newest frame at the first step after a watched instruction: the callee with its arguments, or, after a native
/// call, the caller with the result on its operand stack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Peek {
    pub watch: Place,
    pub frame: FrameValues,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conclusion {
    pub verdict: Verdict,
    /// Names the loop in the same way in every check. Empty if no loop was found.
    pub loop_key: String,
    /// The depth of the loop's frame, or 0 if no loop was found.
    pub loop_depth: u32,
    /// The finding, for the `Error` that `on-hang=throw` raises.
    pub text: String,
}

/// One finding, about one thread or several in the same loop.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// Whole lines for standard error.
    pub text: String,
    /// One line, without its line break.
    pub json: String,
}
