//! What a program is seen to do anywhere, which takes an assumption away from all its loops.

use hangproof_bytecode::Instruction;
use hangproof_bytecode::pool::MemberName;
use rustc_hash::FxHashSet;

use super::class::Class;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Habit {
    /// It may put a stream of its own in the place of `System.out` or `System.err`.
    ReplacesStreams,
    /// One of its `PrintStream`s may write to code that throws.
    MakesPrintStreams,
    /// A call of an interface's method may run any handler.
    MakesProxies,
    StartsThreads,
}

pub fn habits_of(class: &Class) -> FxHashSet<Habit> {
    let mut habits = FxHashSet::default();
    for instruction in class.routines().flat_map(|routine| routine.decoded().instructions) {
        if let Instruction::Invoke(_, method) = instruction {
            let referenced = class.file.handled_calls(method).map(|(_, call)| call);
            habits.extend(referenced.chain(class.file.pool().member(method)).filter_map(shown_by));
        }
    }
    habits
}

fn shown_by(call: MemberName) -> Option<Habit> {
    let runs_tasks = |class: &str| {
        class.strip_prefix("java/util/concurrent/").is_some_and(|name| {
            ["Executor", "ForkJoin", "Completable", "TaskScope"].iter().any(|part| name.contains(part))
        })
    };
    match (call.class, call.name) {
        ("java/lang/System", "setOut" | "setErr") => Some(Habit::ReplacesStreams),
        ("java/io/PrintStream", "<init>") => Some(Habit::MakesPrintStreams),
        ("java/lang/reflect/Proxy" | "java/lang/invoke/MethodHandleProxies", _) => Some(Habit::MakesProxies),
        ("java/util/Timer", _) | (_, "start" | "startVirtualThread" | "fork" | "parallel" | "parallelStream") => {
            Some(Habit::StartsThreads)
        }
        (class, _) => runs_tasks(class).then_some(Habit::StartsThreads),
    }
}
