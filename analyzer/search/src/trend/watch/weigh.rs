//! Which loop the glances speak of, and what they say about it.

use hangproof_world::{Class, World};

use super::{Rehearsed, Watch};
use crate::judge::locate::Level;
use crate::judge::{RECURSIVE_FRAMES, purpose};
use crate::trend::progress::{self, Mover, Progress};
use crate::trend::subject::Subject;
use crate::trend::{Burden, Kind, laps, recursion, standstill};

/// A first check that comes this late knows as much as a second would.
const LONG_STAY_MILLIS: u64 = 3_000;

impl Watch<'_> {
    /// The outermost loop that has come round, and how often. Whatever lies inside it has come and gone.
    pub(super) fn active(&self, world: &mut World) -> Option<(&Level, usize)> {
        let stays = |level| Some((level, laps::count(world, level, &self.glances)?));
        let staying: Vec<(&Level, usize)> = self.levels.iter().rev().map_while(stays).collect();
        let position = staying.iter().position(|&(_, laps)| laps > 0)?;
        // A short loop that is begun again and again may be all that the glances catch of the one around it.
        let is_passing = |level: &Level| {
            self.subject_of(level).is_some_and(|it| self.passing.contains(&it) || self.subjects[it].was_begun_again())
        };
        let lasting = staying[..=position].iter().rev().find(|(level, _)| !is_passing(level));
        let in_recursion = || Some(&staying[position]).filter(|(level, _)| self.is_nested_in_itself(level));
        in_recursion().or(lasting).map(|&(level, _)| (level, staying[position].1))
    }

    /// The same, or else the innermost loop that stays. Compiled code may stop at the same place in every lap.
    pub(super) fn occupied(&self, world: &mut World) -> Option<(&Level, usize)> {
        let is_at_work = self.glances.first()?.clocks.used_nanos != self.glances.last()?.clocks.used_nanos;
        self.active(world).or_else(|| {
            let staying =
                self.levels.iter().rev().take_while(|level| laps::count(world, level, &self.glances) == Some(0));
            let has_passed = |level: &Level| self.subject_of(level).is_some_and(|it| self.passing.contains(&it));
            staying.filter(|level| is_at_work && !has_passed(level)).last().map(|level| (level, 0))
        })
    }

    pub(super) fn subject_of(&self, level: &Level) -> Option<usize> {
        self.subjects.iter().position(|it| (it.invocation.depth, it.invocation.head) == (level.depth, level.head))
    }

    pub(super) fn weigh(&self, world: &mut World) -> Option<Kind> {
        let active = self.active(world);
        let occupied = self.occupied(world);
        let number = occupied.and_then(|(level, _)| self.subject_of(level));
        let subject = number.map(|number| &self.subjects[number]);
        let rehearsed = self.rehearsed.as_ref().filter(|(it, _)| Some(*it) == number).map(|(_, it)| it);
        let progress = subject.and_then(|subject| self.progress(world, subject, rehearsed));
        if let (None, Some(depth)) = (active, self.matcher) {
            return recursion::backtracking(world, &self.glances, depth).map(|it| Kind::Backtracking(it, None));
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
                return Some(Kind::Recursion(recursion, None));
            }
        }
        // One invocation of such a loop cannot be told from the next.
        let ((level, laps), subject) = occupied.filter(|(level, _)| !self.is_nested_in_itself(level)).zip(subject)?;
        if purpose::is_pool(level) || purpose::is_meant_to_be_endless(world, level).ok()? {
            return None;
        }
        if let Some(mut progress) = progress {
            let is_outside = |it: &&Level| (it.depth, it.head) != (level.depth, level.head);
            progress.is_enclosed = is_in_loop(self.levels.iter().rev().take_while(is_outside), &level.method.class);
            return Some(Kind::Progress(subject.invocation.clone(), progress))
                .filter(|_| !subject.exits.retries_shortage);
        }
        let has_only_flags = purpose::has_only_stop_flags(world, level).ok()?;
        let is_persistent =
            self.check.earlier_checks > 0 || self.check.spun_millis > LONG_STAY_MILLIS || world.setting().is_by_attach;
        let by_glances =
            standstill::of(subject, laps, is_persistent).filter(|_| !has_only_flags && self.burden == Burden::Glances);
        let by_rehearsals = || {
            let rehearsed_laps = Some(&rehearsed?.standstills).filter(|it| it.len() > 1)?.iter().sum();
            standstill::rehearsed(subject, laps, rehearsed_laps)
                .filter(|_| !has_only_flags || subject.exits.tests.is_empty())
        };
        let is_nearing = rehearsed.is_some_and(|it| it.approach.is_some());
        let standstill = by_glances
            .or_else(|| standstill::of_text(subject, laps))
            .or_else(by_rehearsals)
            .filter(|_| self.burden != Burden::Impossible && !is_nearing)?;
        Some(Kind::Standstill(subject.invocation.clone(), standstill))
    }

    /// What has a limit says more than what has none.
    fn progress(&self, world: &World, subject: &Subject, rehearsed: Option<&Rehearsed>) -> Option<Progress> {
        let approach = rehearsed.and_then(|it| it.approach.as_ref());
        let seen = progress::of(world, subject, approach, &self.glances, self.check);
        let sure = approach.filter(|it| it.has_come_far);
        match (seen, sure) {
            (Some(seen), _) if seen.limit.is_some() => Some(seen),
            (_, Some(it)) => Some(Progress::untimed(Mover::Side(it.place, it.side), it.values, Some(it.limit))),
            (seen, None) => seen,
        }
    }

    fn is_nested_in_itself(&self, level: &Level) -> bool {
        self.levels.iter().filter(|it| it.place == level.place).count() >= RECURSIVE_FRAMES
    }
}

/// Whether the same code has one of these loops around its work. Those of a server or a test runner are always there.
fn is_in_loop<'a>(mut around: impl Iterator<Item = &'a Level>, inner: &Class) -> bool {
    around.any(|level| level.method.class.family() == inner.family() || (inner.is_jdk() && !purpose::is_pool(level)))
}
