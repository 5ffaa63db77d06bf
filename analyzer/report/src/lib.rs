//! The finding, in the user's own names. Nothing here can change a verdict: what cannot be explained is left out.

mod course;
mod describe;
mod exits;
mod finding;
mod names;
mod observe;
mod outside;
mod page;
mod picture;
mod proof;
mod rhino;
mod route;
mod source;

use course::Round;
pub use finding::{Finding, reports};
use hangproof_trace::Verdict;
use hangproof_trace::event::{Check, Stack};
use hangproof_words::{printable, redact};
use observe::Observation;
use picture::{Picture, Ring};

use hangproof_kernel::machine::{Context, Stop, Subject};
use hangproof_search::judge::Ruled;
use hangproof_search::prove::{Failure, Hypothesis};
use hangproof_world::Refusal;
use hangproof_world::World;

/// An `unknown` without a held state to speak of.
pub fn unlocated(world: &mut World, check: &Check, subject: Option<&Subject>, reason: &Refusal) -> Finding {
    let stack = world.held().map_or(&check.stack, |hold| &hold.stack).clone();
    let mut finding = Finding::new(Verdict::Unknown, check);
    show_frames(&mut finding, world, &stack, subject);
    finding.explain_unknown(reason.to_string());
    if let Some(subject) = subject.filter(|_| world.wants_picture) {
        finding.picture = Picture::of(world, subject, &Observation::default(), None);
    }
    finding
}

/// The thread is still at the hold that the ruling speaks of.
pub fn explain(context: &mut Context, check: &Check, Ruled { subject, ahead, ruling }: &Ruled) -> Finding {
    let stack = context.world.held().map_or(&check.stack, |hold| &hold.stack).clone();
    let mut finding = Finding::new(ruling.verdict, check);
    show_frames(&mut finding, &mut context.world, &stack, Some(subject));
    if let Some(evidence) = ruling.evidence.as_ref().filter(|_| ruling.verdict == Verdict::Finite) {
        finding.add_all("why", exits::tests(&mut context.world, subject));
        finding.add_all("proof", proof::fall(context, subject, evidence));
        finding.rest_on(evidence, "no other thread interferes");
        if context.world.wants_picture {
            // The timing that follows must have as much fuel as it has without a page.
            let fuel = context.fuel;
            let seen = Observation::make(context, subject, ahead.held(), None);
            context.fuel = fuel;
            // A loop that was simply run to its end has no measures to tell of.
            let ranked = Some(evidence).filter(|evidence| !evidence.proposal.edges.is_empty());
            finding.picture = Picture::of(&mut context.world, subject, &seen, ranked);
        }
        return finding;
    }
    let hypothesis = ruling.evidence.as_ref().and_then(|evidence| evidence.proposal.hypothesis);
    let seen = Observation::make(context, subject, ahead.held(), hypothesis);
    let world = &mut context.world;
    finding.add_all("script", rhino::script(&seen));
    if let Some(failure) = &ruling.failure {
        finding.explain_unknown(reason(world, subject, failure));
    }
    let label = if ruling.verdict == Verdict::Unknown { "seen" } else { "why" };
    finding.add_all(label, exits::describe(world, subject, &seen, ruling.verdict != Verdict::Unknown));
    finding.add_all("input", course::streams(world, subject, ahead.held()));
    if world.wants_picture {
        finding.picture = Picture::of(world, subject, &seen, ruling.evidence.as_ref());
    }
    let Some(evidence) = &ruling.evidence else { return finding };

    let cycles = course::cycles(world, subject, &seen, hypothesis.unwrap_or(Hypothesis::EVERY_LAP));
    finding.add_all("ring", cycles.rings.iter().map(Round::text));
    finding.add_all("values", cycles.values.iter().map(Round::text));
    if let Some(picture) = &mut finding.picture {
        picture.ring = cycles.rings.first().or(cycles.values.first()).map(|it| Ring::of(world, &ahead.held().heap, it));
    }
    let focus = cycles.members.first().copied().or_else(|| outside::shared_object(ruling));
    finding.add_all("object", route::to(world, subject, cycles.members.iter().copied().chain(focus).collect()));
    finding.add_all("grows", course::growth(world, &seen, &evidence.proposal.certificate));
    finding.iterations = evidence.proposal.wraps.first().map(|wrap| wrap.laps);
    finding.add_all("wraps", proof::wraps(world, &evidence.proposal.wraps));
    finding.depends_on = outside::dependencies(world, ruling);
    finding.add_all(if ruling.verdict == Verdict::Waiting { "polls" } else { "unless" }, finding.depends_on.clone());
    finding.add_all("others", outside::threads(world, ruling, focus));
    if ruling.verdict != Verdict::Unknown {
        finding.add_all("proof", proof::summary(context, subject, evidence));
        finding.rest_on(evidence, "nobody stops the thread, or starts code from outside the JVM");
    }
    finding
}

