//! When no period closes: reason about every path of the loop, and then of each loop around it, for as long as the one
//! inside is proved to end.

use std::rc::Rc;

use hangproof_kernel::checker::Gap;
use hangproof_kernel::machine::{Context, HeldState, LoopInvocation, Rules, Stop};
use hangproof_trace::Verdict;
use hangproof_trace::event::Place;

use super::attempt::{Attempt, Effort};
use super::{locate, weigh};
use crate::judgement::Outcome;
use crate::prove::{self, Lookahead, Proposal};

pub const LEVEL_LIMIT: usize = 5;
/// How many frames below the held one are searched for loops.
pub const FRAME_LIMIT: usize = 24;
/// The checker mostly asks what the prover has asked, but must not be left with nothing.
const CHECKING_QUERIES: u32 = 50;

/// The outermost loop that was decided, and whether a loop around it was not.
pub fn by_all_paths(context: &mut Context, held: &Attempt, effort: Effort) -> Option<(Attempt, bool)> {
    let innermost = held.invocation();
    let mut levels = locate::enclosing_loops(&mut context.world, innermost.depth, FRAME_LIMIT).ok()?;
    // A suspended thread may be inside a short loop that is of no concern.
    levels.drain(..levels.iter().position(|level| (level.depth, level.head) == (innermost.depth, innermost.head))?);
    let heads: Vec<Place> = levels.iter().map(|level| level.place).collect();
    let mut decide = |level: usize| {
        (context.fuel, context.solver.budget) = (effort.reach.saturating_mul(3), effort.queries);
        let invocation = levels[level].invocation(&mut context.world).ok()?;
        let laps_to_exit = held.outcome.laps_to_exit().filter(|_| level == 0);
        let attempt = attempt(context, &invocation, &heads[..level], laps_to_exit).ok()?;
        let needs_another_hold = matches!(attempt.outcome, Outcome::Likely(_, Gap::HeapMoves));
        (attempt.outcome.verdict() != Verdict::Unknown || attempt.outcome.needs_long_hold() || needs_another_hold)
            .then_some((level, attempt))
    };
    let (mut decided, numbers): (_, Vec<usize>) = (None, (0..levels.len().min(LEVEL_LIMIT)).collect());
    // Of one frame's loops the outermost goes first, since its proof would repeat those of the others.
    for nest in numbers.chunk_by(|&inner, &outer| levels[inner].depth == levels[outer].depth) {
        let Some((level, attempt)) = nest.iter().rev().find_map(|&level| decide(level)) else { break };
        // The inner loop may end only by leaving this one too, which then adds nothing.
        if let Some((_, is_enclosed)) = decided.as_mut().filter(|_| !goes_beyond(&attempt, level)) {
            *is_enclosed = level + 1 < levels.len();
            break;
        }
        let goes_on = attempt.outcome.verdict() == Verdict::Finite && nest.last() == Some(&level);
        decided = Some((attempt, level + 1 < levels.len()));
        if !goes_on {
            break;
        }
    }
    let stack = &context.world.held().ok()?.stack;
    let hides_frames = innermost.depth as usize > FRAME_LIMIT || stack.frames.len() < stack.depth as usize;
    decided.map(|(attempt, is_enclosed)| (attempt, is_enclosed || hides_frames))
}

/// Whether the thread may come to this loop's head again, or to any loop but the `inner` ones that it is in.
fn goes_beyond(attempt: &Attempt, inner: usize) -> bool {
    let Some(proposal) = attempt.outcome.evidence().map(|it| &it.proposal) else { return true };
    proposal.certificate.inner_heads.len() > inner
        || proposal.certificate.cuts.iter().any(|cut| cut.state.point.is_none() || cut.laps > 1)
}

/// `laps_to_exit` spares the search, for a loop that ends soon.
fn attempt(
    context: &mut Context,
    invocation: &Rc<LoopInvocation>,
    inner_heads: &[Place],
    laps_to_exit: Option<u64>,
) -> Result<Attempt, Stop> {
    let start = HeldState::read(context, invocation)?;
    let mut lookahead = Lookahead::new(start.state().clone());
    let proposal = match laps_to_exit {
        Some(laps) => Proposal::run_to_exit(start.state().clone(), laps),
        None => prove::all_paths(context, invocation, &Rules::undisturbed(), &mut lookahead, inner_heads)?,
    };
    context.solver.budget = context.solver.budget.max(CHECKING_QUERIES);
    let outcome = match proposal.certificate.ends {
        true => weigh::ending(context, &start, &mut lookahead, proposal)?,
        false => weigh::endless(context, &start, &mut lookahead, proposal),
    };
    Ok(Attempt { start, lookahead, outcome })
}
