//! Evidence that a loop never ends: it keeps coming round, and all that its exits depend on stands still or goes round.

use std::collections::BTreeMap;

use hangproof_bytecode::pool::MemberName;
use hangproof_bytecode::{Dispatch, Instruction, Kind};
use hangproof_kernel::machine::Value;

use super::exits::Exits;
use super::near::Near;
use super::series::{LEAST_SIGHTINGS, Shape, shape};
use super::subject::{Input, Subject};
use super::text::{KeptMatch, kept_match};

/// A limit is read a moment after its counter, and has moved on by then.
const CHASING_GAP: f64 = 1e6;
const LEAST_LAPS: usize = 3;
/// Calls that give something new each time, although nothing near them changes.
const EVER_NEW: [&str; 6] = ["random", "randomUUID", "current", "nanoTime", "currentTimeMillis", "now"];
/// These change in steps, as a buffer is written out.
const FILE_STATES: [(&str, &str); 3] =
    [("java/io/File", "length"), ("java/io/File", "lastModified"), ("java/nio/file/Files", "size")];

pub struct Standstill {
    pub courses: Vec<Course>,
    /// It came round at least this often.
    pub laps: usize,
    pub sign: Sign,
}

/// What shows it, besides the values that stand still.
pub enum Sign {
    None,
    /// These calls keep throwing, and it leaves when they do not.
    Retries(Vec<u32>),
    /// It was run ahead for this many laps.
    Rehearsed(usize),
    KeptMatch(KeptMatch),
    /// No exit test can change its mind, so only an exception from one of these calls could end it.
    OnlyByException(Vec<u32>),
}

/// The values that one instruction was seen to read, each once.
pub struct Course {
    pub read: u32,
    pub values: Vec<Value>,
}

/// `is_persistent` says that the thread has been there for long enough for weaker evidence to count.
pub fn of(subject: &Subject, laps: usize, is_persistent: bool) -> Option<Standstill> {
    let exits = &subject.exits;
    let sets_calendar = exits.members.iter().filter_map(|&it| exits.call(it)).any(|it| it.name.starts_with("setTime"));
    let is_ever_new = |call: MemberName| {
        EVER_NEW.contains(&call.name)
            || FILE_STATES.contains(&(call.class, call.name))
            || call.class == "java/util/Calendar" && call.name == "getInstance" && !sets_calendar
    };
    if laps < LEAST_LAPS || exits.expects_exception || exits.calls_in_slice().any(is_ever_new) {
        return None;
    }
    let inputs = || subject.inputs.iter().filter(|input| input.lasts || is_worked_on(exits, input.read));
    let are_statics_steady = subject.statics.values().all(|(_, seen)| is_steady(&seen.iter().collect::<Vec<_>>()));
    // A call with the same arguments may get on with its work out of sight. It says more if something is meant to move.
    let is_meant_to_move =
        |input: &Input| input.lasts && exits.members.iter().any(|&index| exits.writes(index, input.read));
    let is_telling = exits.is_retry || exits.calls_in_slice().next().is_none() || inputs().any(is_meant_to_move);
    let is_enough = is_telling || is_persistent && (new_work(exits).next().is_none() || exits.tests_only_collections());
    // A connection pool or a client keeps statistics. That says little against a key that goes round.
    let is_key = |input: &Input| is_meant_to_move(input) && stands(input) && course(input).values.len() > 1;
    let may_tick = is_persistent && inputs().any(|input| is_key(input) && is_plain_argument(exits, input));
    let is_helper = |input: &Input| {
        let is_local = |(_, near): &(Value, Near)| !near.has_channel;
        may_tick && !is_meant_to_move(input) && input.lasts && input.values.iter().flatten().all(is_local)
    };
    if !inputs().all(|input| stands(input) || is_helper(input)) || !are_statics_steady || !is_enough {
        return None;
    }
    let mut inputs: Vec<&Input> = inputs().filter(|input| stands(input)).collect();
    inputs.sort_by_key(|input| !is_meant_to_move(input));
    let calls = |among: &mut dyn Iterator<Item = &u32>| among.copied().filter(|&it| exits.call(it).is_some()).collect();
    let sign = match exits.is_retry {
        true => Sign::Retries(calls(&mut exits.slice.iter())),
        false if exits.tests_only_constants() => Sign::OnlyByException(calls(&mut exits.members.iter())),
        false => Sign::None,
    };
    Some(Standstill { courses: inputs.into_iter().map(course).collect(), laps, sign })
}

pub fn of_text(subject: &Subject, laps: usize) -> Option<Standstill> {
    let sign = Sign::KeptMatch(kept_match(subject).filter(|_| laps >= LEAST_LAPS && !subject.exits.expects_exception)?);
    Some(Standstill { courses: Vec::new(), laps, sign })
}

