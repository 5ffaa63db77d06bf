//! The code that may throw. No verdict may assume that such code returns.

use hangproof_bytecode::arithmetic::Binary;
use hangproof_bytecode::pool::MemberName;
use hangproof_bytecode::{BOXES, Instruction, Kind, access, split_descriptor};

use super::class::Routine;
use super::habits::Habit;
use super::operands::consumer;
use super::program::Program;

const TOTAL_FUNCTIONS: [&str; 12] =
    ["abs", "min", "max", "sqrt", "pow", "exp", "log", "sin", "cos", "floor", "ceil", "round"];
const COUNTERS: [&str; 3] = ["AtomicBoolean", "AtomicInteger", "AtomicLong"];

/// Whether a method of the JDK takes any numbers, and allocates nothing.
pub fn is_total_function(call: MemberName) -> bool {
    call.class == "java/lang/Math" && TOTAL_FUNCTIONS.contains(&call.name)
}

/// Whether a method of the JDK neither throws nor gives null, unless scanned code that it runs does. Any other may.
pub fn never_fails(program: &Program, call: MemberName) -> bool {
    let (parameters, _) = split_descriptor(call.descriptor).unwrap_or_default();
    let takes_primitives = parameters.iter().all(|parameter| parameter.len() == 1);
    let takes_text = parameters.iter().all(|&parameter| parameter.len() == 1 || parameter == "Ljava/lang/String;");
    let takes_one_value = match parameters[..] {
        [] | ["Ljava/lang/String;" | "Ljava/lang/Object;"] => true,
        [only] => only.len() == 1,
        _ => false,
    };
    match (call.class, call.name) {
        ("java/lang/Object" | "java/lang/StringBuilder" | "java/util/ArrayList" | "java/util/LinkedList", "<init>") => {
            parameters.is_empty()
        }
        ("java/lang/System", "nanoTime" | "currentTimeMillis")
        | ("java/lang/Thread", "yield" | "onSpinWait" | "currentThread" | "interrupted" | "isInterrupted")
        | ("java/lang/String", "length" | "isEmpty" | "equals" | "hashCode")
        | ("java/lang/Math", "random") => true,
        // The `toString` of any other object may be the JDK's, and throw.
        ("", "makeConcatWithConstants") => takes_text,
        ("java/lang/StringBuilder", "append" | "toString" | "length") => takes_one_value && takes_text,
        ("java/util/ArrayList" | "java/util/LinkedList", "add" | "size" | "isEmpty") => takes_one_value,
        ("java/io/PrintStream", "print" | "println" | "flush") => {
            let has_own = program.has_habit(Habit::ReplacesStreams) || program.has_habit(Habit::MakesPrintStreams);
            takes_one_value && !has_own && takes_text
        }
        (class, name) if BOXES.contains(&class) => takes_primitives && (name == "valueOf" || name.ends_with("Value")),
        (class, _) => {
            let atomic = class.strip_prefix("java/util/concurrent/atomic/");
            is_total_function(call) || (takes_primitives && atomic.is_some_and(|name| COUNTERS.contains(&name)))
        }
    }
}

/// Whether a method has a `throw` of its own, or ends the JVM.
pub fn gives_up(routine: Routine, instructions: &[Instruction]) -> bool {
    instructions.iter().any(|&instruction| match instruction {
        Instruction::Invoke(_, method) => routine.pool().member(method).is_ok_and(|call| {
            matches!((call.class, call.name), ("java/lang/System" | "java/lang/Runtime", "exit" | "halt"))
        }),
        _ => instruction == Instruction::Throw,
    })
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

fn may_give_null(program: &Program, routine: Routine, instruction: Instruction) -> bool {
    let is_reference = |descriptor: &str| descriptor.starts_with(['L', '[']);
    let member = |index| routine.pool().member(index);
    match instruction {
        Instruction::Null => true,
        Instruction::Load(Kind::Reference, local) => local != 0 || routine.has(access::STATIC),
        Instruction::GetField(field) => member(field).is_ok_and(|field| is_reference(field.descriptor)),
        Instruction::GetStatic(field) => {
            member(field).is_ok_and(|field| is_reference(field.descriptor) && field.class != "java/lang/System")
        }
        Instruction::Invoke(_, method) => member(method).is_ok_and(|call| {
            split_descriptor(call.descriptor).is_ok_and(|(_, result)| is_reference(result))
                && !never_fails(program, call)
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
