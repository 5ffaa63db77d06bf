//! What to do about the thread, and what to change in the code where the kind of fault is a known one.

use hangproof_bytecode::{Instruction, split_descriptor};
use hangproof_kernel::machine::{LoopInvocation, Value};
use hangproof_trace::Verdict;
use hangproof_world::{World, class_name};

use crate::names::{self, duration, simple_name};
use crate::observe::Observation;
use crate::source::Source;

pub const WORTH_WAITING_SECONDS: f64 = 600.0;
const HOPELESS_SECONDS: f64 = 86_400.0;
/// The JDK's collections that loop for ever once two threads have written to them at once.
const UNLOCKED_MAPS: [&str; 4] = ["HashMap", "LinkedHashMap", "TreeMap", "WeakHashMap"];

/// `may_explode` says that the work is of a kind that can grow exponentially.
pub fn on_waiting(verdict: Verdict, seconds: Option<f64>, may_explode: bool) -> String {
    let text = match (verdict, seconds) {
        (Verdict::Finite | Verdict::LikelyFinite, Some(seconds)) => {
            let choice = match seconds {
                ..WORTH_WAITING_SECONDS => "wait",
                ..HOPELESS_SECONDS => "wait only if you can afford to",
                _ => "do not wait",
            };
            return format!("{choice}: it needs about {}", duration(seconds));
        }
        (Verdict::Infinite, _) => "do not wait: it will never finish",
        (Verdict::Stuck, _) => "do not wait: it will not finish unless something that it reads is changed for it",
        (Verdict::Overflow, _) => "do not wait: it will not finish unless a number wraps around",
        (Verdict::LikelyInfinite, _) => "do not wait: it is getting nowhere, though that is not proved",
        (Verdict::Waiting, _) => "it is waiting, so look at whatever should change the thing that it polls",
        (Verdict::LikelyFinite, _) if may_explode => "do not count on it: it is working, but such work can take years",
        (Verdict::LikelyFinite, _) => "it is making progress, but how much is left cannot be told",
        (Verdict::Finite, _) => "it will finish, but when cannot be told",
        (Verdict::Deadlock, _) => "do not wait: nothing can wake it",
        (Verdict::Blocked, _) => "it may still be woken, so look at whatever should provide what it waits for",
        (Verdict::Unknown, _) => "whether it will finish cannot be told",
    };
    text.to_owned()
}

/// For a loop that goes round a ring of objects.
pub fn on_ring(invocation: &LoopInvocation) -> Option<String> {
    let class = &invocation.method.class;
    let outer = class.name.strip_prefix("java/util/")?.split('$').next().filter(|it| UNLOCKED_MAPS.contains(it))?;
    Some(format!("a {outer} never builds this shape by itself, and stays broken: look for writers without a lock"))
}

pub fn on_dropped_result(world: &mut World, invocation: &LoopInvocation) -> Option<String> {
    let (pool, code) = (world.classes.pool(&invocation.method.class).ok()?, &invocation.body.code);
    let (index, class) = (0u32..).zip(code.instructions.windows(2)).find_map(|(index, pair)| {
        let [Instruction::Invoke(_, member), Instruction::Pop(_)] = *pair else { return None };
        let call = pool.member(member).ok().filter(|_| invocation.is_member[index as usize])?;
        let never_changes = ["java/time/", "java/math/"].iter().any(|it| call.class.starts_with(it))
            || call.class == "java/lang/String";
        (never_changes && class_name(split_descriptor(call.descriptor).ok()?.1) == call.class)
            .then_some((index, call.class))
    })?;
    let call = Source::of(world, &invocation.method)?.result(index)?.text;
    let at = names::at_line(invocation, index);
    Some(format!("the result of {call}{at} is dropped, and a {} never changes: assign it", simple_name(class)))
}

pub fn on_ended_input(world: &mut World, invocation: &LoopInvocation, seen: &Observation) -> Option<String> {
    let (pool, source) = (world.classes.pool(&invocation.method.class).ok()?, Source::of(world, &invocation.method)?);
    seen.results.iter().find_map(|(&index, series)| {
        let Instruction::Invoke(_, member) = invocation.body.code.instructions[index as usize] else { return None };
        let result = match (pool.member(member).ok()?.name, &series.distinct[..]) {
            ("read", [(Value::Bits(-1), _)]) => "-1",
            ("skip" | "skipBytes", [(Value::Bits(0), _)]) => "0",
            ("readLine", [(Value::Null, _)]) => "null",
            _ => return None,
        };
        let (call, at) = (source.result(index)?.text, names::at_line(invocation, index));
        Some(format!("{call}{at} gives {result} at the end of its input: leave the loop then"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_decides_whether_to_wait() {
        let advice = [30.0, 7_200.0, 1e8].map(|seconds| on_waiting(Verdict::Finite, Some(seconds), false));
        let expected = [
            "wait: it needs about 30 seconds",
            "wait only if you can afford to: it needs about 2 hours",
            "do not wait: it needs about 3 years",
        ];
        assert_eq!(advice, expected);
    }
}
