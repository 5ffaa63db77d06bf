//! What a constructor, a setter or an initialiser plainly leaves in the fields of its own object or class.

use hangproof_bytecode::pool::Constant;
use hangproof_bytecode::{Dispatch, Instruction, Kind, Type, access, split_descriptor};
use rustc_hash::FxHashMap;

use super::class::Routine;
use super::operands::consumer;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Constant(i64),
    /// The parameter in this local, for which the method accepts any value.
    Parameter(u16),
}

pub struct Stores {
    /// Each field that it writes, with None where the value is not plain to see.
    pub fields: FxHashMap<String, Option<Source>>,
    /// Whether no other code can see or change the fields once it has begun to write them.
    pub is_alone: bool,
    /// Whether it does nothing but store constants and parameters.
    pub does_nothing_else: bool,
}

impl Stores {
    pub fn of(routine: Routine) -> Stores {
        use Instruction as I;
        let (code, pool, is_static) = (routine.decoded().instructions, routine.pool(), routine.has(access::STATIC));
        let is_straight = !code.iter().any(|it| it.target().is_some() || matches!(it, I::Switch(_) | I::Throw));
        let is_alone = is_alone(routine, &code);
        let own_field = |index| pool.member(index).ok().filter(|it| it.class == routine.class.name);
        let reads_back = code.iter().any(|&it| matches!(it, I::GetField(field) if own_field(field).is_some()));
        // The instruction that gives the value, if the one at `index` stores it straight into a field of its own.
        let stored = |index: usize| match *code.get(..=index)? {
            [.., I::Load(Kind::Reference, 0), value, I::PutField(_)] if !is_static => Some(value),
            [.., value, I::PutStatic(_)] if is_static => Some(value),
            _ => None,
        };
        let is_only_stored = |local: u16| {
            code.iter().enumerate().all(|(index, &instruction)| match instruction {
                I::Load(_, used) if used == local => stored(index + 1).is_some(),
                I::Store(_, used) | I::Increment(used, _) => used != local,
                _ => true,
            })
        };
        let (mut fields, mut plain_instructions) = (FxHashMap::default(), 0);
        for (index, &instruction) in code.iter().enumerate() {
            let (I::PutField(field) | I::PutStatic(field)) = instruction else { continue };
            let Some(field) = own_field(field) else { continue };
            let source = stored(index).filter(|_| is_straight).and_then(|value| match value {
                I::Load(_, local) => (is_alone && !reads_back && is_only_stored(local))
                    .then_some(Source::Parameter(local))
                    .filter(|_| parameter_at(routine, local) == Some(field.descriptor)),
                _ => constant(routine, value).map(Source::Constant),
            });
            plain_instructions += source.map_or(0, |_| if is_static { 2 } else { 3 });
            fields.insert(field.name.to_owned(), source);
        }
        let ending = if matches!(code[..], [.., I::Load(Kind::Reference, 0), I::Return(_)]) { 2 } else { 1 };
        Stores { fields, is_alone, does_nothing_else: plain_instructions + ending == code.len() }
    }
}

/// An instance method must keep `this` to itself, and a static one must call nothing in its own class or a nested one.
fn is_alone(routine: Routine, code: &[Instruction]) -> bool {
    use Instruction as I;
    let (pool, class) = (routine.pool(), routine.class);
    let outermost = |name: &str| name.split('$').next().map(str::to_owned);
    code.iter().enumerate().all(|(index, &instruction)| match instruction {
        I::Invoke(_, method) if routine.has(access::STATIC) => {
            pool.member(method).is_ok_and(|call| outermost(call.class) != outermost(&class.name))
        }
        I::Load(Kind::Reference, 0) if !routine.has(access::STATIC) => {
            consumer(&code[index + 1..], pool).is_some_and(|it| match it.instruction {
                I::GetField(_) | I::PutField(_) | I::Return(_) => it.takes_it_first,
                I::Invoke(Dispatch::Special, method) => {
                    pool.member(method).is_ok_and(|call| call.name == "<init>" && call.class != class.name)
                        && it.takes_it_first
                }
                _ => false,
            })
        }
        _ => true,
    })
}

/// The descriptor of the parameter in a local.
fn parameter_at(routine: Routine<'_>, local: u16) -> Option<&str> {
    let mut next = usize::from(!routine.has(access::STATIC));
    split_descriptor(&routine.method.descriptor).ok()?.0.into_iter().find(|descriptor| {
        let is_wanted = next == usize::from(local);
        next += Type::of(descriptor).map_or(1, |it| it.kind().slots());
        is_wanted
    })
}

fn constant(routine: Routine, instruction: Instruction) -> Option<i64> {
    match instruction {
        Instruction::Null => Some(0),
        Instruction::Number(_, bits) => Some(bits),
        Instruction::Constant(index, _) => match routine.pool().constant(index) {
            Ok(Constant::Number(_, bits)) => Some(bits),
            _ => None,
        },
        _ => None,
    }
}
