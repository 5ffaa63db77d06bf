//! The loop's exit tests, and why they do not fire.

use std::collections::BTreeSet;

use hangproof_bytecode::arithmetic::Comparison;
use hangproof_bytecode::{Instruction, Type};

use super::describe::number;
use super::names::{self, count, listed};
use super::observe::Observation;
use super::series::Series;
use super::source::{Expression, Source};
use hangproof_kernel::machine::{LoopInvocation, Value};
use hangproof_world::World;

const SHOWN_EXITS: usize = 4;
const SHOWN_CALLS: usize = 3;
const SHOWN_LINES: usize = 6;

pub fn describe(world: &mut World, invocation: &LoopInvocation, seen: &Observation, is_proved: bool) -> Vec<String> {
    // The dispatch loop of an interpreter says nothing about the script that it runs.
    let (Some(source), true) = (Source::of(world, &invocation.method), seen.laps > 0 && seen.guest.frame.is_none())
    else {
        return Vec::new();
    };
    let instructions = &invocation.body.code.instructions;
    let (reached, unreached): (Vec<u32>, Vec<u32>) = exits(invocation).partition(|index| seen.executed.contains(index));

    let mut lines = Vec::new();
    let mut mentioned = BTreeSet::new();
    for &index in reached.iter().take(SHOWN_EXITS) {
        let instruction = instructions[index as usize];
        let Some((condition, sides)) = condition(&source, invocation, index) else { continue };
        mentioned.extend(sides.iter().filter_map(|side| side.producer));
        let is_null_test = matches!(instruction, Instruction::IfNull(..));
        let facts: Vec<String> = sides.iter().filter_map(|side| fact(side, seen, is_null_test)).collect();
        let but = if facts.is_empty() { String::new() } else { format!(", but {}", listed(&facts, "and")) };
        lines.push(format!("it leaves when {condition}{but}"));
    }
    if reached.is_empty() {
        lines.push(
            if unreached.is_empty() { "the loop has no exit test" } else { "no exit test is reached" }.to_owned(),
        );
    }
    for (&index, exception) in seen.caught.iter().take(SHOWN_CALLS) {
        let thrower = source.result(index).map_or_else(|| "it".to_owned(), |call| call.text);
        lines.push(format!("{thrower} throws {exception}, and the loop catches it"));
    }
    let calls = seen.results.iter().filter(|&(index, series)| {
        let is_plain = matches!(series.distinct[..], [(Value::Bits(_) | Value::Null, _)]);
        is_plain && !mentioned.contains(index) && matches!(instructions[*index as usize], Instruction::Invoke(..))
    });
    let calls = calls.filter_map(|(&index, series)| {
        let call = source.result(index).filter(|call| call.producer == Some(index))?;
        Some(format!("{} returns {} every time", call.text, shown(&series.distinct[0], call.declared)))
    });
    let mut said = BTreeSet::new();
    lines.retain(|line| said.insert(line.clone()));
    lines.extend(calls.filter(|line| said.insert(line.clone())).take(SHOWN_CALLS));
    if !is_proved {
        lines.push(format!("(in the next {} iterations)", count(seen.laps)));
    } else if seen.is_complete {
        lines.extend(idle_lines(invocation, seen));
    }
    lines
}

/// The exit tests alone.
pub fn tests(world: &mut World, invocation: &LoopInvocation) -> Vec<String> {
    let Some(source) = Source::of(world, &invocation.method) else { return Vec::new() };
    let conditions = exits(invocation).take(SHOWN_EXITS).filter_map(|index| condition(&source, invocation, index));
    let mut said = BTreeSet::new();
    let conditions = conditions.map(|(condition, _)| format!("it leaves when {condition}"));
    conditions.filter(|line| said.insert(line.clone())).collect()
}

fn members(invocation: &LoopInvocation) -> impl Iterator<Item = u32> {
    (0..).zip(&invocation.is_member).filter(|(_, is_member)| **is_member).map(|(index, _)| index)
}

