//! Why there is no proof, in words.

use hangproof_kernel::checker::Gap;
use hangproof_kernel::machine::{LoopInvocation, Stop};
use hangproof_search::judgement::Reason;
use hangproof_search::prove::Failure;
use hangproof_world::World;

use crate::names;

pub fn text(world: &mut World, invocation: Option<&LoopInvocation>, reason: &Reason) -> String {
    match reason {
        Reason::NoLoop(steps) => format!("no loop came round twice in {} instructions", names::count(*steps)),
        Reason::OnlyShortLoops(steps) => {
            format!("one iteration is too long to follow (over {} instructions)", names::count(*steps))
        }
        Reason::NoLoopInSteadyFrames => "the newest frames that stay put are in no loop".to_owned(),
        Reason::NeverReadable(obstacle) => format!("it was never suspended where its values can be read: {obstacle}"),
        Reason::Unavailable(refusal) => refusal.to_string(),
        // The exception may come only from a value that the real thread has since cleared.
        Reason::NoCertificate(Failure::Stopped { stop: Stop::Exit(_, Some(_)), .. }) if !world.is_of_one_moment() => {
            of_gap(Gap::HeapMoves).to_owned()
        }
        Reason::NoCertificate(failure) => of_failure(world, invocation, failure),
        Reason::StaleValue => "by the values in memory this loop ends at once, yet the thread is still in it: \
                               compiled code may keep the old value of a field that lacks `volatile`"
            .to_owned(),
        Reason::NeedsLongHold => "the thread was not held for long enough".to_owned(),
        Reason::ByDesign => "none was sought, since this loop is meant to be endless".to_owned(),
        Reason::Withdrawn(refusal) => format!("a proof was found and withdrawn: {refusal}"),
    }
}

pub fn of_gap(gap: Gap) -> &'static str {
    match gap {
        Gap::WrapsOrChanges => "it ends only if a number wraps around, or if something changes from outside",
        Gap::InputMoves => "it repeats itself only while an input stands still that changes by itself",
        Gap::WritesItsInput => "it waits on a file or pipe that its own output may change",
        Gap::NoPremises => "it repeats itself only while no other thread interferes",
        Gap::EndsUnlessChanged => "whether it ends depends on something outside it",
        Gap::HeapMoves => "it reads more than can be copied in the moment for which a working thread is held",
        Gap::Pauses => "it may pause for ever",
    }
}

/// For a recursion that was not followed to its end.
pub fn of_stop(world: &mut World, stop: &Stop) -> String {
    of_failure(world, None, &Failure::Open(stop.clone()))
}

fn of_failure(world: &mut World, invocation: Option<&LoopInvocation>, failure: &Failure) -> String {
    let stop = match failure {
        Failure::Stopped { stop, .. } | Failure::Open(stop) => stop,
        Failure::Aperiodic(0) => return "one iteration is longer than a check can follow".to_owned(),
        Failure::Aperiodic(laps) => return format!("nothing repeats in the next {} iterations", names::count(*laps)),
    };
    match (stop, failure) {
        (Stop::Exit(index, thrown), _) => {
            let at = invocation.map(|invocation| names::at_line(invocation, *index)).unwrap_or_default();
            let by = thrown
                .and_then(|class| world.classes.class(class).ok())
                .map(|class| format!(" by {}", names::simple(&class)));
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
            if world.classes.is_computed_load(*place) {
                return format!("the constant{frame} is computed by the JVM, and was not seen to be loaded");
            }
            format!("the call{frame} was not seen to run, so what it does is not known")
        }
        (Stop::Refused(refusal), _) => refusal.to_string(),
        (Stop::OutOfFuel | Stop::Thrown(_), _) => "the proof needs more work than one check may do".to_owned(),
    }
}
