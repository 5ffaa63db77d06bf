//! What rehearsals say about a loop: that a test is on its way to ending it, or that none is.

use hangproof_bytecode::Kind;
use hangproof_kernel::machine::{Context, Value};
use hangproof_trace::event::Place;
use hangproof_world::{Location, World};

use super::distance::{Drift, Test};
use super::rehearsal::Rehearsal;
use super::subject::Subject;

/// More narrowing tests than this are not tried, and rule a standstill out.
const MOST_FLIPS: usize = 24;
const FAR: f64 = 10.0;

/// A test whose sides come nearer, and that ends the loop when they meet.
#[derive(Clone)]
pub struct Approach {
    pub place: Place,
    /// The side that moves: 0 for the left one.
    pub side: usize,
    /// Its value in the first lap that was seen and in the last.
    pub values: [f64; 2],
    pub limit: f64,
    /// A number in the heap that keeps step with it, and by how much it is ahead of that.
    counter: Option<(Location, f64)>,
    /// It has come much further since an earlier rehearsal than within one, which a position in a buffer does not.
    pub has_come_far: bool,
    /// By glance, where the counter could be read.
    pub positions: Vec<Option<f64>>,
}

pub enum Outlook {
    Approach(Approach),
    /// All that decides the loop's way repeats itself, or moves away from its exits.
    Standstill,
    Open,
}

impl Approach {
    pub fn note(&mut self, world: &mut World) {
        let read = |(location, lead)| Some(Value::from(world.snapshot.datum(location).ok()?).bits()? as f64 + lead);
        self.positions.push(self.counter.and_then(read));
    }

    pub fn has_counter(&self) -> bool {
        self.counter.is_some()
    }

    fn of(rehearsal: &Rehearsal, test: &Test, earlier: Option<&Test>) -> Option<Approach> {
        let ([first, last], [earliest, _]) = (test.sides()?, earlier.unwrap_or(test).sides()?);
        let side = (0..2).find(|&side| earliest[1 - side] == last[1 - side])?;
        let moved = last[side] - first[side];
        let keeps_step =
            |(_, [from, to]): &(&Location, &[i64; 2])| moved != 0.0 && to.wrapping_sub(*from) as f64 == moved;
        let led = |(&location, &[_, to]): (&Location, &[i64; 2])| (location, last[side] - to as f64);
        let counters = rehearsal.counters.iter().filter(keeps_step).map(led).filter(|_| test.kind.is_integer());
        Some(Approach {
            place: test.place,
            side,
            values: [earliest[side], last[side]],
            limit: last[1 - side],
            counter: counters.min_by(|one, other| one.1.abs().total_cmp(&other.1.abs())),
            has_come_far: (last[side] - earliest[side]).abs() > FAR * moved.abs(),
            positions: Vec::new(),
        })
    }
}

/// `earlier` is a rehearsal from a while before.
pub fn outlook(context: &mut Context, subject: &Subject, now: &Rehearsal, earlier: Option<&Rehearsal>) -> Outlook {
    let before = |key: &u64| earlier?.tests.get(key);
    let narrows = |(key, test): &(&u64, &Test)| match (test.drift(), before(key)) {
        (Drift::Narrowing, None) => true,
        (Drift::Narrowing, Some(before)) => test.is_nearer_than(before) || test.is_in_collection,
        // It may move too slowly for one run to show that. Or the two runs have come upon different items.
        (_, Some(before)) => test.is_nearer_than(before) && !now.revisits_objects,
        _ => false,
    };
    let mut narrowing: Vec<(&u64, &Test)> = now.tests.iter().filter(narrows).collect();
    narrowing.sort_by_key(|(_, test)| (test.is_in_collection, test.is_in_jdk, !test.is_watched));
    let mut is_open = now.takes_input || narrowing.len() > MOST_FLIPS;
    let mut approaches = Vec::new();
    for (key, test) in narrowing.into_iter().take(MOST_FLIPS) {
        let would_leave = now.would_leave(context, subject, *key);
        is_open |= would_leave || !test.is_in_jdk;
        let is_on_its_way = would_leave && !test.is_in_collection && test.drift() == Drift::Narrowing;
        approaches.extend(Approach::of(now, test, before(key)).filter(|_| is_on_its_way));
    }
    let laps_left = |it: &Approach| ((it.limit - it.values[1]) / (it.values[1] - it.values[0])).abs();
    if let Some(soonest) = approaches.into_iter().min_by(|one, other| laps_left(one).total_cmp(&laps_left(other))) {
        return Outlook::Approach(soonest);
    }
    // A work list may grow for a long time and still be worked off, unless the same items keep coming back.
    let may_drain = subject.exits.takes_items() && !now.revisits_objects;
    let is_steady = |test: &Test| match test.drift() {
        Drift::Periodic => true,
        Drift::Widening => !may_drain,
        Drift::Narrowing => test.is_in_jdk && !may_drain,
        Drift::Few => now.has_one_path || now.revisits_objects,
        Drift::Erratic => test.is_in_collection && test.kind == Kind::Reference && now.revisits_objects,
    };
    let unsteady = now.tests.values().find(|test| test.is_watched && !is_steady(test));
    if let Some(test) = unsteady {
        log::debug!(
            "a test in {:?} is {:?}",
            context.world.classes.method(test.place.method).map(|it| it.to_string()),
            test.drift()
        );
    }
    if is_open || unsteady.is_some() { Outlook::Open } else { Outlook::Standstill }
}
