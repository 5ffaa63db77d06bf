//! The order of glances and rehearsals. Each round is dearer than the last, and is made only if that left a doubt.

mod weigh;

use std::time::Duration;

use hangproof_kernel::machine::Context;
use hangproof_trace::event::Check;
use hangproof_trace::fact::MethodId;
use hangproof_world::{Footprint, Sight, World};

use super::approach::{self, Approach, Outlook};
use super::progress::Progress;
use super::rehearsal::{self, NoRehearsal, Rehearsal};
use super::subject::Subject;
use super::{Burden, Kind, laps, recursion};
use crate::glance::Glance;
use crate::judge::locate::{self, Level};
use crate::judge::{purpose, recursion_depth};

/// The milliseconds before each glance, by round. They are uneven, so that they cannot keep step with a loop.
const ROUNDS: [[u32; 5]; 4] =
    [[0, 31, 53, 71, 43], [59, 131, 71, 149, 47], [97, 127, 61, 113, 83], [151, 109, 173, 139, 163]];
/// Only a rate that keeps changing gets the rounds after these.
const USUAL_ROUNDS: usize = 3;
/// A thread that often waits can take long to give a step, and no other is watched meanwhile.
const MOST_SECONDS: f64 = 3.0;
/// In a check that must be shorter than this, the glances come closer together.
const UNHURRIED_CHECK: Duration = Duration::from_millis(2_400);
/// A glance that has missed a variable is followed by these, until one shows it.
const SECOND_GLANCES: [Sight; 6] =
    [Sight::Numbers, Sight::Numbers, Sight::Numbers, Sight::Numbers, Sight::Numbers, Sight::Everything];
/// Values are read for this many loops, from the innermost that stays put.
const WATCHED_LOOPS: usize = 5;
const SEARCHED_FRAMES: usize = 400;

pub struct Watch<'a> {
    check: &'a Check,
    /// Innermost first.
    levels: Vec<Level>,
    subjects: Vec<Subject>,
    /// The depth of the frame that began to match a regular expression.
    matcher: Option<u32>,
    pub glances: Vec<Glance>,
    burden: Burden,
    /// By its place among the subjects, the loop that keeps coming round, and what its rehearsals have shown.
    rehearsed: Option<(usize, Rehearsed)>,
    /// The subjects that were rehearsed to their end.
    passing: Vec<usize>,
}

#[derive(Default)]
struct Rehearsed {
    footprint: Footprint,
    first: Option<Rehearsal>,
    /// The laps of each of the last that have shown a standstill.
    standstills: Vec<usize>,
    approach: Option<Approach>,
}

