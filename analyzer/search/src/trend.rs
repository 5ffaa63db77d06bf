//! Where there is no proof, a few glances show whether a thread gets anywhere.

mod ending;
mod exits;
mod laps;
mod near;
mod progress;
mod recursion;
mod series;
mod standstill;
mod subject;

use std::rc::Rc;

pub use ending::Proved;
use hangproof_kernel::machine::{Context, LoopInvocation, Stop};
use hangproof_trace::Verdict;
use hangproof_trace::event::Check;
use hangproof_world::{Class, World};
pub use progress::Progress;
pub use recursion::{Backtracking, Recursion};
pub use standstill::{Course, Standstill};
use subject::Subject;

use crate::glance::Glance;
use crate::judge::locate::{self, Level};
use crate::judge::{RECURSIVE_FRAMES, purpose};
use crate::judgement::{About, Judgement, Outcome, Reason};
use crate::prove::Failure;

/// The milliseconds before each glance. They are uneven, so that they cannot keep step with a loop.
const INTERVALS: [u32; 10] = [1, 53, 131, 71, 149, 43, 97, 127, 61, 167];
/// These are enough to see progress. The rest are taken only if there may be none.
const FIRST_GLANCES: usize = 5;
/// Values are read for this many loops, from the innermost that stays put.
const WATCHED_LOOPS: usize = 5;
const SEARCHED_FRAMES: usize = 400;

pub struct Trend {
    pub kind: Kind,
    pub glances: usize,
    /// From the first glance to the last.
    pub seconds: f64,
}

pub enum Kind {
    Standstill(Rc<LoopInvocation>, Standstill),
    Progress(Rc<LoopInvocation>, Progress),
    /// With the proof that it ends, or what stopped that.
    Recursion(Recursion, Result<Proved, Stop>),
    Backtracking(Backtracking),
}

impl Trend {
    pub fn verdict(&self) -> Verdict {
        match self.kind {
            Kind::Standstill(..) => Verdict::LikelyInfinite,
            Kind::Recursion(_, Ok(_)) => Verdict::Finite,
            _ => Verdict::LikelyFinite,
        }
    }
}

/// Most threads that are checked once are done before they would be checked again, and are spared the glances. A search
/// that was cut short has taken long enough.
pub fn is_due(context: &Context, check: &Check) -> bool {
    check.earlier_checks > 0 || context.world.setting().is_by_attach || context.solver.is_cancelled()
}

/// `may_stand` says whether a standstill would count.
pub fn watch(context: &mut Context, check: &Check, may_stand: bool) -> Option<Trend> {
    let world = &mut context.world;
    let levels = locate::loops_in(world, &check.stack, check.steady_depth, SEARCHED_FRAMES).ok()?;
    let matcher = recursion::matcher_depth(world, &check.stack);
    let levels: Vec<Level> = levels.into_iter().filter(|it| matcher.is_none_or(|depth| it.depth < depth)).collect();
    let subjects = levels.iter().take(WATCHED_LOOPS).filter_map(|level| Subject::new(world, level).ok()).collect();
    let mut watch = Watch { check, levels, subjects, matcher, glances: Vec::new(), may_stand };
    let depths = watch.subjects.iter().map(|it| it.invocation.depth).chain(matcher);
    let lowest_depth = depths.chain(recursion::lowest_depth(&check.stack)).min().unwrap_or(u32::MAX);
    // A sleeper needs time to come round, and more of it if that was too little.
    let stretch = if world.setting().is_sleeper { 2 << check.earlier_checks.saturating_sub(1).min(1) } else { 1 };
    let mut kind = None;
    for interval in INTERVALS {
        let glance = Glance::take(context, interval * stretch, lowest_depth).ok()?;
        let world = &mut context.world;
        watch.subjects.iter_mut().for_each(|subject| subject.note(world, &glance));
        watch.glances.push(glance);
        if watch.glances.len() == FIRST_GLANCES || watch.glances.len() == INTERVALS.len() {
            kind = watch.weigh(world);
            let is_settled = matches!(kind, Some(Kind::Progress(_, Progress { limit: Some(_), .. })));
            if is_settled || !may_stand && kind.is_none() {
                break;
            }
        }
    }
    let seconds = watch.glances.last()?.seconds() - watch.glances.first()?.seconds();
    if let Some(Kind::Recursion(recursion, proof)) = &mut kind {
        *proof = ending::prove(context, recursion);
    }
    Some(Trend { kind: kind?, glances: watch.glances.len(), seconds })
}

