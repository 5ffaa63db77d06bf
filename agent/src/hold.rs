//! The ways to hold a thread, behind one trait.

pub mod instrument;
pub mod junit;
mod recorder;
mod suspension;
pub mod wake;

use std::sync::Arc;
use std::time::{Duration, Instant};

use hangproof_trace::event::{self, Conclusion};
use hangproof_trace::fact::Stance;

use crate::jdk::Jdk;
use crate::jdk::frames::LiveFrame;
use crate::jvm::{Env, Failure, Frame, Global, Inspector, Method, Object, Result};
use recorder::Recorder;
pub use recorder::{Goal, Plan, on_probe, on_step};
use suspension::Suspension;
pub use suspension::{numbers_in_frame, require_readable_frames};

/// Keeps one thread still for a check. The thread goes free when this is dropped.
pub trait Hold {
    /// What reports call this way of holding, for code that probes record or do not.
    fn recorder(&self, is_probed: bool) -> event::Recorder;

    fn have_probes_recorded(&self, _method: Method) -> bool {
        false
    }

    /// Whether it is a thread of the agent's that lasts for this check.
    fn has_started(&self, _thread: &Object) -> bool {
        false
    }

    /// Whether it stands in a sleep that a thread which has since ended may have interrupted.
    fn may_have_been_interrupted(&self) -> bool {
        false
    }

    /// Whether it stands in a read that may have got some bytes.
    fn may_be_taking_input(&self) -> bool {
        false
    }

    /// Whether it goes on in compiled code that may have values of the heap at hand.
    fn may_keep_values(&self) -> bool {
        false
    }

    fn ensure_held(&self) -> Result<()>;

    /// Waits a moment for the thread to be held, and takes what has been recorded so far.
    fn poll(&self) -> (Vec<Record>, Progress);

    /// How far the thread has come with its newest instruction.
    fn stance(&self) -> Result<Stance>;

    /// The newest frames, with their values.
    fn frames(&self, count: u32) -> Result<Vec<LiveFrame>>;

    /// The same, as far as they can be read. `may_stop` says whether other threads may be stopped for it.
    fn glimpse(&self, count: u32, _may_stop: bool) -> Result<Vec<LiveFrame>> {
        self.frames(count)
    }

    /// The keys of the monitors that the thread owns. This serves explanations, so it may come up empty.
    fn owned_monitors(&self, _monitors: Vec<(usize, Global)>) -> Vec<usize> {
        Vec::new()
    }

    /// Lets a held thread go on by the plan, for at most `time`. A suspended one shows no steps, and follows no plan.
    fn resume(&mut self, _plan: Plan, _time: Duration) {}

    /// Ends the present leg as soon as may be.
    fn hurry(&mut self) {}

    /// Lets the thread run unobserved, until it is seized.
    fn release(&mut self);

    /// Asks a thread that is not held yet, or has been released, to stop. [`Hold::poll`] says when it has.
    fn seize(&mut self);

    /// Lets the thread go for good.
    fn lose(&mut self, reason: Failure);

    /// Lets the thread go with a `java.lang.Error` that carries the finding.
    fn throw(self: Box<Self>, conclusion: &Conclusion) -> Result<()>;
}

/// For a check of waits, which holds no thread.
pub struct Nobody;

const NOBODY: &str = "no thread is held";

impl Hold for Nobody {
    fn recorder(&self, _is_probed: bool) -> event::Recorder {
        event::Recorder::Ahead
    }

    fn ensure_held(&self) -> Result<()> {
        Ok(())
    }

    fn poll(&self) -> (Vec<Record>, Progress) {
        (Vec::new(), Progress::Lost(NOBODY.into()))
    }

    fn stance(&self) -> Result<Stance> {
        Err(NOBODY.into())
    }

    fn frames(&self, _count: u32) -> Result<Vec<LiveFrame>> {
        Err(NOBODY.into())
    }

    fn release(&mut self) {}

    fn seize(&mut self) {}

    fn lose(&mut self, _reason: Failure) {}

    fn throw(self: Box<Self>, _conclusion: &Conclusion) -> Result<()> {
        Err(NOBODY.into())
    }
}

pub enum Record {
    Run { method: Method, depth: u32, pcs: Vec<u16> },
    Peek { watch: Frame, frame: LiveFrame },
}

pub enum Progress {
    Running,
    Held,
    Lost(Failure),
}

/// The thread runs on until it is seized. It is held by single steps or by suspension, whichever the inspector has the
/// means for.
pub fn prepare<'t>(
    env: Env<'t>,
    jdk: &'t Arc<Jdk>,
    inspector: &'t Arc<Inspector>,
    thread: &'t Object,
    limit: Duration,
    deadline: Instant,
) -> Box<dyn Hold + 't> {
    if inspector.suspends() {
        Box::new(Suspension::new(env, jdk, inspector, thread, limit))
    } else {
        Box::new(Recorder::new(env, jdk.clone(), inspector.clone(), thread, deadline))
    }
}

/// A way to hold a thread that leaves its compiled code alone, if an inspector that steps can have one too.
pub fn prepare_suspension<'t>(
    env: Env<'t>,
    jdk: &'t Jdk,
    inspector: &'t Arc<Inspector>,
    thread: &'t Object,
    limit: Duration,
) -> Result<Box<dyn Hold + 't>> {
    suspension::require_readable_frames(env)?;
    inspector.take_means_to_suspend()?;
    let suspension = Suspension::new(env, jdk, inspector, thread, limit);
    suspension.ensure_ready()?;
    Ok(Box::new(suspension))
}

/// Fails if no thread of this JVM can be held and read.
pub fn require_means(env: Env) -> Result<()> {
    if env.can_step() { Ok(()) } else { suspension::require_readable_frames(env) }
}

/// Steps are better where the JVM grants them, but not for a sleeper, whose next step may be seconds away.
pub fn inspector(env: Env, is_sleeper: bool, suspender: Option<Arc<Inspector>>) -> Result<Inspector> {
    let suspending = || Inspector::suspending(env, suspender.clone());
    if !env.can_step() {
        return suspending();
    }
    let for_sleeper = (is_sleeper && suspension::require_readable_frames(env).is_ok()).then(suspending);
    for_sleeper.and_then(Result::ok).map_or_else(|| Inspector::stepping(env, suspender), Ok)
}

/// Why a thread was let go.
pub fn overdue(limit: Duration) -> Failure {
    Failure(format!("the thread was let go after {limit:?}, which is all that hold= allows"))
}
