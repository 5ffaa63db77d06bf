//! The scanned code that may throw. No verdict may assume that such code returns.

use hangproof_bytecode::arithmetic::Binary;
use hangproof_bytecode::pool::MemberName;
use hangproof_bytecode::{Instruction, Kind, access, split_descriptor};

use super::class::Routine;
use super::iterators::gives_next_element;
use super::operands::consumer;
use super::program::Program;

/// Whether a method of the JDK is called so that it will throw or end the JVM, or must do so in the end.
pub fn is_meant_to_fail(call: MemberName) -> bool {
    match (call.class, call.name) {
        ("java/lang/System" | "java/lang/Runtime", "exit" | "halt") | ("java/lang/Thread", "stop") => true,
        ("java/lang/Math" | "java/lang/StrictMath", name) => name.ends_with("Exact"),
        ("java/util/Objects", name) => name.starts_with("check") || name.starts_with("require"),
        (_, name) => name == "orElseThrow" || gives_next_element(call),
    }
}

/// Whether one of a method's own instructions may throw, for all that can be seen without running it.
pub fn may_throw(program: &Program, routine: Routine, instructions: &[Instruction]) -> bool {
    use Instruction as I;
    let jump_targets: Vec<u32> = instructions.iter().filter_map(|instruction| instruction.target()).collect();
    let follows_positive_number = |index: usize| {
        matches!(instructions[..index], [.., I::Number(_, 1..)]) && !jump_targets.contains(&(index as u32))
    };
    instructions.iter().enumerate().any(|(index, &instruction)| match instruction {
        I::Throw | I::ArrayLoad(_) | I::ArrayStore(_) | I::CheckCast(_) | I::NewMultiArray(..) => true,
        I::Binary(Kind::Int | Kind::Long, Binary::Divide | Binary::Remainder)
        | I::NewArray(_)
        | I::NewReferenceArray(_) => !follows_positive_number(index),
        _ => may_give_null(program, routine, instruction) && may_need_object(routine, &instructions[index + 1..]),
    })
}

/// A verdict that rests on this assumes that code which was not scanned gives no null, and that constants are objects.
fn may_give_null(program: &Program, routine: Routine, instruction: Instruction) -> bool {
    let is_reference = |descriptor: &str| descriptor.starts_with(['L', '[']);
    let member = |index| routine.pool().member(index);
    match instruction {
        Instruction::Null => true,
        Instruction::Load(Kind::Reference, local) => local != 0 || routine.has(access::STATIC),
        Instruction::GetField(field) => member(field).is_ok_and(|field| is_reference(field.descriptor)),
        Instruction::GetStatic(field) => member(field).is_ok_and(|field| {
            let is_constant =
                || field.class == "java/lang/System" || program.field(routine.class, field, true).has(access::FINAL);
            is_reference(field.descriptor) && !is_constant()
        }),
        Instruction::Invoke(_, method) => member(method).is_ok_and(|call| {
            split_descriptor(call.descriptor).is_ok_and(|(_, result)| is_reference(result))
                && (call.is_of_interface || program.has_class(call.class))
        }),
        _ => false,
    }
}

/// Whether the code may throw if the top of the operand stack is null.
fn may_need_object(routine: Routine, following: &[Instruction]) -> bool {
    use Instruction as I;
    consumer(following, routine.pool()).is_none_or(|consumer| match consumer.instruction {
        I::Duplicate { .. } | I::Swap => true,
        I::GetField(_) | I::PutField(_) | I::ArrayLength | I::MonitorEnter => consumer.takes_it_first,
        I::Invoke(dispatch, _) => consumer.takes_it_first && dispatch.has_receiver(),
        _ => false,
    })
}
