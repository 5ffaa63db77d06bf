//! The time that a match of a regular expression has left. It is run to its end with a table of the attempts that fail.
//!
//! That is no proof. An attempt is known by its node, its position and its depth, which stands for the counts of the
//! groups around it, and a back reference may make two such attempts differ.

use std::rc::Rc;

use hangproof_bytecode::{Instruction, Kind};
use hangproof_kernel::machine::{Context, LoopInvocation, Machine, Rules, State, Stop, Value};
use hangproof_trace::fact::ObjectId;
use hangproof_world::{Footprint, refusal};
use rustc_hash::FxHashMap;

use super::copy;
use super::recursion::{Backtracking, is_attempt};
use crate::judge::brief::copyable;

const HELD_FUEL: u64 = 30_000;
const FUEL: u64 = 25_000_000;
const HOLDS: u32 = 8;
const TIMING_MILLIS: u32 = 400;
/// No JVM makes fewer or more attempts in a second. A rate outside these shows that the table is wrong.
const LIKELY_RATES: std::ops::Range<f64> = 1e5..5e9;

pub struct WorkLeft {
    pub attempts: u128,
    pub seconds: Option<f64>,
}

type Attempt = (ObjectId, i64, usize);

struct Counter {
    invocation: Rc<LoopInvocation>,
    footprint: Footprint,
    /// Each with the attempts that it takes, itself included.
    failed: FxHashMap<Attempt, u128>,
}

pub fn work_left(context: &mut Context, backtracking: &Backtracking) -> Result<WorkLeft, Stop> {
    let method = context.world.classes.method(backtracking.place.method)?;
    let invocation = Rc::new(LoopInvocation::of_call(&mut context.world, method, backtracking.depth)?);
    let mut counter = Counter { invocation, footprint: Footprint::default(), failed: FxHashMap::default() };
    // This is only to fetch the classes, for which the first hold is too short.
    let _ = counter.count(context, 0, HELD_FUEL);
    counter.failed.clear();
    let (before, began) = counter.count(context, 1, FUEL)?;
    let (attempts, now) = counter.count(context, TIMING_MILLIS, FUEL)?;
    let rate = before.saturating_sub(attempts) as f64 / (now - began);
    Ok(WorkLeft { attempts, seconds: LIKELY_RATES.contains(&rate).then(|| attempts as f64 / rate) })
}

impl Counter {
    /// Also gives the time of the hold from which they are counted.
    fn count(&mut self, context: &mut Context, mut millis: u32, fuel: u64) -> Result<(u128, f64), Stop> {
        let mut counted = Err(refusal!("it was never held").into());
        for _ in 0..HOLDS {
            let held = copy::hold(context, &self.invocation, std::mem::replace(&mut millis, 1), &self.footprint);
            counted = held.map_err(Stop::from).and_then(|(start, seconds)| {
                let _ = self.run(context, start.state().clone(), HELD_FUEL);
                copy::release(context);
                let attempts = self.run(context, start.state().clone(), fuel);
                self.footprint = copyable(&context.world).unwrap_or_default();
                Ok((attempts?, seconds))
            });
            if matches!(counted, Ok(_) | Err(Stop::OutOfFuel)) {
                break;
            }
        }
        counted
    }

    fn run(&mut self, context: &mut Context, start: State, fuel: u64) -> Result<u128, Stop> {
        let (rules, mut open, mut attempts) = (Rules::undisturbed(), Vec::<(Attempt, u128)>::new(), 0u128);
        context.fuel = fuel;
        let mut machine = Machine::new(context, &self.invocation, &rules, start);
        loop {
            let (depth, frame) = (machine.depth(), machine.frame());
            if frame.body.code.instructions[frame.index as usize] == Instruction::Return(Some(Kind::Int))
                && let Some((attempt, before)) = open.pop_if(|((.., began_at), _)| *began_at == depth)
                && machine.slots().last() == Some(&Value::Bits(0))
            {
                self.failed.insert(attempt, attempts - before);
            }
            match machine.step() {
                Err(Stop::Exit(..)) => return Ok(attempts),
                Ok(()) if machine.path.has_forked() => {
                    return Err(refusal!("one of its values could not be read").into());
                }
                stepped => stepped?,
            }
            let Some(attempt) = (machine.depth() > depth).then(|| attempt_of(&machine)).flatten() else { continue };
            let known = self.failed.get(&attempt).copied();
            open.extend(known.is_none().then_some((attempt, attempts)));
            attempts = attempts.saturating_add(known.unwrap_or(1));
            if known.is_some() {
                machine.return_at_once(false.into())?;
            }
        }
    }
}

/// The newest frame has just been called.
fn attempt_of(machine: &Machine) -> Option<Attempt> {
    let &[node, _, position, ..] = machine.slots() else { return None };
    Some((node.real().filter(|_| is_attempt(&machine.frame().method))?, position.bits()?, machine.depth()))
}
