//! The moment for which the thread is held.

use std::collections::BTreeSet;
use std::iter;

use hangproof_kernel::machine::{Context, HeldState, Machine, Rules, Stop};
use hangproof_trace::fact::PAGE;
use hangproof_trace::question::Question;
use hangproof_world::{Footprint, Location, Refusal};

use crate::judge::locate::{self, Level};
use crate::judge::{all_paths, sampling};

/// The steps after a copy, by which a proof is confirmed.
const CONFIRMING_STEPS: u64 = 4_000;
/// So many instructions are run ahead during a hold, to copy what the loop has moved on to since the last one.
const HELD_INSTRUCTIONS: u64 = 20_000;
const OVERWRITTEN_PAGES: usize = 16;

/// Copies the frames down to the outermost loop that may be judged, and the footprint if there is one. The thread is
/// released whether that works or not.
pub fn copy(context: &mut Context, depth: u32, footprint: Option<Footprint>) -> Result<(), Refusal> {
    let copied = copy_held(context, depth, footprint);
    context.world.release(if copied.is_ok() { CONFIRMING_STEPS } else { 0 }).and(copied)
}

fn copy_held(context: &mut Context, depth: u32, footprint: Option<Footprint>) -> Result<(), Refusal> {
    let levels = locate::enclosing_loops(&mut context.world, depth, sampling::FRAME_LIMIT)?;
    let (Some(innermost), stack_depth) = (levels.first(), context.world.held()?.stack.depth) else { return Ok(()) };
    copy_stance(context)?;
    let near = levels
        .iter()
        .take(all_paths::LEVEL_LIMIT)
        .take_while(|it| innermost.depth - it.depth < all_paths::FRAME_LIMIT as u32);
    let mut copy_down_to =
        |depth: u32| context.world.copy_state(stack_depth - depth + 1, footprint.clone().unwrap_or_default());
    // An older frame may be one that cannot be read.
    copy_down_to(near.last().unwrap_or(innermost).depth).or_else(|_| copy_down_to(innermost.depth))?;
    if footprint.is_some() {
        context.fuel = HELD_INSTRUCTIONS;
        for level in levels.iter().take(all_paths::LEVEL_LIMIT) {
            if !matches!(read_ahead(context, level), Err(Stop::Exit(..))) {
                break;
            }
        }
    }
    Ok(())
}

/// Keeps what a suspended thread was doing, which cannot be asked after its release.
pub fn copy_stance(context: &mut Context) -> Result<(), Refusal> {
    if context.hold().keeps_compiled_code() {
        context.world.copy_answer(Question::Stance)?;
        context.world.copy_answer(Question::MayKeepOldValues)?;
    }
    Ok(())
}

/// Runs the loop only for what it reads and overwrites, since the checker looks at both.
fn read_ahead(context: &mut Context, level: &Level) -> Result<(), Stop> {
    let (invocation, rules) = (level.invocation(&mut context.world)?, Rules::undisturbed());
    let start = HeldState::read(context, &invocation)?.state().clone();
    context.stops_for_unseen = true;
    let mut machine = Machine::new(context, &invocation, &rules, start);
    let end = iter::repeat_with(|| machine.lap().map(|()| machine.path.forget_forks())).collect();
    let (world, heap) = machine.view();
    let pages: BTreeSet<_> = heap.written.keys().map(|&at| Location { slot: at.slot - at.slot % PAGE, ..at }).collect();
    pages.into_iter().filter(|at| at.slot > 0).take(OVERWRITTEN_PAGES).for_each(|at| drop(world.snapshot.datum(at)));
    context.stops_for_unseen = false;
    end
}
