//! The two ways to hold a thread, behind one face.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hangproof_trace::event::Conclusion;

use crate::ahead::Suspension;
use crate::jdk::Jdk;
use crate::jvm::{Env, Failure, Inspector, Object, Result};
use crate::recorder::{Progress, Record, Recorder};

/// The thread goes free when this is dropped.
pub enum Grip<'t> {
    Step(Recorder<'t>),
    /// For a JVM that does not grant single steps.
    Ahead(Suspension<'t>),
}

/// Why a thread was let go.
pub fn overdue(hold: Duration) -> Failure {
    Failure(format!("the thread was let go after {hold:?}, which is all that hold= allows"))
}

impl<'t> Grip<'t> {
    pub fn take(
        env: Env<'t>,
        jdk: &'t Arc<Jdk>,
        inspector: &'t Arc<Inspector>,
        thread: &'t Object,
        hold: Duration,
        deadline: Instant,
    ) -> Grip<'t> {
        if env.can_step() {
            Grip::Step(Recorder::start(env, jdk.clone(), inspector.clone(), thread, deadline))
        } else {
            Grip::Ahead(Suspension::start(env, jdk, inspector, thread, hold))
        }
    }

    pub fn ensure_held(&self) -> Result<()> {
        match self {
            Grip::Step(recorder) => recorder.ensure_held(),
            Grip::Ahead(suspension) => suspension.ensure_held(),
        }
    }

    /// Whether it is a thread of the agent's that lasts for this check.
    pub fn has_started(&self, thread: &Object) -> bool {
        matches!(self, Grip::Ahead(suspension) if suspension.has_started(thread))
    }

    pub fn poll(&self) -> (Vec<Record>, Progress) {
        match self {
            Grip::Step(recorder) => recorder.poll(),
            Grip::Ahead(suspension) => {
                (Vec::new(), suspension.ensure_held().map_or_else(Progress::Lost, |()| Progress::Held))
            }
        }
    }

    /// Lets a held thread run unobserved for a while.
    pub fn coast(&mut self, time: Duration) {
        match self {
            Grip::Step(recorder) => recorder.coast(time),
            Grip::Ahead(suspension) => suspension.run_for(time),
        }
    }

    /// Lets the thread go for good.
    pub fn lose(&mut self, reason: Failure) {
        match self {
            Grip::Step(recorder) => recorder.lose(reason),
            Grip::Ahead(suspension) => suspension.lose(reason),
        }
    }

    /// Lets the thread go with an `Error` that carries the finding.
    pub fn throw(self, conclusion: &Conclusion) -> Result<()> {
        match self {
            Grip::Step(recorder) => recorder.throw(conclusion.text.clone()),
            Grip::Ahead(suspension) => suspension.throw(&conclusion.text, conclusion.loop_depth),
        }
    }
}
