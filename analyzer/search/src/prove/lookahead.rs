//! The loop's future on known values, with every dependency frozen.

use std::collections::BTreeMap;

use hangproof_kernel::machine::{Context, LoopInvocation, Machine, Rules, Signature, State, Stop, Summaries};

const LAP_LIMIT: u64 = 1 << 22;
/// The number of fresh objects and written locations at which a run ahead gives up.
const HEAP_LIMIT: usize = 1 << 21;

pub struct Lookahead {
    /// By the number of laps run. The first is the held thread's.
    states: BTreeMap<u64, State>,
    signatures: Vec<Signature>,
    pub rules: Rules,
    /// The instructions that those laps took.
    pub steps: u64,
    /// It met a test on a value that is not tracked, so the real thread may go another way.
    pub has_guessed: bool,
}

impl Lookahead {
    pub fn new(held: State) -> Lookahead {
        Lookahead::summarised(held, Summaries::default())
    }

    /// `entry` stands for the held state under these summaries.
    pub fn summarised(entry: State, summaries: Summaries) -> Lookahead {
        let (states, rules) = (BTreeMap::from([(0, entry)]), Rules { summaries, ..Rules::undisturbed() });
        Lookahead { states, signatures: Vec::new(), rules, steps: 0, has_guessed: false }
    }

    pub fn held(&self) -> &State {
        &self.states[&0]
    }

    pub fn laps(&self) -> u64 {
        self.signatures.len() as u64
    }

    pub fn signatures(&self) -> &[Signature] {
        &self.signatures
    }

    /// About how many instructions this many laps take.
    pub fn cost(&self, laps: u64) -> u64 {
        self.steps.div_ceil(self.laps().max(1)).saturating_mul(laps)
    }

    /// Forgets the states that were computed from an older reading of the heap.
    pub fn rewind(&mut self) {
        self.states.retain(|&lap, _| lap == 0);
    }

    /// Runs on until `laps` are done, or `reach` instructions in all.
    pub fn extend(
        &mut self,
        context: &mut Context,
        invocation: &LoopInvocation,
        laps: u64,
        reach: u64,
    ) -> Result<(), Stop> {
        let (rules, start) = (self.rules.clone(), self.state_after(context, invocation, self.laps())?);
        context.stops_for_unseen = true;
        let (end, used) = context.rationed(reach.saturating_sub(self.steps), |context| {
            let mut machine = Machine::new(context, invocation, &rules, start);
            while (self.signatures.len() as u64) < laps {
                if self.signatures.len() as u64 == LAP_LIMIT
                    || machine.heap().fresh.len() + machine.heap().written.len() > HEAP_LIMIT
                {
                    return Err(Stop::OutOfFuel);
                }
                let lap = machine.lap();
                self.has_guessed |= machine.path.has_forked();
                machine.path.forget_forks();
                lap?;
                self.signatures.push(machine.signature);
            }
            Ok(machine.state())
        });
        context.stops_for_unseen = false;
        self.steps += used;
        self.states.insert(laps, end?);
        Ok(())
    }

    pub fn state_after(
        &mut self,
        context: &mut Context,
        invocation: &LoopInvocation,
        laps: u64,
    ) -> Result<State, Stop> {
        let (&done, start) = self.states.range(..=laps).next_back().expect("the held state is never dropped");
        if done == laps {
            return Ok(start.clone());
        }
        let rules = self.rules.clone();
        let mut machine = Machine::new(context, invocation, &rules, start.clone());
        for _ in done..laps {
            machine.lap()?;
            machine.path.forget_forks();
        }
        Ok(self.states.entry(laps).or_insert(machine.state()).clone())
    }
}
