//! The loop's method, instruction by instruction, much as `javap` prints it.

use hangproof_bytecode::arithmetic::{Binary, Comparison, Unary};
use hangproof_bytecode::pool::Pool;
use hangproof_bytecode::{Dispatch, Instruction, Kind, Type};

use crate::describe::literal;
use crate::exits;
use crate::names::simple_name;
use crate::observe::Observation;
use crate::source::Source;
use hangproof_kernel::machine::LoopInvocation;

pub struct Step {
    pub offset: u16,
    pub line: Option<u32>,
    pub text: String,
    pub mark: Mark,
    /// For a branch out of the loop, when it is taken.
    pub exit: Option<String>,
}

/// A line has the greatest mark of its instructions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Outside,
    /// In the loop, of which no iteration could be watched.
    Inside,
    /// In the loop, but it did not run in the iterations that were watched.
    Idle,
    Runs,
}

pub fn steps(invocation: &LoopInvocation, source: &Source, pool: &Pool, seen: &Observation) -> Vec<Step> {
    let code = &invocation.body.code;
    let step = |(index, &offset): (u32, &u16)| Step {
        offset,
        line: invocation.body.line(offset),
        text: text(invocation, source, pool, index).unwrap_or_else(|| "?".to_owned()),
        mark: match invocation.is_member[index as usize] {
            false => Mark::Outside,
            true if seen.laps == 0 => Mark::Inside,
            true if seen.executed.contains(&index) => Mark::Runs,
            true => Mark::Idle,
        },
        exit: None,
    };
    let mut steps: Vec<Step> = (0..).zip(&code.offsets).map(step).collect();
    for index in exits::exits(invocation) {
        steps[index as usize].exit = exits::condition(source, invocation, index).map(|(condition, _)| condition);
    }
    for (step, &instruction) in steps.iter_mut().zip(&code.instructions) {
        let Instruction::Switch(table) = instruction else { continue };
        let switch = &code.switches[table];
        let mut targets = switch.cases.iter().map(|&(_, to)| to).chain([switch.default]);
        if step.mark != Mark::Outside && targets.any(|to| !invocation.is_member[to as usize]) {
            step.exit = Some("a case that leaves".to_owned());
        }
    }
    steps
}

