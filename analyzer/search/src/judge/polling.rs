//! Telling `waiting` from `stuck`, by experiment: let one dependency change, and see whether the loop gets out. Both
//! verdicts rest on the same proof, so this is advice and need not be exact.

use hangproof_trace::event::Place;

use crate::judgement::Evidence;
use crate::prove::{Hypothesis, Lookahead};
use hangproof_kernel::checker::Paths;
use hangproof_kernel::machine::{
    Context, Dependency, Freedom, Input, LoopInvocation, Rules, Stop, Use, Value, is_of_logging,
};
use hangproof_kernel::models::END_OF_INPUT;
use hangproof_world::Refusal;
use hangproof_world::{Holder, Location, World};

const CANDIDATE_LIMIT: usize = 48;
const PATH_LIMIT: usize = 48;
const NEAR_FRAMES: usize = 5;
const RING_LIMIT: usize = 100_000;

/// What counts as getting out.
#[derive(Clone, Copy, PartialEq)]
enum Escape {
    /// The loop ends as it was written to.
    Normal,
    /// Anything but another lap. What the thread waits for is not there yet, so the way on may well fail.
    Any,
}

pub fn polled(
    context: &mut Context,
    invocation: &LoopInvocation,
    lookahead: &Lookahead,
    evidence: &Evidence,
    may_change: impl Fn(Dependency) -> bool,
) -> Vec<Dependency> {
    let (notes, hypothesis) =
        (evidence.accepted.notes(), evidence.proposal.hypothesis.unwrap_or(Hypothesis::EVERY_LAP));
    // An interpreter may take some laps of its own from the guest's test to the guest's exit.
    let laps = hypothesis.stem + 2 * hypothesis.period;
    let synchronized =
        notes.dependencies.iter().filter(|&(&it, first_use)| first_use.is_synchronized && may_change(it));
    // From inside an inner loop, a path would come only as far as that loop's head.
    let cuts = &evidence.proposal.certificate.cuts;
    let is_inside = lookahead.held().point.is_some() && !evidence.proposal.certificate.inner_heads.is_empty();
    let at_head = cuts.iter().find(|cut| is_inside && cut.state.point.is_none());
    let (start, constraints) = at_head.map_or((lookahead.held(), &[][..]), |cut| (&cut.state, &cut.constraints));
    let (mut polled, mut possible) = (Vec::new(), Vec::new());
    for (&dependency, first_use) in synchronized.rev().take(CANDIDATE_LIMIT) {
        // A pool's worker that never has to wait is kept busy by its tasks.
        let is_incidental = is_internal(&mut context.world, invocation, first_use)
            || invocation.method.class.is("java/util/concurrent/ThreadPoolExecutor") && !notes.pauses;
        if matches!(dependency, Dependency::Shared(_)) && is_incidental {
            continue;
        }
        let Ok(Some(escape)) = escape(&mut context.world, dependency, first_use, notes.pauses) else { continue };
        let rules = Rules { freedom: Freedom::One(dependency), ..evidence.accepted.rules().clone() };
        let mut paths = Paths::new(invocation, &rules, start, constraints, laps);
        paths.inner_heads = &evidence.proposal.certificate.inner_heads;
        let mut strays = false;
        let ends_normally = |context: &mut Context| {
            std::iter::from_fn(|| paths.next(context)).take(PATH_LIMIT).any(|run| {
                strays |= !matches!(run.end, Ok(_) | Err(Stop::OutOfFuel));
                matches!(run.end, Err(Stop::Exit(_, None)))
            })
        };
        let ends_normally = context.rationed(lookahead.cost(laps).saturating_mul(8) + 200_000, ends_normally).0;
        let has_strayed = strays && escape == Escape::Any;
        if ends_normally || (has_strayed && matches!(dependency, Dependency::Input(..))) {
            polled.push(dependency);
        } else if has_strayed && is_near_the_loop(&mut context.world, first_use) {
            possible.push(dependency);
        }
    }
    if polled.is_empty() { possible } else { polled }
}

/// Whether it is read so deep inside someone else's library that the loop cannot mean to poll it.
fn is_internal(world: &mut World, invocation: &LoopInvocation, first_use: &Use) -> bool {
    let is_foreign = |place: &&Place| {
        let method = world.classes.method(place.method);
        method.is_ok_and(|it| !it.class.is_jdk() && it.class.family() != invocation.method.class.family())
    };
    !invocation.method.class.is_jdk() && first_use.stack.iter().filter(is_foreign).count() > NEAR_FRAMES
}

/// Deep in a library, or in logging, a change may break the loop's work without being what it waits for.
fn is_near_the_loop(world: &mut World, first_use: &Use) -> bool {
    let mut is_logging = |place: &Place| world.classes.method(place.method).is_ok_and(|it| is_of_logging(&it.class));
    first_use.stack.len() <= NEAR_FRAMES && !first_use.stack.iter().any(&mut is_logging)
}

/// None if waiting for this makes no sense.
fn escape(world: &mut World, dependency: Dependency, first_use: &Use, pauses: bool) -> Result<Option<Escape>, Refusal> {
    Ok(match dependency {
        Dependency::Published(_) | Dependency::Input(Input::Fuzzer | Input::Device | Input::Mapping, _) => None,
        Dependency::Input(Input::Recording | Input::Rewriting | Input::Linking | Input::OldValue, _) => None,
        Dependency::Input(Input::Stream, _) if first_use.value == Value::Bits(END_OF_INPUT) && !pauses => None,
        Dependency::Input(Input::Stream | Input::Liveness | Input::NativeMemory | Input::Files, _) => Some(Escape::Any),
        Dependency::Input(Input::Clock | Input::IdentityHash | Input::Collector | Input::StopFlag, _) => {
            Some(Escape::Normal)
        }
        Dependency::Shared(location) if first_use.value.object().is_some() => {
            (!is_on_ring(world, location)?).then_some(Escape::Normal)
        }
        Dependency::Shared(location) if is_of_lock(world, location)? => Some(Escape::Normal),
        Dependency::Shared(_) => Some(Escape::Any),
    })
}

/// Whether following this field from object to object comes round.
fn is_on_ring(world: &mut World, start: Location) -> Result<bool, Refusal> {
    let Holder::Object(mut id) = start.holder else { return Ok(false) };
    let slot_of = |world: &mut World, id| {
        let class = world.snapshot.object(id)?.class;
        Ok::<_, Refusal>(world.classes.class(class)?.slots.get(start.slot as usize).map(|field| field.reference))
    };
    let (field, mut seen) = (slot_of(world, id)?, rustc_hash::FxHashSet::default());
    while field.is_some() && slot_of(world, id)? == field && seen.len() < RING_LIMIT {
        if !seen.insert(id) {
            return Ok(true);
        }
        match Value::from(world.snapshot.datum(Location::of(id, start.slot))?).real() {
            Some(next) => id = next,
            None => break,
        }
    }
    Ok(false)
}

fn is_of_lock(world: &mut World, location: Location) -> Result<bool, Refusal> {
    let Holder::Object(id) = location.holder else { return Ok(false) };
    let class = world.snapshot.object(id)?.class;
    Ok(world.classes.class(class)?.package() == "java/util/concurrent/locks")
}
