//! Choosing the loop to speak of, and letting the thread move on to bear the judgement out.

use hangproof_kernel::checker::Gap;
use hangproof_kernel::machine::{Context, HeldState, LoopInvocation, Rules, Unfinished};
use hangproof_trace::Verdict;
use hangproof_trace::event::{Check, Place, Recorder, Stack};
use hangproof_world::{Refusal, Sight, World, refusal};

use super::all_paths::by_all_paths;
use super::attempt::{Attempt, Effort, NoAttempt};
use super::{locate, purpose, timing};
use crate::judgement::{About, Confirmation, Judgement, Outcome, Reason};

/// Nobody knows for how long a thread spun before `attach`. It takes at least this for someone to wonder.
const LEAST_STAY_MILLIS: u64 = 10_000;
/// A method that is in the stack this often counts as recursing.
pub const RECURSIVE_FRAMES: usize = 8;
const FEW_LAPS: u64 = 200;

/// A judgement whose thread is still held where it was made, so that its values can be looked at.
pub struct Judged {
    pub judgement: Judgement,
    /// The judgement on the held loop, if [`confirm`](Self::confirm) may come back to it.
    pub fallback: Option<Judgement>,
    /// What recorded the held loop's own frame.
    pub recorder: Recorder,
    /// The innermost loop that was looked at.
    held: Option<HeldState>,
    /// Whether a loop around the judged one was not decided.
    is_enclosed: bool,
    spun_millis: u64,
}

impl Judged {
    pub(super) fn new(
        context: &mut Context,
        check: &Check,
        attempt: Result<Attempt, NoAttempt>,
        effort: Effort,
    ) -> Judged {
        let of = |judgement| Judged {
            judgement,
            fallback: None,
            recorder: check.recorder,
            held: None,
            is_enclosed: false,
            spun_millis: check.spun_millis,
        };
        let held = match attempt {
            Ok(held) => held,
            Err((invocation, reason)) => {
                // A thread that could not be held was still seen in a loop.
                let is_lost = matches!(reason, Reason::Unavailable(_));
                let invocation =
                    invocation.or_else(|| is_lost.then(|| locate::steady_loop(&mut context.world, check))?);
                let about = invocation.map_or_else(|| without_loop(context, check), |it| About::Loop(it, None));
                return of(Judgement { about, outcome: Outcome::Unknown(reason) });
            }
        };
        let recorder = locate::recorder_of(&mut context.world, held.invocation()).unwrap_or(check.recorder);
        // A loop that is about to end, in a frame that the watchdog saw come and go, is just passing by. Where compiled
        // code goes on, nothing shows that the thread is really on its way to that end.
        // So is one of the many in a recursion.
        let is_passing = held.outcome.laps_to_exit().is_some()
            && (held.invocation().depth > check.steady_depth + 1
                || context.hold().keeps_compiled_code()
                || held.outcome.laps_to_exit() < Some(FEW_LAPS) && recursion_depth(&check.stack).is_some());
        // A loop that would end by a wrap-around may well have a bound.
        let is_open = matches!(held.outcome, Outcome::Unknown(_) | Outcome::Likely(_, Gap::WrapsOrChanges))
            && !held.outcome.needs_long_hold();
        let (setting, has_exit) = (context.world.setting(), held.outcome.laps_to_exit().is_some());
        let is_excused = setting.is_brief
            && !setting.is_awaited
            && purpose::excuses(&mut context.world, check, Some(held.invocation()), &held.outcome, has_exit);
        let wider = (is_open && !is_passing && !is_excused).then(|| by_all_paths(context, &held, effort)).flatten();
        let (start, held) = (Some(held.start.clone()), held.into_judgement());
        let Some((wider, is_enclosed)) = wider else { return Judged { recorder, held: start, ..of(held) } };
        let fallback = (wider.outcome.verdict() == Verdict::Finite).then_some(held);
        Judged { fallback, recorder, held: start, is_enclosed, ..of(wider.into_judgement()) }
    }

    /// Lets the thread move on. The heap of the judgement is gone after this.
    pub fn confirm(&self, context: &mut Context) -> Confirmation {
        let (About::Loop(invocation, Some(start)), Some(held)) = (&self.judgement.about, &self.held) else {
            return Confirmation::Stands;
        };
        let (hold, outcome) = (context.hold(), &self.judgement.outcome);
        let Outcome::Proved(evidence, proof) = outcome else {
            let is_stale = hold.keeps_compiled_code()
                && outcome.laps_to_exit().is_some_and(|laps| laps <= 2)
                && hold.confirm(context, held, &Rules::undisturbed(), Some(invocation)).is_ok();
            return if is_stale { Confirmation::Doubted(Reason::StaleValue) } else { Confirmation::Stands };
        };
        let rules = evidence.accepted.rules();
        let confirmed = match proof.verdict() {
            // What a thread waits for may come at any moment, and take it another way.
            Verdict::Waiting => Ok(None),
            _ if invocation.is_recursion => require_stay(&mut context.world, invocation).map(|()| None),
            Verdict::Finite => {
                let let_go = |context: &mut Context| hold.confirm(context, held, rules, None);
                timing::forecast(context, start, &evidence.proposal, held.invocation(), self.is_enclosed, let_go)
                    .map(Some)
            }
            _ => hold.confirm(context, held, rules, Some(invocation)).map(|()| None),
        };
        let forecast = match confirmed {
            Ok(Some(forecast)) => forecast,
            Ok(None) => return Confirmation::Stands,
            Err(refusal) => return Confirmation::Withdrawn(Reason::Withdrawn(refusal)),
        };
        let least_stay = self.spun_millis.max(if hold.keeps_compiled_code() { LEAST_STAY_MILLIS } else { 0 });
        // A short stay in this loop cannot explain the spin, so something around it is what iterates.
        let is_short = self.is_enclosed && forecast.seconds.is_none_or(|seconds| 1000.0 * seconds < least_stay as f64);
        // Compiled code that keeps an old value would not come nearer to the end.
        let may_be_stale = forecast.seconds.is_none() && hold.keeps_compiled_code();
        if forecast.has_ended || is_short || may_be_stale {
            return Confirmation::FallsBack;
        }
        Confirmation::Ends { bound: evidence.accepted.bound(), forecast, is_enclosed: self.is_enclosed }
    }
}

/// The newest call of a recursion that never ends must still be there a moment later.
fn require_stay(world: &mut World, invocation: &LoopInvocation) -> Result<(), Refusal> {
    const MOMENT_MILLIS: u32 = 30;
    world.glance(MOMENT_MILLIS, Sight::Numbers)?;
    let place = world.held()?.stack.at(invocation.depth).filter(|place| place.method == invocation.method.id);
    place.map(drop).ok_or_else(|| refusal!("the call has ended"))
}

fn without_loop(context: &mut Context, check: &Check) -> About {
    let stack = context.world.held().map_or(&check.stack, |hold| &hold.stack).clone();
    let newest = stack.frames.first().and_then(|place| context.world.classes.method(place.method).ok());
    if matches!(newest.and_then(|method| context.unfinished(&method)), Some(Unfinished::Sleep | Unfinished::Pause)) {
        return About::Wait;
    }
    if recursion_depth(&stack).is_some() { About::Recursion } else { About::Nothing }
}

/// Of the oldest frame of a method that recurses.
pub fn recursion_depth(stack: &Stack) -> Option<u32> {
    let calls = |place: Place| stack.frames.iter().filter(|it| it.method == place.method).count();
    (1..=stack.depth).find(|&depth| stack.at(depth).is_some_and(|place| calls(place) >= RECURSIVE_FRAMES))
}
