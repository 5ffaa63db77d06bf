//! A recursion, in words.

use hangproof_kernel::machine::LoopInvocation;
use hangproof_search::trend::{Proved, Recursion};
use hangproof_trace::fact::MethodId;
use hangproof_world::World;

use crate::finding::{Finding, UNDISTURBED};
use crate::names::{self, count, duration};
use crate::redact;

pub fn explain(finding: &mut Finding, world: &mut World, recursion: &Recursion, proof: Option<&Proved>, watch: &str) {
    let Some(name) = name(world, recursion.place.method) else { return };
    let (open, most) = (count(recursion.open_calls as u64), count(recursion.most_calls as u64));
    finding
        .add("why", format!("{name} calls itself up to {most} deep, and {open} of those calls did not return {watch}"));
    match proof {
        Some(proof) => explain_proof(finding, world, proof),
        None => finding.add(
            "why",
            "the calls above them keep coming and going: if each makes more than one, the work is exponential"
                .to_owned(),
        ),
    }
    finding.add_all("ends", recursion.is_enclosed.then(|| "a loop around it may go on after it".to_owned()));
}

/// For one that is proved never to end.
pub fn explain_descent(finding: &mut Finding, invocation: &LoopInvocation) {
    let name = format!("{}.{}", names::simple(&invocation.method.class), invocation.method.name);
    finding.add("why", format!("each call of {name} makes another before it returns"));
    let depth = count(invocation.depth.into());
    finding.add("grows", format!("its stack is {depth} frames deep, so it will end in a StackOverflowError"));
}

fn explain_proof(finding: &mut Finding, world: &mut World, Proved { ending, seconds }: &Proved) {
    let most_repeated = ending.work.repeats.iter().max_by_key(|&(&method, &count)| (count, method));
    if let Some(repeated) = most_repeated.and_then(|(&method, _)| name(world, method)) {
        finding.add(
            "why",
            format!("the work is exponential: {repeated} is called again and again with the same arguments"),
        );
        finding.add("fix", "remember what has been worked out, or visit each object only once".to_owned());
    }
    let calls = ending.work.calls;
    (finding.bound, finding.seconds) = (u64::try_from(calls).ok(), *seconds);
    finding.add("ends", work_left(calls, "calls", *seconds));
    finding.add("proof", "it was run to its end, with a table of the calls that are repeated".to_owned());
    finding.assume(&ending.notes, UNDISTURBED);
}

pub fn work_left(steps: u128, what: &str, seconds: Option<f64>) -> String {
    let left = match u64::try_from(steps) {
        Ok(steps) => format!("{} more {what}", count(steps)),
        Err(_) if redact::is_on() || steps == u128::MAX => format!("more than 1e19 {what}"),
        Err(_) => format!("{:.0e} more {what}", steps as f64),
    };
    let time = seconds.map(|seconds| format!("in about {} at the measured rate, ", duration(seconds)));
    format!("{}after {left}", time.unwrap_or_default())
}

fn name(world: &mut World, method: MethodId) -> Option<String> {
    let method = world.classes.method(method).ok()?;
    Some(format!("{}.{}", names::simple(&method.class), method.name))
}