fn text(invocation: &LoopInvocation, source: &Source, pool: &Pool, index: u32) -> Option<String> {
    use Instruction as I;
    let code = &invocation.body.code;
    let at = |to: u32| code.offsets[to as usize];
    // A variable's scope opens only after its first store.
    let local =
        |slot: u16, index: u32| source.locals.name(slot.into(), *code.offsets.get(index as usize).unwrap_or(&0));
    let class = |entry| pool.class(entry).ok().map(simple_name);
    let member = |entry| {
        let member = pool.member(entry).ok()?;
        Some(format!("{}{}{}", simple_name(member.class), if member.class.is_empty() { "" } else { "." }, member.name))
    };
    Some(match code.instructions[index as usize] {
        I::Nop => "nop".to_owned(),
        I::Null => "aconst_null".to_owned(),
        I::Number(kind, _) => format!("{}const {}", letter(kind), source.constant(index)?),
        I::Constant(..) => format!("ldc {}", source.constant(index)?),
        I::Load(kind, slot) => format!("{}load {}", letter(kind), local(slot, index)),
        I::Store(kind, slot) if source.locals.variable(slot.into(), at(index)).is_some() => {
            format!("{}store {}", letter(kind), local(slot, index))
        }
        I::Store(kind, slot) => format!("{}store {}", letter(kind), local(slot, index + 1)),
        I::Increment(slot, amount) => format!("iinc {}, {}", local(slot, index), literal(Type::Int, amount.into())),
        I::ArrayLoad(element) => format!("{}aload", element_letter(element)),
        I::ArrayStore(element) => format!("{}astore", element_letter(element)),
        I::ArrayLength => "arraylength".to_owned(),
        I::Pop(count) => if count == 2 { "pop2" } else { "pop" }.to_owned(),
        I::Duplicate { count, under } => {
            format!("dup{}{}", if count == 2 { "2" } else { "" }, ["", "_x1", "_x2"].get(usize::from(under))?)
        }
        I::Swap => "swap".to_owned(),
        I::Unary(Unary::Negate(kind)) => format!("{}neg", letter(kind)),
        I::Unary(Unary::Convert(from, to)) => format!("{}2{}", letter(from), letter(to)),
        I::Unary(Unary::ToChar) => "i2c".to_owned(),
        I::Unary(Unary::ToShort) => "i2s".to_owned(),
        I::Unary(Unary::ToByte | Unary::ToBoolean) => "i2b".to_owned(),
        I::Binary(Kind::Long, operator) if operator.is_comparison() => "lcmp".to_owned(),
        I::Binary(kind, operator) => format!("{}{}", letter(kind), operation(operator)),
        I::IfZero(how, to) => format!("if{} {}", relation(how), at(to)),
        I::IfInts(how, to) => format!("if_icmp{} {}", relation(how), at(to)),
        I::IfSame(is_same, to) => format!("if_acmp{} {}", if is_same { "eq" } else { "ne" }, at(to)),
        I::IfNull(is_null, to) => format!("if{}null {}", if is_null { "" } else { "non" }, at(to)),
        I::Goto(to) => format!("goto {}", at(to)),
        I::Switch(table) => format!("switch, with {} cases", code.switches[table].cases.len()),
        I::Subroutine(to) => format!("jsr {}", at(to)),
        I::SubroutineReturn(slot) => format!("ret {}", local(slot, index)),
        I::Return(kind) => format!("{}return", kind.map_or("", letter)),
        I::GetStatic(field) => format!("getstatic {}", member(field)?),
        I::PutStatic(field) => format!("putstatic {}", member(field)?),
        I::GetField(field) => format!("getfield {}", member(field)?),
        I::PutField(field) => format!("putfield {}", member(field)?),
        I::Invoke(dispatch, method) => format!("invoke{} {}", manner(dispatch), member(method)?),
        I::New(entry) => format!("new {}", class(entry)?),
        I::NewArray(element) => format!("newarray {}", element.names().1),
        I::NewReferenceArray(entry) => format!("anewarray {}", class(entry)?),
        I::NewMultiArray(entry, _) => format!("multianewarray {}", class(entry)?),
        I::Throw => "athrow".to_owned(),
        I::CheckCast(entry) => format!("checkcast {}", class(entry)?),
        I::InstanceOf(entry) => format!("instanceof {}", class(entry)?),
        I::MonitorEnter => "monitorenter".to_owned(),
        I::MonitorExit => "monitorexit".to_owned(),
    })
}

fn letter(kind: Kind) -> &'static str {
    match kind {
        Kind::Int => "i",
        Kind::Long => "l",
        Kind::Float => "f",
        Kind::Double => "d",
        Kind::Reference => "a",
    }
}

fn element_letter(element: Type) -> &'static str {
    match element {
        Type::Boolean | Type::Byte => "b",
        Type::Char => "c",
        Type::Short => "s",
        wide => letter(wide.kind()),
    }
}

fn operation(operator: Binary) -> &'static str {
    match operator {
        Binary::Add => "add",
        Binary::Subtract => "sub",
        Binary::Multiply => "mul",
        Binary::Divide => "div",
        Binary::Remainder => "rem",
        Binary::ShiftLeft => "shl",
        Binary::ShiftRight => "shr",
        Binary::ShiftRightUnsigned => "ushr",
        Binary::And => "and",
        Binary::Or => "or",
        Binary::Xor => "xor",
        Binary::CompareLow => "cmpl",
        Binary::CompareHigh => "cmpg",
    }
}

fn relation(how: Comparison) -> &'static str {
    match how {
        Comparison::Equal => "eq",
        Comparison::NotEqual => "ne",
        Comparison::Less => "lt",
        Comparison::GreaterOrEqual => "ge",
        Comparison::Greater => "gt",
        Comparison::LessOrEqual => "le",
    }
}

fn manner(dispatch: Dispatch) -> &'static str {
    match dispatch {
        Dispatch::Virtual => "virtual",
        Dispatch::Special => "special",
        Dispatch::Static => "static",
        Dispatch::Interface => "interface",
        Dispatch::Dynamic => "dynamic",
    }
}