/// The branches of which one side is outside the loop.
pub fn exits(invocation: &LoopInvocation) -> impl Iterator<Item = u32> {
    members(invocation).filter(|&index| {
        let instruction = invocation.body.code.instructions[index as usize];
        let sides = instruction.target().filter(|_| instruction.falls_through()).map(|to| [to, index + 1]);
        sides.into_iter().flatten().any(|side| !invocation.is_member[side as usize])
    })
}

/// The test as it reads when it sends the thread out of the loop, and the values that it compares.
pub fn condition(source: &Source, invocation: &LoopInvocation, index: u32) -> Option<(String, Vec<Expression>)> {
    let instruction = invocation.body.code.instructions[index as usize];
    let leaves_by_jump = !invocation.is_member[instruction.target()? as usize];
    let equality = |is_equal| if is_equal { Comparison::Equal } else { Comparison::NotEqual };
    let (how, implied) = match instruction {
        Instruction::IfZero(how, _) => (how, "0"),
        Instruction::IfInts(how, _) => (how, ""),
        Instruction::IfSame(is_equal, _) => (equality(is_equal), ""),
        Instruction::IfNull(is_equal, _) => (equality(is_equal), "null"),
        _ => return None,
    };
    let how = if leaves_by_jump { how } else { how.negated() };
    let mut sides = source.operands(index);
    if !sides.first()?.compares.is_empty() {
        sides = sides.swap_remove(0).compares;
    }
    // The compiler's own variable for the iterator of a for-each loop has no name.
    let is_for_each = |flag: &Expression| flag.text.strip_suffix(".hasNext()").is_some_and(names::is_nameless);
    let text = match &sides[..] {
        [flag] if how == Comparison::Equal && is_for_each(flag) => "no element is left".to_owned(),
        [flag] if flag.declared == Type::Boolean && how == Comparison::Equal => format!("!{}", flag.operand()),
        [flag] if flag.declared == Type::Boolean => flag.text.clone(),
        [value] => format!("{} {} {implied}", value.operand(), how.symbol()),
        [left, right] => {
            let letter = right.literal.filter(|_| left.declared == Type::Char).map(|bits| number(Type::Char, bits));
            format!("{} {} {}", left.operand(), how.symbol(), letter.unwrap_or_else(|| right.operand()))
        }
        _ => return None,
    };
    Some((text, sides))
}

fn fact(side: &Expression, seen: &Observation, is_null_test: bool) -> Option<String> {
    let series: &Series = seen.results.get(&side.producer?)?;
    let values: Vec<String> = series.distinct.iter().map(|value| shown(value, side.declared)).collect();
    let name = &side.text;
    Some(match &values[..] {
        _ if series.distinct.iter().any(|(value, _)| !value.is_known()) => return None,
        [value] if name.ends_with(&format!(".{value}")) => return None,
        _ if is_null_test && !series.has_null => format!("{name} is never null"),
        [value] if side.declared == Type::Boolean => format!("{name} is always {value}"),
        [value] => format!("{name} stays {value}"),
        [_, _] if side.declared == Type::Boolean => return None,
        _ if series.has_more || series.returns_after.is_none() => {
            format!("{name} goes {}, ...", values[..3.min(values.len())].join(", "))
        }
        _ => format!("{name} is always {}", listed(&values, "or")),
    })
}

pub fn shown((value, description): &(Value, String), declared: Type) -> String {
    value.bits().map_or_else(|| description.clone(), |bits| number(declared, bits))
}

/// The step that was meant to make progress is often among these.
fn idle_lines(invocation: &LoopInvocation, seen: &Observation) -> Option<String> {
    let line = |index: u32| invocation.body.line(invocation.body.code.offsets[index as usize]);
    let busy: BTreeSet<u32> = seen.executed.iter().copied().filter_map(line).collect();
    let idle: BTreeSet<u32> = members(invocation).filter_map(line).filter(|line| !busy.contains(line)).collect();
    let numbers: Vec<String> = idle.iter().map(u32::to_string).collect();
    match numbers.len() {
        1 => Some(format!("line {} does not run", numbers[0])),
        2..=SHOWN_LINES => Some(format!("lines {} do not run", listed(&numbers, "and"))),
        _ => None,
    }
}
