//! Tells from a sleeping thread's stack whether it only waits for work. A wrong guess costs a finding, never a proof.

use std::rc::Rc;

use hangproof_bytecode::{Code, Instruction, access};
use hangproof_trace::fact::Member;
use hangproof_trace::wait::Purpose;
use rustc_hash::FxHashMap;

use crate::jvm::{Env, Frame, Method, Result};

/// Each is the end of a class's name and the start of a method's.
const IDLE: [(&str, &str); 9] = [
    (".ThreadPoolExecutor", "getTask"),
    (".ForkJoinPool", "awaitWork"),
    (".ForkJoinPool", "runWorker"),
    (".TimerThread", "mainLoop"),
    (".DelayScheduler", "loop"),
    (".ReferenceQueue", "remove"),
    (".EventQueue", "getNextEvent"),
    (".ProcessHandleImpl", "waitForProcessExit"),
    (".Thread", "sleep"),
];
const LISTENING: [(&str, &str); 7] = [
    ("", "accept"),
    ("", "socketAccept"),
    ("", "receive"),
    (".SelectorImpl", "select"),
    (".EPoll", "wait"),
    (".AbstractWatchService", ""),
    (".Console", "read"),
];
/// The calls in which a consumer waits.
const TAKING: [(&str, &str); 9] = [
    ("Queue", "take"),
    ("Queue", "poll"),
    ("Deque", "take"),
    ("Deque", "poll"),
    ("CompletionService", "take"),
    (".Object", "wait"),
    ("$ConditionObject", "await"),
    (".LockSupport", "park"),
    (".Semaphore", "acquire"),
];
const ANCHORS: [(&str, &str); 5] =
    [("", "await"), (".Object", "wait"), (".Thread", "join"), (".LockSupport", "park"), (".Semaphore", "acquire")];
/// A consumer's loop is at most this many of the application's frames from its wait.
const DEEPEST_CONSUMER: usize = 5;
const MOST_KNOWN: usize = 2_000;

#[derive(Default)]
pub struct Purposes {
    methods: FxHashMap<Method, Rc<Named>>,
    stacks: FxHashMap<Vec<Frame>, Purpose>,
}

struct Named {
    class: String,
    is_jdk: bool,
    member: Member,
}

impl Named {
    fn is_among(&self, names: &[(&str, &str)]) -> bool {
        names.iter().any(|(class, method)| self.class.ends_with(class) && self.member.name.starts_with(method))
    }

    fn is_native(&self) -> bool {
        self.member.modifiers & access::NATIVE != 0
    }
}

impl Purposes {
    /// `frames` are newest first. It is never `Own`.
    pub fn of(&mut self, env: Env, frames: &[Frame]) -> Purpose {
        if let Some(&known) = self.stacks.get(frames) {
            return known;
        }
        if self.stacks.len() > MOST_KNOWN {
            *self = Purposes::default();
        }
        let purpose = self.guess(env, frames).unwrap_or(Purpose::Work);
        self.stacks.insert(frames.to_vec(), purpose);
        purpose
    }

    /// Whether the newest frames read a stream.
    pub fn is_reading(&mut self, env: Env, frames: &[Frame]) -> bool {
        self.call_into_jdk(env, frames).is_some_and(|call| call.member.name.starts_with("read"))
    }

    /// Whether it is a wait in which `main` may stay on purpose while other threads serve.
    pub fn may_anchor(&mut self, env: Env, frames: &[Frame]) -> bool {
        self.call_into_jdk(env, frames).is_some_and(|call| call.is_among(&ANCHORS))
    }

    fn call_into_jdk(&mut self, env: Env, frames: &[Frame]) -> Option<Rc<Named>> {
        frames.iter().map_while(|frame| self.name(env, frame.method).ok().filter(|it| it.is_jdk)).last()
    }