/// The time left for a loop that is proved to end. A forecast from the proof takes the loops inside it for as long as
/// they can be, and most end far sooner.
pub fn measured_seconds(context: &mut Context, check: &Check, Judgement { about, outcome }: &Judgement) -> Option<f64> {
    let has_inner_loops = !outcome.evidence()?.proposal.certificate.inner_heads.is_empty();
    match (about, has_inner_loops.then(|| watch(context, check, false))??.kind) {
        (About::Loop(proved, _), Kind::Progress(watched, progress)) if proved.place() == watched.place() => {
            progress.expected_seconds()
        }
        _ => None,
    }
}

/// A search that could not follow the loop says nothing against a standstill. One that saw a way out does.
pub fn may_be_endless(outcome: &Outcome) -> bool {
    !matches!(
        outcome,
        Outcome::Proved(..)
            | Outcome::Likely(..)
            | Outcome::Unknown(
                Reason::Withdrawn(_) | Reason::StaleValue | Reason::NoCertificate(Failure::Open(Stop::Exit(..)))
            )
    )
}

struct Watch<'a> {
    check: &'a Check,
    /// Innermost first.
    levels: Vec<Level>,
    subjects: Vec<Subject>,
    /// The depth of the frame that began to match a regular expression.
    matcher: Option<u32>,
    glances: Vec<Glance>,
    may_stand: bool,
}

impl Watch<'_> {
    fn weigh(&self, world: &mut World) -> Option<Kind> {
        // Whatever lies inside a loop that has come round has come and gone.
        let stays = |world: &mut World, level: &Level| laps::count(world, level, &self.glances);
        let active =
            self.levels.iter().rev().map_while(|level| Some((level, stays(world, level)?))).find(|it| it.1 > 0);
        let subject = active.and_then(|(level, _)| {
            self.subjects.iter().find(|it| (it.invocation.depth, it.invocation.head) == (level.depth, level.head))
        });
        let progress = subject.and_then(|subject| progress::of(world, subject, &self.glances, self.check));
        if let (None, Some(depth)) = (active, self.matcher) {
            return recursion::backtracking(world, &self.glances, depth).map(Kind::Backtracking);
        }
        if let Some(mut recursion) = recursion::of(world, &self.glances, active.map(|(level, _)| level.depth)) {
            // An interpreter recurses too, but one of its loops keeps coming round with no end in sight.
            let is_part = |(level, laps): (&Level, usize)| {
                let is_bounded = progress.as_ref().is_some_and(|it| it.limit.is_some());
                level.depth >= recursion.depth && (laps <= 2 || is_bounded || self.is_nested_in_itself(level))
            };
            if active.is_none_or(is_part) {
                let class = world.classes.method(recursion.place.method).ok()?.class.clone();
                recursion.is_enclosed = is_in_loop(self.levels.iter().filter(|it| it.depth < recursion.depth), &class);
                return Some(Kind::Recursion(recursion, Err(Stop::OutOfFuel)));
            }
        }
        // One invocation of such a loop cannot be told from the next.
        let ((level, laps), subject) = active.filter(|(level, _)| !self.is_nested_in_itself(level)).zip(subject)?;
        if purpose::is_pool(level) || purpose::is_meant_to_be_endless(world, level).ok()? {
            return None;
        }
        if let Some(mut progress) = progress {
            let is_outside = |it: &&Level| (it.depth, it.head) != (level.depth, level.head);
            progress.is_enclosed = is_in_loop(self.levels.iter().rev().take_while(is_outside), &level.method.class);
            return Some(Kind::Progress(subject.invocation.clone(), progress));
        }
        let is_waiting_for_flag = purpose::has_only_stop_flags(world, level).ok()?;
        let is_persistent = self.check.earlier_checks > 1 || world.setting().is_by_attach;
        let standstill =
            standstill::of(subject, laps, is_persistent).filter(|_| self.may_stand && !is_waiting_for_flag);
        Some(Kind::Standstill(subject.invocation.clone(), standstill?))
    }

    fn is_nested_in_itself(&self, level: &Level) -> bool {
        self.levels.iter().filter(|it| it.place == level.place).count() >= RECURSIVE_FRAMES
    }
}

/// Whether the same code has one of these loops around its work. Those of a server or a test runner are always there.
fn is_in_loop<'a>(mut around: impl Iterator<Item = &'a Level>, inner: &Class) -> bool {
    around.any(|level| level.method.class.family() == inner.family() || (inner.is_jdk() && !purpose::is_pool(level)))
}
