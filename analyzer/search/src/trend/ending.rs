//! Proving that a recursion ends, and timing it by the calls that are left at two holds.

use std::rc::Rc;

use hangproof_kernel::checker::{Ending, verify_ending};
use hangproof_kernel::machine::{Context, HeldState, LoopInvocation, Machine, Rules, Stop, Value};
use hangproof_world::{Footprint, Holder, Location, refusal};

use super::copy;
use super::recursion::Recursion;
use crate::judge::brief::copyable;

const HOLDS: u32 = 5;
/// So many instructions are run during a hold, to copy what the recursion has moved on to, and so many after it,
/// at first and once counters are ignored.
const HELD_FUEL: u64 = 50_000;
const FUEL: [u64; 2] = [1_000_000, 12_000_000];
const TIMING_MILLIS: u32 = 500;
/// A number that is written in this many instructions may be a counter of calls.
const COUNTING_FUEL: u64 = 5_000;

pub struct Proved {
    pub ending: Ending,
    pub seconds: Option<f64>,
}

struct Prover {
    invocation: Rc<LoopInvocation>,
    footprint: Footprint,
    /// Set once a run has not come to an end.
    ignores_counters: bool,
}

pub fn prove(context: &mut Context, recursion: &Recursion) -> Result<Proved, Stop> {
    let method = context.world.classes.method(recursion.place.method)?;
    let invocation = Rc::new(LoopInvocation::of_call(&mut context.world, method, recursion.depth)?);
    let mut prover = Prover { invocation, footprint: Footprint::default(), ignores_counters: false };
    let (first, began) = prover.prove(context, 0)?;
    let Ok((ending, now)) = prover.prove(context, TIMING_MILLIS) else {
        return Err(refusal!("it was proved to end, but may have done so by now").into());
    };
    let is_countless = ending.work.calls == u128::MAX;
    let done = first.work.calls.checked_sub(ending.work.calls).filter(|&done| done > 0 || is_countless);
    let done = done.ok_or_else(|| refusal!("it ends, but is begun again and again"))?;
    let seconds = (first.work.calls < u128::MAX).then(|| (now - began) * ending.work.calls as f64 / done as f64);
    Ok(Proved { ending, seconds })
}

impl Prover {
    /// Lets the thread run for this long first. Also gives the time of the hold that the proof speaks of.
    fn prove(&mut self, context: &mut Context, millis: u32) -> Result<(Ending, f64), Stop> {
        let mut proved = self.prove_at_next_hold(context, millis);
        for _ in 1..HOLDS {
            match proved {
                Ok(_) => break,
                Err(Stop::OutOfFuel) if std::mem::replace(&mut self.ignores_counters, true) => break,
                Err(_) => proved = self.prove_at_next_hold(context, 1),
            }
        }
        proved
    }

    fn prove_at_next_hold(&mut self, context: &mut Context, millis: u32) -> Result<(Ending, f64), Stop> {
        let (start, seconds) = copy::hold(context, &self.invocation, millis, &self.footprint)?;
        let ignored = if self.ignores_counters { counters(context, &start) } else { Vec::new() };
        context.fuel = HELD_FUEL;
        // This run is only for what it reads.
        let _ = verify_ending(context, &start, &ignored);
        copy::release(context);
        context.fuel = FUEL[usize::from(self.ignores_counters)];
        let ending = verify_ending(context, &start, &ignored);
        self.footprint = copyable(&context.world).unwrap_or_default();
        Ok((ending?, seconds))
    }
}

/// The fields outside the JDK to which the next instructions write numbers.
fn counters(context: &mut Context, start: &HeldState) -> Vec<Location> {
    let rules = Rules::undisturbed();
    context.fuel = COUNTING_FUEL;
    let mut machine = Machine::new(context, start.invocation(), &rules, start.state().clone());
    let _ = machine.lap();
    let (world, heap) = machine.view();
    let numbers =
        heap.written.iter().filter(|(_, value)| matches!(value, Value::Bits(_))).map(|(&location, _)| location);
    let is_own = |location: &Location| match location.holder {
        Holder::Statics(_) => true,
        Holder::Object(id) => {
            let class = world.snapshot.object(id).map(|object| object.class).and_then(|it| world.classes.class(it));
            class.is_ok_and(|class| !class.is_jdk() && class.element.is_none())
        }
    };
    numbers.filter(is_own).collect()
}
