//! Keeps stepping from overflowing a stack that the program's compiled code fits in.
//!
//! A stepped thread runs in the interpreter, whose frames are several times as large, and they stay so until they
//! return. The frames that were there before are deoptimised one at a time as they are returned to, which costs little.
//! So what stepping adds is at most the distance from the highest point of the stack that it has seen.

use crate::jdk::Jdk;
use crate::jdk::structs::{Address, Vm};
use crate::jvm::{Env, Failure, Object, Result, os};

const KIB: u64 = 1024;
/// HotSpot's guard pages, at the end of the stack.
const GUARD: u64 = 16 * KIB;
/// HotSpot touches this much below each Java frame, and throws if that is not free.
const SHADOW: u64 = 80 * KIB;
/// For the step callback and the Java code that it calls.
const ROOM_FOR_AGENT: u64 = 24 * KIB;
/// Even a thread that has once filled its stack gets this much. The JVM's own deoptimisations may take as much.
const LEAST_GROWTH: u64 = 4 * KIB;
/// The thread may be on its way deeper than it has ever been, so it gets no more than this share of its stack.
const LARGEST_SHARE: u64 = 16;
const SMALL_DEPTH: u64 = 48 * KIB;
/// A thread with this many frames may be at the deepest point that it has reached.
const MANY_FRAMES: u32 = 1000;
/// Before this, stepping throws away the compiled code of every method on the stack, for later calls too.
const FIRST_JDK_THAT_KEEPS_CODE: u32 = 16;
/// How many times larger a recursion's frames are taken to be in the interpreter.
const EXPANSION: u64 = 8;

/// For one stretch of stepping.
#[derive(Default)]
pub(super) struct StackGuard {
    stack: Option<Stack>,
    /// The highest stack pointer of any step.
    top: Address,
}

/// A stack grows from `high` towards `low`.
#[derive(Clone, Copy)]
struct Stack {
    low: Address,
    high: Address,
    /// The lowest address that the thread has ever touched.
    reached: Address,
}

impl StackGuard {
    /// Fails if even to begin stepping could overflow the stack.
    pub(super) fn admit(env: Env, jdk: &Jdk, thread: &Object) -> Result<StackGuard> {
        // The thread may have ended, or be between two carriers. Its first step measures the stack again.
        let Ok(stack) = Stack::of(env, jdk, thread) else { return Ok(StackGuard::default()) };
        if env.java_version() < FIRST_JDK_THAT_KEEPS_CODE && !stack.fits_if_interpreted() {
            return Err(Failure(format!(
                "the thread has used {} KB of its stack, which may not fit once a JDK before 16 has dropped its compiled \
                 code for stepping",
                stack.ever_used() / KIB
            )));
        }
        if stack.never_used() < ROOM_FOR_AGENT && env.frame_count(thread).is_ok_and(|count| count > MANY_FRAMES) {
            return Err(too_full());
        }
        Ok(StackGuard { stack: Some(stack), top: 0 })
    }

    /// Runs on the stepped thread, and fails when it must go back to its compiled code.
    pub(super) fn note_step(&mut self, env: Env, jdk: &Jdk, thread: &Object) -> Result<()> {
        let marker = 0_u8;
        let here = (&raw const marker).addr() as Address;
        let stack = match self.stack {
            Some(stack) if (stack.low..stack.high).contains(&here) => stack,
            // A virtual thread may have moved to another carrier.
            _ => {
                self.top = here;
                *self.stack.insert(Stack::of(env, jdk, thread)?)
            }
        };
        self.top = self.top.max(here);
        if here < stack.low + GUARD + SHADOW + ROOM_FOR_AGENT {
            return Err(too_full());
        }
        if self.top - here > stack.allowed_growth() {
            return Err("the thread makes calls too deep to step through without risking a stack overflow".into());
        }
        Ok(())
    }

    /// Whether the thread can do without its compiled code, which opening the probes' gate discards.
    pub(super) fn fits_if_interpreted(&self) -> bool {
        self.stack.is_some_and(Stack::fits_if_interpreted)
    }

    /// For when the thread has run for a while without steps.
    pub(super) fn forget_steps(&mut self) {
        self.top = 0;
    }
}

impl Stack {
    fn of(env: Env, jdk: &Jdk, thread: &Object) -> Result<Stack> {
        let (vm, thread) = (Vm::open()?, jdk.address_of_thread(env, thread)?);
        let high = vm.get(thread, vm.either("JavaThread::_stack_base", "Thread::_stack_base"))?;
        let low = high.saturating_sub(vm.get(thread, vm.either("JavaThread::_stack_size", "Thread::_stack_size"))?);
        // The system gives a stack each page when it is first touched.
        let (mut untouched, mut reached) = (low, high);
        while reached - untouched > LEAST_GROWTH {
            let middle = untouched.midpoint(reached);
            *(if os::is_in_memory(middle as usize) { &mut reached } else { &mut untouched }) = middle;
        }
        Ok(Stack { low, high, reached: untouched })
    }

    fn usable(self) -> u64 {
        (self.high - self.low).saturating_sub(GUARD + SHADOW)
    }

    fn ever_used(self) -> u64 {
        self.usable().saturating_sub(self.never_used())
    }

    fn fits_if_interpreted(self) -> bool {
        self.ever_used() <= SMALL_DEPTH.max(self.usable() / EXPANSION)
    }

    fn never_used(self) -> u64 {
        self.reached.saturating_sub(self.low + GUARD)
    }

    fn allowed_growth(self) -> u64 {
        (self.never_used() / 2).clamp(LEAST_GROWTH, SMALL_DEPTH.max((self.high - self.low) / LARGEST_SHARE))
    }
}

fn too_full() -> Failure {
    "the thread's stack is too full to step it without risking a stack overflow".into()
}
