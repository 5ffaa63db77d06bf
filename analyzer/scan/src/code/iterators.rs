//! The calls that leave an iterator no more to give than it had, and the iterators that get no others.

use hangproof_bytecode::pool::{MemberName, Pool};
use hangproof_bytecode::{Instruction, Kind};
use rustc_hash::FxHashSet;

use super::body::Body;
use super::operands::consumer;

const ITERATORS: [&str; 5] = [
    "java/util/Iterator",
    "java/util/ListIterator",
    "java/util/Enumeration",
    "java/util/StringTokenizer",
    "scala/collection/Iterator",
];
const KEEPS_PLACE: [&str; 10] = [
    "hasNext",
    "hasPrevious",
    "hasMoreElements",
    "hasMoreTokens",
    "countTokens",
    "nextIndex",
    "previousIndex",
    "remove",
    "set",
    "add",
];
/// By convention, each call of these gives a new iterator. A getter would give one that others hold too.
const MAKERS: [&str; 8] =
    ["iterator", "listIterator", "descendingIterator", "keysIterator", "valuesIterator", "elements", "entries", "keys"];

pub fn gives_next_element(call: MemberName) -> bool {
    call.descriptor.starts_with("()")
        && match call.class {
            "java/util/Enumeration" => call.name == "nextElement",
            "java/util/StringTokenizer" => matches!(call.name, "nextToken" | "nextElement"),
            class if is_primitive_iterator(class) => call.name.starts_with("next"),
            class => ITERATORS.contains(&class) && call.name == "next",
        }
}

pub fn never_goes_back(call: MemberName) -> bool {
    let is_iterator = ITERATORS.contains(&call.class) || is_primitive_iterator(call.class);
    gives_next_element(call) || (is_iterator && KEEPS_PLACE.contains(&call.name))
}

fn is_primitive_iterator(class: &str) -> bool {
    class.starts_with("java/util/PrimitiveIterator$")
}

/// Whether the iterator that a local holds at `head` was made by this method, which does nothing with it but make calls
/// on it that never go back. No other code can then get hold of it.
pub fn is_confined(body: &Body, pool: &Pool, head: u32, local: usize) -> bool {
    let instructions = &body.code.instructions;
    let all = || 0..instructions.len() as u32;
    let is_store = |index: u32| body.written_locals([index].into_iter()).any(|written| written == local);
    // The instructions before which the local still holds what it held before `start`.
    let extent = |start: u32| {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![start]);
        while let Some(index) = pending.pop() {
            if seen.insert(index) && !is_store(index) {
                pending.extend(body.flow.successors(index));
            }
        }
        seen
    };
    let is_new = |store: u32| {
        let is_joined = all().any(|from| from + 1 != store && body.flow.successors(from).any(|to| to == store));
        !is_joined && store > 0 && makes_iterator(instructions[store as usize - 1], pool)
    };
    let is_kept = |&index: &u32| match instructions[index as usize] {
        Instruction::Load(Kind::Reference, loaded) if usize::from(loaded) == local => {
            call_on_top(&instructions[index as usize + 1..], pool).is_some_and(never_goes_back)
        }
        _ => true,
    };
    let is_argument = extent(0).contains(&head);
    let stores = all().filter(|&index| is_store(index) && (index as usize) + 1 < instructions.len());
    let mut sources = stores.map(|store| (store, extent(store + 1))).filter(|(_, extent)| extent.contains(&head));
    !is_argument && sources.all(|(store, extent)| is_new(store) && extent.iter().all(is_kept))
}

fn makes_iterator(instruction: Instruction, pool: &Pool) -> bool {
    let Instruction::Invoke(_, method) = instruction else { return false };
    pool.member(method).is_ok_and(|call| {
        MAKERS.contains(&call.name) || (call.class, call.name) == ("java/util/StringTokenizer", "<init>")
    })
}

/// The call whose receiver is the top of the operand stack, if straight-line code leads to it and nothing else uses that.
fn call_on_top<'a>(following: &[Instruction], pool: &'a Pool) -> Option<MemberName<'a>> {
    let consumer = consumer(following, pool)?;
    let Instruction::Invoke(dispatch, method) = consumer.instruction else { return None };
    pool.member(method).ok().filter(|_| dispatch.has_receiver() && consumer.takes_it_first)
}
