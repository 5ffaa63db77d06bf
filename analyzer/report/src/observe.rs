//! A few iterations on known values, watched for what the loop's own frame sees.

use std::collections::{BTreeMap, BTreeSet};

use hangproof_bytecode::slots::effect;
use hangproof_bytecode::{Instruction, Kind, Type};

use super::describe::Viewer;
use super::rhino::Guest;
use super::series::{SHOWN_VALUES, Series};
use hangproof_kernel::machine::{Context, LoopInvocation, Machine, Rules, State, Value};
use hangproof_search::prove::Hypothesis;
use hangproof_trace::fact::ClassId;

const FUEL: u64 = 400_000;
/// Without a period to go by.
const DEFAULT_LAPS: u64 = 1_000;
const FIRST_LAPS: u64 = SHOWN_VALUES as u64 + 2;

#[derive(Default)]
pub struct Observation {
    pub laps: u64,
    /// Whether a whole period was watched, so that nothing else ever happens to values that repeat.
    pub is_complete: bool,
    /// The instructions of the loop's frame that ran.
    pub executed: BTreeSet<u32>,
    /// What each of them left on the operand stack.
    pub results: BTreeMap<u32, Series>,
    /// By slot, at the loop head.
    pub heads: BTreeMap<usize, Series>,
    /// The instruction that threw, and the exception that the loop caught.
    pub caught: BTreeMap<u32, String>,
    /// Whether there were more live fresh objects after each period.
    pub piles_up: bool,
    pub guest: Guest,
    /// Only for a page.
    pub first_laps: Vec<Lap>,
    /// Likewise, each by its class and slot.
    pub fields_read: BTreeSet<(ClassId, u32)>,
}

/// The values of one iteration, each with its description.
#[derive(Default)]
pub struct Lap {
    pub heads: BTreeMap<usize, (Value, String)>,
    /// What each instruction gave the first time that it ran.
    pub results: BTreeMap<u32, (Value, String)>,
}

impl Observation {
    pub fn make(
        context: &mut Context,
        invocation: &LoopInvocation,
        held: &State,
        hypothesis: Option<Hypothesis>,
        wants_picture: bool,
    ) -> Observation {
        let mut observation = Observation::default();
        let Ok(pool) = context.world.classes.pool(&invocation.method.class) else { return observation };
        let pushed = |&instruction: &Instruction| effect(instruction, &pool).ok().and_then(|(_, kind)| kind);
        let pushed: Vec<Option<Kind>> = invocation.body.code.instructions.iter().map(pushed).collect();
        let Hypothesis { stem, period } = hypothesis.unwrap_or(Hypothesis { stem: 0, period: DEFAULT_LAPS / 2 });
        let rules = Rules::undisturbed();
        context.fuel = FUEL.saturating_mul(if hypothesis.is_some() { 10 } else { 1 });
        let mut machine = Machine::new(context, invocation, &rules, held.clone());
        // A thread that is held in an inner loop first comes to the head.
        if (0..stem.max(held.point.is_some().into())).any(|_| lap(&mut machine, |_| {}).is_none()) {
            return observation;
        }
        machine.context.fuel = FUEL;
        let (mut previous, mut sizes) = (None, Vec::new());
        while observation.laps < (2 * period).max(FIRST_LAPS) {
            if observation.laps % period == 0 {
                sizes.push(machine.state().heap.fresh.len());
            }
            if wants_picture && observation.laps < FIRST_LAPS {
                observation.first_laps.push(Lap::default());
            }
            observation.note_head(&mut machine);
            if lap(&mut machine, |machine| observation.note_step(machine, &pushed, &mut previous)).is_none() {
                break;
            }
            observation.laps += 1;
        }
        observation.is_complete = hypothesis.is_some() && observation.laps >= period;
        observation.piles_up = sizes.len() > 1 && sizes.is_sorted_by(|before, after| before < after);
        observation
    }

    fn note_head(&mut self, machine: &mut Machine) {
        let live =
            machine.slots().iter().copied().enumerate().filter(|&(slot, _)| machine.invocation.kinds[slot].is_some());
        let live: Vec<(usize, Value)> = live.collect();
        let (world, heap) = machine.view();
        let mut viewer = Viewer { world, heap };
        for (slot, value) in live {
            self.heads.entry(slot).or_default().add(&mut viewer, value);
            if let Some(lap) = self.first_laps.get_mut(self.laps as usize) {
                lap.heads.insert(slot, (value, viewer.value(Type::Reference, value)));
            }
            self.guest.note(&mut viewer, value);
        }
    }

    fn note_step(&mut self, machine: &mut Machine, pushed: &[Option<Kind>], previous: &mut Option<u32>) {
        let frame = machine.frame();
        if let (Instruction::GetField(member), false) =
            (frame.body.code.instructions[frame.index as usize], self.first_laps.is_empty())
        {
            let class = frame.method.class.clone();
            self.fields_read
                .extend(machine.context.world.link_field(&class, member).map(|(it, _)| (it.owner, it.slot)));
        }
        if machine.depth() > 0 {
            return;
        }
        let index = machine.frame().index;
        self.executed.insert(index);
        let Some(previous) = previous.replace(index) else { return };
        let instruction = machine.invocation.body.code.instructions[previous as usize];
        let is_caught =
            index != previous + 1 && instruction.target().is_none() && !matches!(instruction, Instruction::Switch(_));
        let kind = if is_caught { Some(Kind::Reference) } else { pushed[previous as usize] };
        let Some(&value) = kind.and_then(|kind| machine.slots().iter().nth_back(kind.slots() - 1)) else { return };
        let (world, heap) = machine.view();
        let mut viewer = Viewer { world, heap };
        if is_caught {
            self.caught.entry(previous).or_insert_with(|| viewer.value(Type::Reference, value));
        } else {
            self.results.entry(previous).or_default().add(&mut viewer, value);
            if let Some(lap) = self.first_laps.get_mut(self.laps as usize) {
                lap.results.entry(previous).or_insert_with(|| (value, viewer.value(Type::Reference, value)));
            }
        }
    }
}

fn lap(machine: &mut Machine, watch: impl FnMut(&mut Machine)) -> Option<()> {
    machine.path.forget_forks();
    machine.watched_lap(watch).ok()
}
