//! One check, from the first hold to the finding.

use hangproof_kernel::machine::{Context, Stop};
use hangproof_report::{self as explain, Finding};
use hangproof_search::judge::locate::Survey;
use hangproof_search::judge::sampling::Steady;
use hangproof_search::judge::{
    Effort, Forecast, Ruled, confirm, locate, rule_on_all_paths, rule_on_held, sampling, timing,
};
use hangproof_search::prove::Failure;
use hangproof_trace::Verdict;
use hangproof_trace::event::{Check, Recorder};
use hangproof_world::link::Leg;
use hangproof_world::{World, refusal};

/// How often the thread may be let go to watch a call that the machine could not follow.
const WATCH_LIMIT: u32 = 12;
/// Nobody knows for how long a thread spun before `attach`. It takes at least this for someone to wonder.
const LEAST_STAY_MILLIS: u64 = 10_000;

/// Judges the thread that the agent has just held.
pub fn live(world: World, check: &Check) -> Finding {
    let (mut context, effort) = (Context::new(world), Effort::after(check.earlier_checks));
    if check.recorder == Recorder::Ahead {
        context.world.is_sampled = true;
        return match sampling::rule(&mut context, &mut Steady::new(check.steady_depth), effort) {
            Ok(ruled) => conclude(&mut context, check, &ruled, effort),
            Err((subject, reason)) => explain::unlocated(&mut context.world, check, subject.as_deref(), &reason),
        };
    }
    let mut survey = Survey::new(effort.window, check.steady_depth);
    let mut watches = 0;
    loop {
        let subject = match survey.hold_at_loop(&mut context.world) {
            Ok(subject) => subject,
            Err(reason) => return explain::unlocated(&mut context.world, check, survey.outermost.as_deref(), &reason),
        };
        let ruled = match rule_on_held(&mut context, &subject, effort) {
            Ok(ruled) => ruled,
            Err(reason) => return explain::unlocated(&mut context.world, check, Some(&subject), &reason),
        };
        match ruled.ruling.failure {
            Some(Failure::Stopped { stop: Stop::Exit(..), .. }) if survey.look_further(ruled.ahead.steps) => {}
            Some(Failure::Open(Stop::Exit(..)))
                if ruled.ahead.has_guessed && survey.look_further(ruled.ahead.steps) => {}
            Some(Failure::Stopped { stop: Stop::Unseen(place), .. } | Failure::Open(Stop::Unseen(place)))
                if watches < WATCH_LIMIT && survey.watch(&mut context.world, place) =>
            {
                watches += 1;
            }
            _ => return conclude(&mut context, check, &ruled, effort),
        }
    }
}

/// Judges the last hold of these legs, without letting the thread go anywhere but on to confirm a proof.
pub fn saved(mut world: World, check: &Check, legs: Vec<Leg>) -> Finding {
    let mut steady = Steady::new(check.steady_depth);
    legs.iter().flat_map(|leg| &leg.hold).for_each(|hold| steady.note(&hold.stack));
    let runs: Vec<_> = legs.into_iter().flat_map(|leg| world.advance(leg)).collect();
    let (mut context, effort) = (Context::new(world), Effort::after(check.earlier_checks));
    if check.recorder == Recorder::Ahead {
        context.world.is_sampled = true;
        return match sampling::rule_here(&mut context, &steady, effort) {
            Ok(ruled) => conclude(&mut context, check, &ruled, effort),
            Err(reason) => explain::unlocated(&mut context.world, check, None, &reason),
        };
    }
    let subject = match locate::held_loop(&mut context.world) {
        Ok(subject) => subject,
        Err(reason) => {
            let seen = locate::iterating_loop(&mut context.world, &runs).ok().flatten();
            return explain::unlocated(&mut context.world, check, seen.as_deref(), &reason);
        }
    };
    match rule_on_held(&mut context, &subject, effort) {
        Ok(ruled) => conclude(&mut context, check, &ruled, effort),
        Err(reason) => explain::unlocated(&mut context.world, check, Some(&subject), &reason),
    }
}

/// Explanations are written while the heap is still that of the proof. Only then does the thread move on.
fn conclude(context: &mut Context, check: &Check, held: &Ruled, effort: Effort) -> Finding {
    let check = &locate::with_recorder_of(&mut context.world, check, &held.subject);
    let mut first = explain::explain(context, check, held);
    // Without steps, nothing shows that the thread is really on its way to that end.
    if let Some(laps) = held.ruling.laps_to_exit().filter(|_| context.world.is_sampled) {
        sampling::doubt_the_exit(&mut context.world, &held.subject, laps)
            .into_iter()
            .for_each(|it| first.explain_unknown(it));
        return first;
    }
    // A loop that is about to end, in a frame that the watchdog saw come and go, is just passing by.
    let is_passing = held.ruling.laps_to_exit().is_some() && held.subject.depth > check.steady_depth + 1;
    let wider =
        (held.ruling.evidence.is_none() && !is_passing).then(|| rule_on_all_paths(context, held, effort)).flatten();
    let (ruled, is_enclosed) = wider.as_ref().map_or((held, false), |(ruled, is_enclosed)| (ruled, *is_enclosed));
    let (mut finding, undecided) =
        if wider.is_some() { (explain::explain(context, check, ruled), Some(first)) } else { (first, None) };
    // What a thread waits for may come at any moment, and take it another way.
    let is_claim = !matches!(ruled.ruling.verdict, Verdict::Waiting | Verdict::Unknown);
    let Some(evidence) = ruled.ruling.evidence.as_ref().filter(|_| is_claim) else { return finding };
    let confirm = |context: &mut Context| match (context.world.is_sampled, ruled.ruling.verdict) {
        (false, _) => confirm::confirm(context, &held.subject, &evidence.rules, held.ahead.held()),
        (true, Verdict::Finite) => Ok(()),
        (true, _) => sampling::confirm(&mut context.world, &ruled.subject),
    };
    let least_stay =
        if context.world.is_sampled { check.spun_millis.max(LEAST_STAY_MILLIS) } else { check.spun_millis };
    let outcome = match ruled.ruling.verdict {
        Verdict::Finite => timing::forecast(context, ruled, &held.subject, confirm).map(Some),
        _ => confirm(context).map(|()| None),
    };
    match (outcome, undecided) {
        (Ok(None), _) => finding,
        // A short stay in this loop cannot explain the spin, so something around it is what iterates.
        (Ok(Some(forecast)), Some(undecided))
            if forecast.has_ended || (is_enclosed && !forecast.outlasts(least_stay)) =>
        {
            undecided
        }
        // Compiled code that keeps an old value would not come nearer to the end.
        (Ok(Some(Forecast { seconds: None, .. })), Some(undecided)) if context.world.is_sampled => undecided,
        (Ok(Some(forecast)), _) => {
            finding.foretell(evidence.proof.bound, forecast, is_enclosed);
            finding
        }
        (Err(reason), _) => {
            let reason = refusal!("a proof was found and withdrawn: {reason}");
            explain::unlocated(&mut context.world, check, Some(&ruled.subject), &reason)
        }
    }
}