/// For a loop in which rehearsals have found no test on its way anywhere.
pub fn rehearsed(subject: &Subject, laps: usize, rehearsed_laps: usize) -> Option<Standstill> {
    let exits = &subject.exits;
    let is_the_same = |read: u32| {
        subject.inputs.iter().any(|input| exits.instruction(input.read) == exits.instruction(read) && stands(input))
    };
    let has_channel = subject.inputs.iter().flat_map(|it| it.values.iter().flatten()).any(|(_, near)| near.has_channel);
    // A value can get on without any test showing it, as a float does on its way to infinity. The JDK's collections and
    // calendars keep counts that mean nothing, and a counter may chase its limit for ever.
    let chases = |input: &Input| {
        let is_side =
            |side: &Option<u32>| side.is_some_and(|it| exits.instruction(it) == exits.instruction(input.read));
        let gap = |pair: &[f64; 2]| (pair[0] - pair[1]).abs() < CHASING_GAP;
        subject.bounds.iter().any(|it| {
            it.sides.iter().any(is_side)
                && it.sides.iter().all(Option::is_some)
                && it.values.iter().flatten().all(gap)
                && it.values.iter().flatten().next().is_some()
        })
    };
    let is_harmless = |input: &Input| {
        !input.lasts || stands(input) || chases(input) || input.values.iter().flatten().all(|(_, near)| near.is_of_jdk)
    };
    if !subject.inputs.iter().all(is_harmless)
        || exits.expects_exception
        || has_channel
        || !new_work(exits).all(is_the_same)
    {
        return None;
    }
    let courses = subject.inputs.iter().filter(|input| input.lasts && stands(input)).map(course).collect();
    Some(Standstill { courses, laps, sign: Sign::Rehearsed(rehearsed_laps) })
}

/// Whether it is a number or a text that is passed to a call on which an exit depends.
fn is_plain_argument(exits: &Exits, input: &Input) -> bool {
    let is_plain =
        |(_, near): &(Value, Near)| near.readings.keys().all(|path| path.is_empty() || path.starts_with(".value"));
    let is_passed = |&call: &u32| {
        exits.call(call).is_some()
            && exits.producers(call).any(|(_, it)| exits.instruction(it) == exits.instruction(input.read))
    };
    input.values.iter().flatten().all(is_plain) && exits.slice.iter().any(is_passed)
}

fn stands(input: &Input) -> bool {
    let seen: Vec<&Near> = input.values.iter().flatten().map(|(_, near)| near).collect();
    seen.len() >= LEAST_SIGHTINGS && is_steady(&seen)
}

/// The instructions that give an object which may be a new piece of work in each lap.
fn new_work(exits: &Exits) -> impl Iterator<Item = u32> {
    let is_fetched = |index: u32| match exits.instruction(index) {
        Instruction::Load(Kind::Reference, slot) => exits.stores_to(slot.into()),
        Instruction::Invoke(dispatch, _) => dispatch.has_receiver() && exits.tests.is_empty(),
        _ => false,
    };
    exits.members.iter().copied().filter(move |&index| is_fetched(index) && is_worked_on(exits, index))
}

fn is_steady(seen: &[&Near]) -> bool {
    let mut series = BTreeMap::<&str, Vec<_>>::new();
    seen.iter().flat_map(|near| &near.readings).for_each(|(path, it)| series.entry(path).or_default().push(it));
    let moving = series.iter().find(|(_, it)| !matches!(shape(it), Shape::Still | Shape::Round));
    moving.inspect(|(path, it)| log::debug!("a value{path} is {:?}", shape(it)));
    moving.is_none() && seen.iter().all(|near| !near.has_channel)
}

/// Whether the loop hands the value on, or sets it to work. It may then be a new piece of work in each lap.
fn is_worked_on(exits: &Exits, read: u32) -> bool {
    let variable = exits.instruction(read);
    exits.members.iter().any(|&index| {
        let (Some(call), Instruction::Invoke(dispatch, _)) = (exits.call(index), exits.instruction(index)) else {
            return false;
        };
        let only_keeps = call.class.starts_with("java/util/")
            && !call.class.contains("/concurrent/")
            && !call.class.contains("/function/");
        let is_asked = |slot| slot == 0 && dispatch.has_receiver() && !call.descriptor.ends_with('V');
        let is_given = |(slot, producer)| exits.instruction(producer) == variable && !is_asked(slot);
        !only_keeps && dispatch != Dispatch::Dynamic && exits.producers(index).any(is_given)
    })
}

fn course(input: &Input) -> Course {
    let mut distinct: Vec<&(Value, Near)> = Vec::new();
    for seen in input.values.iter().flatten() {
        if distinct.iter().all(|known| known.0 != seen.0 && known.1.readings != seen.1.readings) {
            distinct.push(seen);
        }
    }
    // A box may have been collected since.
    let values = distinct.into_iter().map(|(value, near)| near.count("").map_or(*value, Value::Bits));
    Course { read: input.read, values: values.collect() }
}