impl<'a> Watch<'a> {
    pub fn new(world: &mut World, check: &'a Check, burden: Burden) -> Option<Watch<'a>> {
        let levels = locate::loops_in(world, &check.stack, check.steady_depth, SEARCHED_FRAMES).ok()?;
        let matcher = recursion::matcher_depth(world, &check.stack);
        let levels: Vec<Level> = levels.into_iter().filter(|it| matcher.is_none_or(|depth| it.depth < depth)).collect();
        let subjects = levels
            .iter()
            .take(WATCHED_LOOPS)
            .filter_map(|level| Subject::new(world, level, &check.stack).ok())
            .collect();
        Some(Watch {
            check,
            levels,
            subjects,
            matcher,
            glances: Vec::new(),
            burden,
            rehearsed: None,
            passing: Vec::new(),
        })
    }

    /// From the first glance to the last.
    pub fn seconds(&self) -> f64 {
        self.glances.last().zip(self.glances.first()).map_or(0.0, |(last, first)| last.seconds() - first.seconds())
    }

    pub fn run(&mut self, context: &mut Context) -> Option<Kind> {
        let depths = self.subjects.iter().map(|it| it.invocation.depth).chain(self.matcher);
        let lowest_depth = depths.chain(recursion_depth(&self.check.stack)).min()?;
        // A sleeper needs time to come round, and more of it if that was too little.
        let is_sleeper = context.world.setting().is_sleeper;
        let stretch = if is_sleeper { 2 << self.check.earlier_checks.saturating_sub(1).min(1) } else { 1 };
        let is_hurried = self.check.fills_heap
            || context.world.allowance().is_some_and(|time| time < UNHURRIED_CHECK || self.check.earlier_checks > 0);
        let haste = if is_hurried { 3 } else { 1 };
        let (mut kind, mut sight) = (None, Sight::Numbers);
        for (round, intervals) in ROUNDS.into_iter().enumerate() {
            for interval in intervals {
                if self.seconds() > MOST_SECONDS * f64::from(stretch) {
                    return self.weigh(&mut context.world);
                }
                // The first shows the objects that stay the same.
                let sight = if self.glances.is_empty() { Sight::Everything } else { sight };
                self.glance(context, interval * stretch / haste + 1, lowest_depth, sight)?;
                for second_sight in SECOND_GLANCES {
                    let number =
                        self.rehearsed.as_ref().map(|&(number, _)| number).filter(|_| sight == Sight::Everything);
                    if number.is_some_and(|number| !self.subjects[number].was_seen()) {
                        self.glance(context, 1, lowest_depth, second_sight)?;
                    }
                }
            }
            kind = self.weigh(&mut context.world);
            if !is_working(kind.as_ref()) {
                if self.has_moved_on(&mut context.world) {
                    return None;
                }
                if !is_sleeper && self.rehearse(context) {
                    kind = self.weigh(&mut context.world);
                }
            }
            let is_done = match &kind {
                Some(Kind::Progress(_, Progress { limit: Some(_), is_settled, seconds, .. })) => {
                    *is_settled || seconds.is_none() && round + 1 >= USUAL_ROUNDS
                }
                // A thread that is filling the heap may not be there for long.
                Some(Kind::Standstill(..) | Kind::Progress(..)) if self.check.fills_heap => round > 0,
                Some(Kind::Recursion(..) | Kind::Backtracking(..)) => round > 0,
                _ => round + 1 >= USUAL_ROUNDS,
            };
            if is_done || round > 0 && self.descent().is_some() || context.solver.is_cancelled() {
                break;
            }
            let is_timed = round == 0 && self.approach().is_some_and(Approach::has_counter);
            sight = if is_working(kind.as_ref()) || is_timed { Sight::Numbers } else { Sight::Everything };
        }
        kind
    }

    fn glance(&mut self, context: &mut Context, millis: u32, lowest_depth: u32, sight: Sight) -> Option<()> {
        let glance = Glance::take(context, millis, lowest_depth, sight);
        let (glance, world) =
            (glance.inspect_err(|refusal| log::debug!("no glance: {refusal}")).ok()?, &mut context.world);
        self.subjects.iter_mut().for_each(|subject| subject.note(world, &glance));
        self.rehearsed.iter_mut().flat_map(|(_, it)| &mut it.approach).for_each(|approach| approach.note(world));
        self.glances.push(glance);
        Some(())
    }

    /// Whether the loops that were watched have ended, or one around them takes new work.
    fn has_moved_on(&self, world: &mut World) -> bool {
        match self.active(world) {
            Some(_) => self.is_by_design(world),
            None if recursion::descending(&self.glances).is_some() => false,
            None => self.levels.iter().all(|level| laps::count(world, level, &self.glances).is_none()),
        }
    }

    /// Whether the loop that keeps coming round is meant to.
    pub fn is_by_design(&self, world: &mut World) -> bool {
        let Some((level, _)) = self.active(world) else { return false };
        purpose::is_pool(level) || purpose::is_meant_to_be_endless(world, level) == Ok(true)
    }

    /// The method of a recursion whose stack has only grown.
    pub fn descent(&self) -> Option<MethodId> {
        let (first, last) = self.glances.first().zip(self.glances.last())?;
        recursion::descending(&self.glances)
            .filter(|&it| recursion::newest_depth(first, it) < recursion::newest_depth(last, it))
    }

    fn approach(&self) -> Option<&Approach> {
        self.rehearsed.as_ref()?.1.approach.as_ref()
    }

    /// Says whether that has shown anything.
    fn rehearse(&mut self, context: &mut Context) -> bool {
        let Some(number) = self.occupied(&mut context.world).and_then(|(level, _)| self.subject_of(level)) else {
            return false;
        };
        self.rehearsed.take_if(|(rehearsed, _)| *rehearsed != number);
        let is_first = self.rehearsed.is_none();
        let (subject, (_, seen)) =
            (&self.subjects[number], self.rehearsed.get_or_insert((number, Rehearsed::default())));
        // What could not be followed once is not tried again.
        if !is_first && seen.first.is_none() {
            return false;
        }
        let now = match rehearsal::make(context, subject, &mut seen.footprint) {
            Ok(now) => now,
            Err(NoRehearsal::Ends) if !self.passing.contains(&number) => {
                self.passing.push(number);
                return self.rehearse(context);
            }
            Err(_) => return false,
        };
        let outlook = approach::outlook(context, subject, &now, seen.first.as_ref());
        match outlook {
            Outlook::Standstill => seen.standstills.push(now.laps),
            _ => seen.standstills.clear(),
        }
        seen.approach = if let Outlook::Approach(approach) = outlook { Some(approach) } else { None };
        seen.first.get_or_insert(now);
        true
    }
}

/// Whether the numbers alone are enough to go on with.
fn is_working(kind: Option<&Kind>) -> bool {
    matches!(
        kind,
        Some(Kind::Progress(_, Progress { limit: Some(_), .. }) | Kind::Recursion(..) | Kind::Backtracking(..))
    )
}
