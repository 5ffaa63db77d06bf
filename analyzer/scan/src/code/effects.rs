//! What a piece of code is seen to write, and whether it is seen to throw.

use std::hash::BuildHasher;
use std::mem;
use std::sync::OnceLock;

use hangproof_bytecode::pool::MemberName;
use hangproof_bytecode::{Code, Dispatch, Instruction, Type, split_descriptor};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::targets::{self, Namesakes};
use super::{Class, Program, Routine};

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
        if let Some(class) = used_class(routine, instruction) {
            regions.extend(of_first_use(program, &[routine.class], class, reach));
        }
        match instruction {
            Instruction::Throw if follows_call => regions.extend([Region::THROW]),
            Instruction::ArrayStore(element) => regions.extend([Region::elements(element)]),
            Instruction::PutField(field) | Instruction::PutStatic(field) => {
                regions.extend(routine.pool().member(field).map(|member| Region::field(member.name)));
            }
            Instruction::Invoke(dispatch, method) => {
                let Ok(member) = routine.pool().member(method) else { continue };
                add_call(&mut regions, program, routine.class, dispatch, member, reach);
                // Whoever is given a lambda may run it, and that code may not have been scanned.
                if dispatch == Dispatch::Dynamic {
                    add_lambda(&mut regions, program, routine.class, method, reach);
                }
            }
            _ => {}
        }
    }
    regions
}

/// Whether scanned code shows that a call may throw on purpose.
pub fn throws(program: &Program, caller: Routine, call: MemberName) -> bool {
    let dispatch = match program.callee(caller.class, Dispatch::Static, call) {
        Some((_, true)) => Dispatch::Static,
        _ if call.name == "<init>" => Dispatch::Special,
        _ if call.is_of_interface => Dispatch::Interface,
        _ => Dispatch::Virtual,
    };
    let mut regions = Regions::default();
    add_call(&mut regions, program, caller.class, dispatch, call, REACH);
    regions.contains(&Region::THROW)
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

/// What the scanned initialisers may write that a use of the named class sets off, in code of the `running` classes.
pub fn of_first_use<'a>(program: &'a Program, running: &[&'a Class], name: &str, reach: usize) -> Regions {
    let Some(below) = reach.checked_sub(1) else { return Regions::default() };
    let initialisers = targets::initialisers(program, running, name);
    let regions = initialisers.into_iter().flat_map(|initialiser| of_routine(program, initialiser, below));
    // Every verdict takes for granted that classes initialise.
    regions.copied().filter(|&region| region != Region::THROW).collect()
}

/// The class that the JVM initialises before this instruction, if it has not yet.
pub fn used_class(routine: Routine<'_>, instruction: Instruction) -> Option<&str> {
    match instruction {
        Instruction::GetStatic(member)
        | Instruction::PutStatic(member)
        | Instruction::Invoke(Dispatch::Static, member) => {
            routine.pool().member(member).ok().map(|member| member.class)
        }
        Instruction::New(class) => routine.pool().class(class).ok(),
        _ => None,
    }
}

fn add_call(
    regions: &mut Regions,
    program: &Program,
    from: &Class,
    dispatch: Dispatch,
    call: MemberName,
    reach: usize,
) {
    regions.extend(filled_arrays(call));
    let Some(below) = reach.checked_sub(1) else { return };
    if let Some((callee, true)) = program.callee(from, dispatch, call) {
        return regions.extend(of_routine(program, callee, below));
    }
    for callee in targets::declarations(program, from, dispatch, call) {
        regions.extend(of_routine(program, callee, below));
    }
    for namesakes in program.offers.to(dispatch, call) {
        regions.extend(of_namesakes(program, namesakes, below));
    }
}

/// What the function that an `invokedynamic` makes may write.
fn add_lambda(regions: &mut Regions, program: &Program, from: &Class, site: u16, reach: usize) {
    for (dispatch, call) in from.file.handled_calls(site) {
        add_call(regions, program, from, dispatch, call, reach);
        if dispatch == Dispatch::Static || call.name == "<init>" {
            regions.extend(of_first_use(program, &[from], call.class, reach));
        }
    }
}

fn of_namesakes<'a>(program: &'a Program, namesakes: &'a Namesakes, reach: usize) -> &'a [Region] {
    namesakes.summaries[reach].get_or_init(|| {
        let methods = namesakes.methods(program);
        let mut regions: Regions = methods.flat_map(|method| of_routine(program, method, reach)).copied().collect();
        namesakes.lambdas(program).for_each(|(class, site)| add_lambda(&mut regions, program, class, site, reach));
        regions.into_iter().collect()
    })
}

fn of_routine<'a>(program: &Program, routine: Routine<'a>, reach: usize) -> &'a [Region] {
    routine.method.summaries[reach].get_or_init(|| {
        let code = routine.code().and_then(|code| Code::decode(code.bytes()).ok()).unwrap_or_default();
        let instructions = code.instructions.into_iter().filter(|&it| !gives_first_value(routine, it));
        of_instructions(program, routine, instructions, reach).into_iter().collect()
    })
}

/// An initialiser's write to its own class's field is no change, since nothing can have read the field before.
fn gives_first_value(routine: Routine, instruction: Instruction) -> bool {
    let (Instruction::PutStatic(field), "<clinit>") = (instruction, routine.method.name.as_str()) else { return false };
    routine.pool().member(field).is_ok_and(|member| {
        let mut own = routine.class.file.fields().flatten();
        member.class == routine.class.name && own.any(|it| (it.name, it.descriptor) == (member.name, member.descriptor))
    })
}
