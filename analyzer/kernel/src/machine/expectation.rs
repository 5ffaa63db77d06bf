//! Whether the program shows that it expects memory or stack to run out. That the JDK's own classes name those errors
//! says nothing about this program.

use hangproof_trace::fact::ClassId;
use hangproof_world::{Class, Classes, Refusal, World};

use super::{LoopInvocation, catchers};

pub const OUT_OF_MEMORY: &str = "java/lang/OutOfMemoryError";
pub(super) const STACK_OVERFLOW: &str = "java/lang/StackOverflowError";
pub(super) const THROWABLE: &str = "java/lang/Throwable";
pub(super) const ERROR: &str = "java/lang/Error";
const EITHER: &str = "java/lang/VirtualMachineError";

/// What may run out at an instruction, or what a handler is ready for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Shortage {
    pub memory: bool,
    pub stack: bool,
}

impl Shortage {
    pub const MEMORY: Shortage = Shortage { memory: true, stack: false };
    pub const STACK: Shortage = Shortage { memory: false, stack: true };
    pub const BOTH: Shortage = Shortage { memory: true, stack: true };

    pub fn named(class: &str) -> Shortage {
        Shortage { memory: matches!(class, OUT_OF_MEMORY | EITHER), stack: matches!(class, STACK_OVERFLOW | EITHER) }
    }

    pub fn or(self, other: Shortage) -> Shortage {
        Shortage { memory: self.memory || other.memory, stack: self.stack || other.stack }
    }

    pub fn is_any(self) -> bool {
        self.memory || self.stack
    }
}

/// The errors that a class mentions, or any helper does to which it can hand an error that it has caught.
pub(super) fn named_by(classes: &mut Classes, class: &Class) -> Result<Shortage, Refusal> {
    let (mut named, mut seen) = (Shortage::default(), Vec::<ClassId>::new());
    let mut pending = vec![classes.class(class.id)?];
    while let Some(class) = pending.pop() {
        if class.is_jdk() || seen.contains(&class.id) {
            continue;
        }
        seen.push(class.id);
        let pool = classes.pool(&class)?;
        named = pool.classes().map(Shortage::named).fold(named, Shortage::or);
        let takes_error = |descriptor: &str| {
            let parameters = descriptor.split(')').next().unwrap_or_default();
            parameters.contains("Ljava/lang/Throwable;") || parameters.contains("Ljava/lang/Error;")
        };
        for call in pool.methods().filter(|call| call.name != "<init>" && takes_error(call.descriptor)) {
            if !call.class.starts_with("java/") && call.class != class.name {
                match classes.named(Some(&class), call.class) {
                    Ok(helper) => pending.push(helper),
                    Err(_) if call.is_of_interface => {}
                    // One that is not loaded yet may test for anything.
                    Err(_) => return Ok(Shortage::BOTH),
                }
            }
        }
    }
    Ok(named)
}

/// The errors that a handler names around the call of the loop's method, or around an earlier call in the same source
/// file. Further up, such a handler is a framework's last resort, and expects nothing of this loop.
pub(super) fn awaited_by_callers(world: &mut World, invocation: &LoopInvocation) -> Result<Shortage, Refusal> {
    let stack = world.held()?.stack.clone();
    let above = stack.depth.saturating_sub(invocation.depth) as usize;
    let outermost = |class: &Class| class.name.split('$').next().unwrap_or_default().to_owned();
    // An endless recursion is sure to run out of stack, so every caller counts, and one that is out of sight too.
    let mut awaited =
        Shortage { memory: false, stack: invocation.is_recursion && stack.frames.len() < stack.depth as usize };
    let calls = stack.frames.iter().skip(above).rposition(|place| place.method == invocation.method.id);
    // The frames of a recursion are one with its newest, so the next caller is that of its oldest.
    let nearest = calls.filter(|_| invocation.is_recursion).unwrap_or(0);
    for (distance, place) in stack.frames.iter().skip(above + 1).enumerate() {
        // A trace of format 1 may lack the caller.
        let Ok(caller) = world.classes.method(place.method) else { continue };
        let is_near = distance <= nearest || outermost(&caller.class) == outermost(&invocation.method.class);
        if is_near && invocation.is_recursion && !caller.class.is_jdk() {
            let index = world.classes.instruction_at(*place)?.2;
            awaited.stack |= catchers::find(&mut world.classes, &caller, index, &[ERROR, THROWABLE])?.is_some();
        }
        let names_one = |classes: &mut Classes| {
            classes.pool(&caller.class).is_ok_and(|pool| pool.classes().any(|it| Shortage::named(it).is_any()))
        };
        if (is_near || invocation.is_recursion)
            && !caller.class.is_jdk()
            && names_one(&mut world.classes)
            && let Some(index) = world.classes.body(&caller).ok().and_then(|body| body.code.index_at(place.pc))
        {
            let handlers = world.classes.handlers(&caller)?;
            let caught = handlers.iter().filter(|it| it.covers(index)).filter_map(|it| it.class.as_deref());
            awaited = caught.map(Shortage::named).fold(awaited, Shortage::or);
        }
    }
    Ok(awaited)
}
