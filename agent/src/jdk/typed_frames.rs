//! Reads frames on JDK 8, one local at a time. JVMTI must be told each type, so that is inferred from the bytecode.
//!
//! No operand is shown, so the analyzer refuses a frame that has any. It takes a local that is not read for any value.

use hangproof_bytecode::class_file::{ClassFile, Handler};
use hangproof_bytecode::flow::Flow;
use hangproof_bytecode::pool::Pool;
use hangproof_bytecode::slots::{self, live_kinds};
use hangproof_bytecode::{Code, Instruction, Kind, Signature, access};
use hangproof_trace::fact::Member;

use super::frames::{LiveFrame, Slot};
use super::{Jdk, class_files};
use crate::jvm::{Env, Frame, Object, Result, Value};

/// The newest frames of a thread that is held. This runs on the agent's thread.
pub fn read(env: Env, jdk: &Jdk, thread: &Object, count: u32) -> Result<Vec<LiveFrame>> {
    let frames = env.frames(thread, count.min(env.frame_count(thread)?) as usize)?;
    // A proof relies only on monitors that are listed, and a JVM that was attached to may list none.
    let monitors = env.owned_monitors(thread).unwrap_or_default();
    let read_frame = |(index, frame): (usize, Frame)| {
        // The analyzer refuses a frame without locals, such as a native one, if a proof needs it.
        let locals = read_locals(env, thread, index, &kinds_at(env, jdk, frame).unwrap_or_default())?;
        let own = monitors.iter().filter(|(owner, _)| *owner == index);
        let monitors = own.map(|(_, monitor)| env.global(monitor).map(Slot::Object)).collect::<Result<_>>()?;
        // JVMTI does not say which frames are compiled. The one that has just taken a step is not.
        Ok(LiveFrame { frame, is_compiled: index > 0, locals, operands: Vec::new(), monitors })
    };
    frames.into_iter().enumerate().map(read_frame).collect()
}

/// The current thread's newest frame, if it has only just been entered and so holds nothing but its arguments.
pub fn read_entered(env: Env, thread: &Object, frame: Frame) -> Result<Vec<LiveFrame>> {
    if frame.pc != 0 {
        return Ok(Vec::new());
    }
    let arguments = argument_kinds(&env.describe_method(frame.method)?)?;
    let kinds: Vec<_> =
        arguments.into_iter().flat_map(|kind| [Some(kind), None].into_iter().take(kind.slots())).collect();
    let locals = read_locals(env, thread, 0, &kinds)?;
    Ok(vec![LiveFrame { frame, is_compiled: false, locals, operands: Vec::new(), monitors: Vec::new() }])
}

fn read_locals(env: Env, thread: &Object, frame_index: usize, kinds: &[slots::Slot]) -> Result<Vec<Slot>> {
    let mut locals: Vec<_> = kinds.iter().map(|_| Slot::Unread).collect();
    for (slot, kind) in kinds.iter().enumerate().filter_map(|(slot, kind)| Some((slot, (*kind)?))) {
        let Some(local) = locals.get_mut(slot + kind.slots() - 1) else { continue };
        *local = match env.local_variable(thread, frame_index, slot, kind) {
            Ok(Value::Reference(Some(object))) => Slot::Object(env.global(&object)?),
            Ok(Value::Reference(None)) => Slot::Null,
            Ok(Value::Bits(bits)) => Slot::Bits(bits),
            Err(_) => Slot::Unread,
        };
    }
    Ok(locals)
}

/// The locals that are still to be read, by the same rule that the analyzer applies to them.
fn kinds_at(env: Env, jdk: &Jdk, frame: Frame) -> Result<Vec<slots::Slot>> {
    let (class, member) = (env.declaring_class(frame.method)?, env.describe_method(frame.method)?);
    let bytes = env.bytecodes(frame.method)?;
    let code = Code::decode(&bytes)?;
    if code.instructions.iter().any(|instruction| matches!(instruction, Instruction::Subroutine(_))) {
        return Err("the types of locals are not known across a subroutine".into());
    }
    // The verifier gave a local that is read later one type on all paths, so a missed handler only leaves some unread.
    let may_catch = Flow::new(&code, &[]).reverse_postorder().len() < code.instructions.len();
    let handlers =
        may_catch.then(|| handlers(env, jdk, &class, &member, &bytes, &code).ok()).flatten().unwrap_or_default();
    let (pool, max_locals) = (Pool::parse(&env.constant_pool(&class)?)?, env.max_locals(frame.method)?.into());
    let at = code.index_at(frame.pc).ok_or("the frame stands at no instruction")?;
    let mut kinds = live_kinds(&code, &Flow::new(&code, &handlers), &pool, &argument_kinds(&member)?, max_locals, at)?;
    kinds.truncate(max_locals);
    Ok(kinds)
}

fn handlers(env: Env, jdk: &Jdk, class: &Object, member: &Member, bytes: &[u8], code: &Code) -> Result<Vec<Handler>> {
    if env.signature(class)?.contains('.') {
        return Err("a hidden class has no class file".into());
    }
    let file = ClassFile::parse(&class_files::get(env, jdk, class, &mut |_| None)?)?;
    let method = file.code(&member.name, &member.descriptor).filter(|method| method.bytes() == bytes);
    Ok(method.ok_or("the class file is not the code that runs")?.handlers(code)?)
}

fn argument_kinds(method: &Member) -> Result<Vec<Kind>> {
    let receiver = (method.modifiers & access::STATIC == 0).then_some(Kind::Reference);
    let parameters = Signature::parse(&method.descriptor)?.parameters;
    Ok(receiver.into_iter().chain(parameters.iter().map(|parameter| parameter.kind())).collect())
}
