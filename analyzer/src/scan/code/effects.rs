//! What a piece of code is seen to write, and whether it is seen to throw.

use std::hash::BuildHasher;
use std::mem;
use std::sync::OnceLock;

use hangproof_bytecode::pool::MemberName;
use hangproof_bytecode::{Code, Dispatch, Instruction, Type, split_descriptor};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{Program, Routine};

/// How many calls deep the scanned method's writes are looked for.
pub const REACH: usize = 4;

/// All fields of one name, or all array elements of one type. Lumping two together only forgets more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region(u32);

pub type Regions = FxHashSet<Region>;

/// What a method writes, for each depth of calls below it.
pub type Summaries = [OnceLock<Box<[Region]>>; REACH];

impl Region {
    /// Stands for making an exception and throwing it.
    const THROW: Region = Region(u32::MAX);

    pub fn field(name: &str) -> Region {
        Region(FxBuildHasher.hash_one(name) as u32)
    }

    pub fn elements(element: Type) -> Region {
        Region(if element == Type::Boolean { Type::Byte } else { element } as u32)
    }
}

pub fn of_instructions(
    program: &Program,
    routine: Routine,
    instructions: impl Iterator<Item = Instruction>,
    reach: usize,
) -> Regions {
    let mut regions = Regions::default();
    let mut previous = Instruction::Nop;
    for instruction in instructions {
        let follows_call = matches!(mem::replace(&mut previous, instruction), Instruction::Invoke(..));
        match instruction {
            Instruction::Throw if follows_call => regions.extend([Region::THROW]),
            Instruction::ArrayStore(element) => regions.extend([Region::elements(element)]),
            Instruction::PutField(field) | Instruction::PutStatic(field) => {
                regions.extend(routine.pool().member(field).map(|member| Region::field(member.name)));
            }
            Instruction::Invoke(dispatch, method) => {
                let Ok(member) = routine.pool().member(method) else { continue };
                regions.extend(filled_arrays(member));
                regions.extend(of_callee(program, routine, dispatch, member, reach));
            }
            _ => {}
        }
    }
    regions
}

/// Whether scanned code shows that a call may throw on purpose.
pub fn throws(program: &Program, caller: Routine, call: MemberName) -> bool {
    of_callee(program, caller, Dispatch::Virtual, call, REACH).contains(&Region::THROW)
}

/// Any callee may fill an array that it is given.
fn filled_arrays(member: MemberName) -> Vec<Region> {
    use Type::*;
    if (member.class, member.name) == ("java/lang/System", "arraycopy") {
        return [Byte, Char, Short, Int, Long, Float, Double, Reference].map(Region::elements).into();
    }
    let (parameters, _) = split_descriptor(member.descriptor).unwrap_or_default();
    let arrays = parameters.into_iter().filter(|parameter| parameter.starts_with('['));
    let elements = arrays.flat_map(|array| [&array[1..], array.trim_start_matches('[')]);
    elements.filter_map(Type::of).map(Region::elements).collect()
}

fn of_callee<'a>(
    program: &'a Program,
    caller: Routine<'a>,
    dispatch: Dispatch,
    member: MemberName,
    reach: usize,
) -> &'a [Region] {
    let (Some(reach), Some((callee, _))) = (reach.checked_sub(1), program.callee(caller.class, dispatch, member))
    else {
        return &[];
    };
    callee.method.summaries[reach].get_or_init(|| {
        let code = callee.code().and_then(|code| Code::decode(code.bytes()).ok()).unwrap_or_default();
        of_instructions(program, callee, code.instructions.into_iter(), reach).into_iter().collect()
    })
}
