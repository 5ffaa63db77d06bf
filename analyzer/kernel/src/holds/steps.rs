//! The last test of a proof: the real thread must take the steps that the machine foresaw for it.

use hangproof_trace::event::{self, Place, Resume};

use crate::machine::{Context, Freedom, LoopInvocation, Machine, Rules, State};
use hangproof_bytecode::Instruction;
use hangproof_world::{Refusal, World, refuse, wrong_answer};

/// Whole laps are foreseen until there are this many steps.
const WANTED_STEPS: usize = 4_000;
const STEP_LIMIT: usize = 200_000;
/// The JVM reports one step for up to this many fused instructions.
const FUSED: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Step {
    place: Place,
    depth: u32,
    /// A model stood in for this call, so its real steps are not foreseen.
    is_modelled: bool,
}

/// Leaves the thread held at the loop head again, unless it has been released.
pub fn confirm(context: &mut Context, invocation: &LoopInvocation, rules: &Rules, held: &State) -> Result<(), Refusal> {
    if is_held_at_jump_to_itself(&mut context.world)? {
        return Ok(());
    }
    let (foreseen, laps) = foresee(context, invocation, rules, held);
    let stop = Some(event::Stop { place: invocation.place(), depth: invocation.depth, arrivals: laps });
    let leg = Resume { max_steps: 2_000_000, max_millis: 1_000, stop, watches: Vec::new(), peeks_per_watch: 0 };
    let runs = match context.world.aftermath() {
        Some(runs) => runs.to_vec(),
        None => context.world.resume(leg)?,
    };
    let real = runs.iter().flat_map(|run| run.pcs.iter().map(|&pc| (Place { method: run.method, pc }, run.depth)));
    if let Some(stray) = first_stray(&foreseen, real) {
        let method = context.world.classes.method(stray.method)?;
        refuse!("the thread took another way than was foreseen, at offset {} of {method}", stray.pc);
    }
    context.world.held().map(drop)
}

/// The JVM reports no step for such a jump.
pub fn is_held_at_jump_to_itself(world: &mut World) -> Result<bool, Refusal> {
    let place = *world.held()?.stack.frames.first().ok_or_else(wrong_answer)?;
    let (_, body, index) = world.classes.instruction_at(place)?;
    Ok(body.code.instructions[index as usize] == Instruction::Goto(index))
}

/// The steps up to the first test that could go either way.
fn foresee(context: &mut Context, invocation: &LoopInvocation, rules: &Rules, held: &State) -> (Vec<Step>, u32) {
    let freedom = if rules.freedom == Freedom::All { Freedom::All } else { Freedom::SelfChanging };
    let rules = Rules { freedom, summaries: Default::default(), ..rules.clone() };
    context.fuel = 50 * STEP_LIMIT as u64;
    let mut machine = Machine::new(context, invocation, &rules, held.clone());
    let (mut steps, mut laps, mut modelled_calls) = (Vec::<Step>::new(), 0, 0);
    loop {
        let lap = machine.watched_lap(|machine| {
            if is_foreseeable(machine) && steps.len() < STEP_LIMIT {
                let was_modelled =
                    std::mem::replace(&mut modelled_calls, machine.modelled_calls) != machine.modelled_calls;
                steps.last_mut().into_iter().for_each(|step| step.is_modelled = was_modelled);
                steps.push(Step {
                    place: machine.frame().place(),
                    depth: invocation.depth + machine.depth() as u32,
                    is_modelled: false,
                });
            }
        });
        laps += 1;
        if lap.is_err() || !is_foreseeable(&machine) || steps.len() >= WANTED_STEPS {
            return (steps, laps);
        }
    }
}

fn is_foreseeable(machine: &Machine) -> bool {
    !machine.path.has_forked() && !machine.path.skips_a_cache
}

/// The first real step that was not foreseen. Foreseen steps may be missing: those of fused instructions, and those
/// inside methods that the interpreter runs as intrinsics. Real ones are passed over inside a modelled call, and
/// inside what the JVM runs of its own accord, such as the constructor of an implicit exception.
fn first_stray(foreseen: &[Step], real: impl Iterator<Item = (Place, u32)>) -> Option<Place> {
    let mut next = 0;
    for (place, depth) in real {
        let (last, expected) = (foreseen[..next].last(), foreseen.get(next)?);
        let is_step = |step: &Step| step.place == place && step.depth == depth;
        if !is_step(expected) && last.is_some_and(|last| depth > last.depth && expected.depth <= last.depth) {
            continue;
        }
        let visible = (next..).zip(&foreseen[next..]).filter(|(_, step)| step.depth <= depth);
        match visible.take(FUSED).find(|(_, step)| is_step(step)) {
            Some((position, _)) => next = position + 1,
            None if foreseen.len() - next < FUSED => return None,
            None if last.is_some_and(|last| depth > last.depth && last.is_modelled) => {}
            None => return Some(place),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use hangproof_trace::fact::MethodId;

    use super::*;

    /// Steps are depths and offsets.
    fn stray(foreseen: &[(u32, u16)], real: &[(u32, u16)]) -> Option<u16> {
        let place = |depth, pc| Place { method: MethodId(depth), pc };
        let foreseen: Vec<_> =
            foreseen.iter().map(|&(depth, pc)| Step { place: place(depth, pc), depth, is_modelled: false }).collect();
        first_stray(&foreseen, real.iter().map(|&(depth, pc)| (place(depth, pc), depth))).map(|place| place.pc)
    }

    const CALL: [(u32, u16); 9] = [(1, 0), (1, 1), (2, 0), (2, 1), (1, 4), (1, 5), (1, 6), (1, 7), (1, 8)];

    #[test]
    fn accepts_fused_and_intrinsic_steps() {
        assert_eq!(stray(&CALL, &[(1, 0), (1, 1), (1, 4), (1, 6), (1, 7)]), None);
    }

    #[test]
    fn accepts_steps_inside_a_call_that_was_not_entered() {
        assert_eq!(stray(&CALL, &[(1, 0), (2, 50), (3, 0), (1, 1), (2, 0)]), None);
    }

    #[test]
    fn refuses_another_branch() {
        assert_eq!(stray(&CALL, &[(1, 0), (1, 1), (2, 0), (2, 9)]), Some(9));
        assert_eq!(stray(&CALL, &[(1, 0), (1, 20)]), Some(20));
    }
}
