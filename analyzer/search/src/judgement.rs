//! What a check finds out, before any of it is put into words.

use std::rc::Rc;

use hangproof_kernel::checker::{Accepted, Gap, Proof};
use hangproof_kernel::machine::{HeldState, LoopInvocation, Stop};
use hangproof_trace::Verdict;
use hangproof_world::{Refusal, World};

use crate::prove::{Failure, Proposal};

pub struct Judgement {
    pub about: About,
    pub outcome: Outcome,
}

pub enum About {
    /// With the thread's state in it, if that could be read.
    Loop(Rc<LoopInvocation>, Option<HeldState>),
    /// No loop was found, and one method keeps coming back in the stack.
    Recursion,
    /// No loop was found, and the thread sleeps, waits or is parked.
    Wait,
    Nothing,
}

pub enum Outcome {
    Proved(Evidence, Proof),
    /// The loop repeats itself for as long as all goes on as it does now, but no verdict follows from that.
    Likely(Evidence, Gap),
    Unknown(Reason),
}

/// A certificate that the checker accepted.
pub struct Evidence {
    pub proposal: Proposal,
    pub accepted: Accepted,
}

#[derive(Clone, Debug)]
pub enum Reason {
    /// No loop came round twice in this many steps.
    NoLoop(u64),
    /// Each loop that was seen ended, and none around it came round in this many steps.
    OnlyShortLoops(u64),
    /// None of the newest frames that stayed put is in a loop.
    NoLoopInSteadyFrames,
    /// The thread was never suspended where its values can be read. This was the last obstacle.
    NeverReadable(Refusal),
    /// The thread, or something that it runs or reads, could not be had.
    Unavailable(Refusal),
    NoCertificate(Failure),
    /// By the values in memory the loop ends at once, yet the thread stays in it.
    StaleValue,
    /// The real thread did not bear a proof out.
    Withdrawn(Refusal),
    /// A brief check has a certificate that the loop never ends. To prove it takes a long hold.
    NeedsLongHold,
    /// The loop is meant to be endless, so no proof was sought.
    ByDesign,
}

/// How long a loop that ends will take.
#[derive(Clone, Copy, Debug, Default)]
pub struct Forecast {
    pub iterations: Option<f64>,
    /// From the end of the timing.
    pub seconds: Option<f64>,
    /// The loop ended while it was timed.
    pub has_ended: bool,
}

/// What became of a judgement when the thread moved on.
pub enum Confirmation {
    Stands,
    /// `is_enclosed` says that a loop around this one was not decided.
    Ends {
        bound: u128,
        forecast: Forecast,
        is_enclosed: bool,
    },
    /// The loop ends too soon to explain the spin, so the judgement on the held loop counts.
    FallsBack,
    /// It stays unknown, for a better reason.
    Doubted(Reason),
    Withdrawn(Reason),
}

impl Outcome {
    /// Evidence that is no proof counts as `unknown`.
    pub fn verdict(&self) -> Verdict {
        match self {
            Outcome::Proved(_, proof) => proof.verdict(),
            Outcome::Likely(..) | Outcome::Unknown(_) => Verdict::Unknown,
        }
    }

    pub fn evidence(&self) -> Option<&Evidence> {
        match self {
            Outcome::Proved(evidence, _) | Outcome::Likely(evidence, _) => Some(evidence),
            Outcome::Unknown(_) => None,
        }
    }

    /// Whether it went through many laps or objects without a period, which a longer run may find.
    pub fn needs_more_laps(&self, world: &World) -> bool {
        const MANY: u64 = 20_000;
        let has_walked = self.failure().is_some() && world.snapshot.footprint().cost() as u64 > MANY;
        has_walked || matches!(self.failure(), Some(Failure::Aperiodic(MANY..)))
    }

    pub fn needs_long_hold(&self) -> bool {
        matches!(self, Outcome::Unknown(Reason::NeedsLongHold))
    }

    pub(crate) fn failure(&self) -> Option<&Failure> {
        if let Outcome::Unknown(Reason::NoCertificate(failure)) = self { Some(failure) } else { None }
    }

    /// If the loop was seen to end when it was run ahead, in how many laps.
    pub(crate) fn laps_to_exit(&self) -> Option<u64> {
        if let Failure::Stopped { stop: Stop::Exit(..), lap } = self.failure()? { Some(lap + 1) } else { None }
    }
}

impl From<Refusal> for Reason {
    fn from(refusal: Refusal) -> Reason {
        Reason::Unavailable(refusal)
    }
}