/// The loop's frame or else the newest, then its caller, and the newest frame that is not the JDK's.
fn show_frames(finding: &mut Finding, world: &mut World, stack: &Stack, subject: Option<&Subject>) {
    let above = subject.map_or(0, |subject| stack.depth.saturating_sub(subject.depth) as usize);
    let mut places = stack.frames.get(above..).unwrap_or_default().to_vec();
    if let Some(subject) = subject {
        if places.first().is_none_or(|place| place.method != subject.method.id) {
            places.clear();
        }
        places.splice(..places.len().min(1), [subject.place()]);
        finding.locate(subject);
    }
    let frames: Vec<_> = places.into_iter().take(64).filter_map(|place| names::Frame::at(world, place)).collect();
    let Some((newest, callers)) = frames.split_first() else { return };
    finding.add(if subject.is_some() { "loop" } else { "running" }, format!("at {newest}"));
    let mut callers = callers.iter().filter(|frame| !frame.method.class.is_hidden());
    let yours = callers.clone().find(|frame| !frame.method.class.is_jdk()).filter(|_| newest.method.class.is_jdk());
    match yours {
        Some(frame) => finding.add("yours", format!("at {frame}")),
        None => finding.add_all("from", callers.next().map(|frame| format!("at {frame}"))),
    }
    // A loop in a library is best understood from the first caller in another one, unless that only runs tests.
    let family = |frame: &names::Frame| frame.method.class.package().split('/').take(2).collect::<String>();
    let mut callers = callers.take_while(|frame| !frame.method.class.package().starts_with("org/junit/"));
    let foreign = callers.find(|frame| !frame.method.class.is_jdk() && family(frame) != family(newest));
    finding.add_all("yours", foreign.filter(|_| !newest.method.class.is_jdk()).map(|frame| format!("at {frame}")));
    finding.stack = frames.iter().map(ToString::to_string).collect();
}

fn reason(world: &mut World, subject: &Subject, failure: &Failure) -> String {
    let stop = match failure {
        Failure::Stopped { stop, .. } | Failure::Open(stop) => stop,
        Failure::Aperiodic(0) => return "one iteration is longer than a check can follow".to_owned(),
        Failure::Aperiodic(laps) => return format!("nothing repeats in the next {} iterations", names::count(*laps)),
    };
    match (stop, failure) {
        (Stop::Exit(index, thrown), _) => {
            let line = subject.body.line(subject.method.place(&subject.body, *index).pc);
            let at = line.map_or_else(String::new, |line| format!(" at line {line}"));
            let by =
                thrown.and_then(|class| world.class(class).ok()).map(|class| format!(" by {}", names::simple(&class)));
            let by = by.unwrap_or_default();
            match failure {
                Failure::Stopped { lap, .. } => {
                    format!(
                        "this loop ends{by}{at} in {} iterations, and no loop around it was seen",
                        names::count(lap + 1)
                    )
                }
                _ => format!("an exit{by}{at} depends on values that keep changing, and could not be ruled out"),
            }
        }
        (Stop::Unseen(place), _) => {
            let frame = names::Frame::at(world, *place).map_or_else(String::new, |frame| format!(" at {frame}"));
            if world.is_computed_load(*place) {
                return format!("the constant{frame} is computed by the JVM, and was not seen to be loaded");
            }
            format!("the call{frame} was not seen to run, so what it does is not known")
        }
        (Stop::Refused(refusal), _) => refusal.to_string(),
        (Stop::OutOfFuel | Stop::Thrown(_), _) => "the proof needs more work than one check may do".to_owned(),
    }
}
