//! Where there is no proof, a few glances show whether a thread gets anywhere.

mod approach;
mod copy;
mod distance;
mod ending;
mod exits;
mod laps;
mod matching;
mod near;
mod progress;
mod recursion;
mod rehearsal;
mod series;
mod standstill;
mod subject;
mod text;
mod watch;

use std::rc::Rc;

pub use ending::Proved;
use hangproof_kernel::checker::Gap;
use hangproof_kernel::machine::{Context, LoopInvocation, OUT_OF_MEMORY, Stop};
use hangproof_trace::Verdict;
use hangproof_trace::event::Check;
use hangproof_trace::fact::MethodId;
use hangproof_world::World;
pub use matching::WorkLeft;
pub use progress::{Mover, Progress};
pub use recursion::{Backtracking, Recursion};
pub use standstill::{Course, Sign, Standstill};
use watch::Watch;

use crate::judgement::{About, Judgement, Outcome, Reason};
use crate::prove::Failure;

/// The JVM throws these with no test before them, so nothing shows how near one is.
const UNTESTED_FAULTS: [&str; 4] = [
    "java/lang/NullPointerException",
    "java/lang/ArrayStoreException",
    "java/lang/ClassCastException",
    "java/lang/ArrayIndexOutOfBoundsException",
];

pub enum Seen {
    Trend(Box<Trend>),
    /// The calls of this method have only piled up. That is no evidence either way, but worth a search.
    Descent(MethodId),
    /// A loop that is meant to be endless keeps coming round.
    ByDesign,
}

pub struct Trend {
    pub kind: Kind,
    pub glances: usize,
    /// From the first glance to the last.
    pub seconds: f64,
}

pub enum Kind {
    Standstill(Rc<LoopInvocation>, Standstill),
    Progress(Rc<LoopInvocation>, Progress),
    /// With the proof that it ends, or what stopped that, once it has been tried.
    Recursion(Recursion, Option<Result<Proved, Stop>>),
    /// Likewise with the work that is left.
    Backtracking(Backtracking, Option<Result<WorkLeft, Stop>>),
}

impl Trend {
    pub fn verdict(&self) -> Verdict {
        match self.kind {
            Kind::Standstill(..) => Verdict::LikelyInfinite,
            Kind::Recursion(_, Some(Ok(_))) => Verdict::Finite,
            _ => Verdict::LikelyFinite,
        }
    }
}

pub fn watch(context: &mut Context, check: &Check, burden: Burden) -> Option<Seen> {
    let mut watch = Watch::new(&mut context.world, check, burden)?;
    let kind = watch.run(context);
    if kind.is_none() && watch.is_by_design(&mut context.world) {
        return Some(Seen::ByDesign);
    }
    if let Some(method) = watch.descent().filter(|_| !matches!(kind, Some(Kind::Progress(..) | Kind::Standstill(..)))) {
        return Some(Seen::Descent(method));
    }
    let kind = match kind? {
        Kind::Recursion(recursion, _) => {
            let proof = ending::prove(context, &recursion);
            Kind::Recursion(recursion, Some(proof))
        }
        Kind::Backtracking(backtracking, _) => {
            let left = matching::work_left(context, &backtracking);
            Kind::Backtracking(backtracking, Some(left))
        }
        kind => kind,
    };
    Some(Seen::Trend(Box::new(Trend { kind, glances: watch.glances.len(), seconds: watch.seconds() })))
}

/// The time left for a loop that is proved to end. A forecast from the proof takes the loops inside it for as long as
/// they can be, and most end far sooner.
pub fn measured_seconds(context: &mut Context, check: &Check, Judgement { about, outcome }: &Judgement) -> Option<f64> {
    let has_inner_loops = !outcome.evidence()?.proposal.certificate.inner_heads.is_empty();
    let Seen::Trend(trend) = has_inner_loops.then(|| watch(context, check, Burden::Impossible))?? else { return None };
    match (about, trend.kind) {
        (About::Loop(proved, _), Kind::Progress(watched, progress)) if proved.place() == watched.place() => {
            progress.expected_seconds()
        }
        _ => None,
    }
}

/// What it takes to show a standstill, after what the search has found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Burden {
    Glances,
    /// The search could not rule some exit out.
    Rehearsals,
    Impossible,
}

impl Burden {
    /// A search that could not follow the loop says nothing against a standstill.
    pub fn after(world: &mut World, outcome: &Outcome) -> Burden {
        match outcome {
            Outcome::Unknown(Reason::NoCertificate(Failure::Open(Stop::Exit(_, thrown)))) => {
                let thrown = thrown.and_then(|class| world.classes.class(class).ok());
                match thrown {
                    Some(class) if class.is(OUT_OF_MEMORY) => Burden::Glances,
                    Some(class) if UNTESTED_FAULTS.iter().any(|name| class.is(name)) => Burden::Impossible,
                    _ => Burden::Rehearsals,
                }
            }
            Outcome::Likely(_, Gap::HeapMoves) => Burden::Rehearsals,
            Outcome::Proved(..) | Outcome::Likely(..) | Outcome::Unknown(Reason::Withdrawn(_) | Reason::StaleValue) => {
                Burden::Impossible
            }
            Outcome::Unknown(_) => Burden::Glances,
        }
    }
}