    fn guess(&mut self, env: Env, frames: &[Frame]) -> Result<Purpose> {
        let methods = frames.iter().map(|frame| self.name(env, frame.method)).collect::<Result<Vec<_>>>()?;
        let (of_jdk, callers) = methods.split_at(methods.iter().take_while(|it| it.is_jdk).count());
        let is_io = |it: &&Rc<Named>| ["sun.nio.", "java.net.", "java.io."].iter().any(|io| it.class.starts_with(io));
        // The stack of a worker that is blocked in a task of the JDK's also has the pool's loop in it.
        let runs_task = of_jdk.iter().any(|it| matches!(&*it.member.name, "doExec" | "runHooks"));
        if of_jdk.iter().filter(is_io).any(|it| it.is_among(&LISTENING))
            || methods.first().is_some_and(|it| it.is_native() && it.member.name.starts_with("epollWait"))
        {
            return Ok(Purpose::Listening);
        }
        let is_reading = of_jdk.iter().filter(is_io).any(|it| it.member.name.to_lowercase().contains("read"));
        let idle = if is_reading { Purpose::Listening } else { Purpose::Idle };
        if !runs_task && (callers.is_empty() || of_jdk.iter().any(|it| it.is_among(&IDLE))) {
            return Ok(idle);
        }
        if !(is_reading || of_jdk.last().map_or_else(|| callers[0].is_native(), |call| call.is_among(&TAKING))) {
            return Ok(Purpose::Work);
        }
        let is_bare = of_jdk
            .last()
            .is_some_and(|call| ["wait", "await", "park"].iter().any(|it| call.member.name.starts_with(it)));
        let callers = frames[of_jdk.len()..].iter().zip(callers).take(DEEPEST_CONSUMER).enumerate();
        for (position, (frame, caller)) in callers.filter(|(_, (_, caller))| !caller.is_native()) {
            let name = &caller.member.name;
            let gives_nothing =
                caller.member.descriptor.ends_with(")V") || name == "call" || name.starts_with("lambda$");
            let code = Code::decode(&env.bytecodes(frame.method)?)?;
            if gives_nothing && code.index_at(frame.pc).is_some_and(|at| serves(&code, at, is_bare && position == 0)) {
                return Ok(idle);
            }
        }
        Ok(Purpose::Work)
    }

    fn name(&mut self, env: Env, method: Method) -> Result<Rc<Named>> {
        if let Some(known) = self.methods.get(&method) {
            return Ok(known.clone());
        }
        let declaring = env.declaring_class(method)?;
        let class = env.class_name(&declaring)?;
        let is_jdk =
            env.loader_of(&declaring)?.is_none() || ["java.", "jdk.", "sun."].iter().any(|it| class.starts_with(it));
        let named = Rc::new(Named { class, is_jdk, member: env.describe_method(method)? });
        self.methods.insert(method, named.clone());
        Ok(named)
    }
}

/// Whether the call with this index is in a loop that may serve for ever: one that does not count its laps, and that
/// is more than the test around a bare wait.
fn serves(code: &Code, call: u32, is_bare: bool) -> bool {
    let instructions = &code.instructions;
    let after_call = (call + 1..).find(|&it| !matches!(instructions.get(it as usize), Some(Instruction::Pop(_))));
    (0u32..).zip(instructions).skip(call as usize).any(|(end, instruction)| {
        let Some(head) = instruction.target().filter(|&head| head <= call) else { return false };
        let is_exit = |it: &&Instruction| !matches!(it, Instruction::Goto(_)) && it.target().is_some_and(|to| to > end);
        match instructions[head as usize..call as usize].iter().find(is_exit) {
            None => true,
            Some(Instruction::IfInts(..)) => false,
            Some(_) => !(is_bare && Some(end) == after_call),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn serves_at(bytes: &[u8], pc: u16) -> bool {
        let code = Code::decode(bytes).unwrap();
        serves(&code, code.index_at(pc).unwrap(), true)
    }

    #[test]
    fn the_test_around_a_wait_is_no_consumer() {
        // while (flag) park();
        assert!(!serves_at(&[0x1a, 0x99, 0, 9, 0xb8, 0, 1, 0xa7, 0xff, 0xf9, 0xb1], 4));
        // while (flag) { park(); work(); }
        assert!(serves_at(&[0x1a, 0x99, 0, 12, 0xb8, 0, 1, 0xb8, 0, 2, 0xa7, 0xff, 0xf6, 0xb1], 4));
        // while (true) park();
        assert!(serves_at(&[0xb8, 0, 1, 0xa7, 0xff, 0xfd], 0));
        // while (i < n) { park(); work(); }
        assert!(!serves_at(&[0x1a, 0x1b, 0xa2, 0, 12, 0xb8, 0, 1, 0xb8, 0, 2, 0xa7, 0xff, 0xf5, 0xb1], 5));
    }
}
