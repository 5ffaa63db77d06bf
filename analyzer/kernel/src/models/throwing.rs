//! Code that is sure to end in an exception, though the machine cannot run it: its classes are not yet loaded or
//! initialised, as is usual for the application's own exceptions.
//!
//! The code must only jump forwards, catch nothing and come to no return. All that it may call or initialise must end
//! too, which it does if it jumps only forwards and never calls itself. Nothing is said of what it throws, so a class
//! that fails to load or link changes nothing. The loader must be the JDK's, with no Java agent to rewrite what it loads.

use std::rc::Rc;

use hangproof_bytecode::class_file::ClassFile;
use hangproof_bytecode::pool::{Constant, MemberName, Pool};
use hangproof_bytecode::{BOXES, Code, Dispatch, Instruction, access, split_descriptor};
use hangproof_trace::fact::Loader;
use hangproof_trace::question::Question;
use hangproof_world::{Class, Method, Refusal, ask, refusal};
use rustc_hash::FxHashSet;

use super::libraries;
use crate::machine::{Access, Ref, Stop};

const STEP_LIMIT: u32 = 5_000;
const DEPTH_LIMIT: u32 = 16;
const STRING: &str = "Ljava/lang/String;";
const BUILDER: &str = "java/lang/StringBuilder";
/// The constructors of their exceptions only store a message and a cause, and call these two of a subclass's methods.
const PLAIN_PACKAGES: [&str; 4] = ["java/lang", "java/io", "java/util", "java/util/concurrent"];
const CALLED_BACK: [(&str, &str); 2] =
    [("fillInStackTrace", "()Ljava/lang/Throwable;"), ("initCause", "(Ljava/lang/Throwable;)Ljava/lang/Throwable;")];

/// Whether this method is sure to throw, once it is at this instruction.
pub fn is_sure(machine: &mut Access, method: &Method, index: u32) -> Result<bool, Stop> {
    let (body, handlers) = (machine.classes().body(method)?, machine.classes().handlers(method)?);
    let Some(rest) = reachable(&body.code, index) else { return Ok(false) };
    let is_caught = |&index: &u32| handlers.iter().any(|handler| handler.covers(index));
    if rest.iter().any(|it| is_caught(it) || matches!(body.code.instructions[*it as usize], Instruction::Return(_))) {
        return Ok(false);
    }
    let (pool, file) = (machine.classes().pool(&method.class)?, machine.classes().class_file(&method.class)?);
    let (initialised, ending) = Default::default();
    let mut walk = Walk { machine, initialised, ending, steps: 0, depth: 0 };
    let unit = walk.unit_of(method.class.clone(), file)?;
    rest.iter().try_for_each(|&index| walk.instruction(&unit, &pool, body.code.instructions[index as usize]))?;
    Ok(!libraries::may_have_java_agent(machine))
}

/// The instructions that may follow, short of an exception. None if any may come twice.
fn reachable(code: &Code, start: u32) -> Option<Vec<u32>> {
    let mut is_reached = vec![false; code.instructions.len() + 1];
    is_reached[start as usize] = true;
    for (index, &instruction) in (0..).zip(&code.instructions) {
        if !is_reached[index as usize] {
            continue;
        }
        use Instruction::{MonitorEnter, Subroutine, SubroutineReturn, Switch};
        if matches!(instruction, Switch(_) | Subroutine(_) | SubroutineReturn(_) | MonitorEnter) {
            return None;
        }
        for next in instruction.target().into_iter().chain(instruction.falls_through().then_some(index + 1)) {
            *is_reached.get_mut(next as usize).filter(|_| next > index)? = true;
        }
    }
    Some((0..code.instructions.len() as u32).filter(|&index| is_reached[index as usize]).collect())
}

/// A class as its file has it.
#[derive(Clone)]
struct Unit {
    file: Rc<ClassFile>,
    /// A loaded class of the same loader, and so itself if it is linked.
    neighbour: Rc<Class>,
    is_initialised: bool,
}

/// Each of its methods fails unless it is sure that the code ends.
struct Walk<'a, 'm, 'r> {
    machine: &'a mut Access<'m, 'r>,
    /// The classes whose initialisers have been looked at, or are being. Each runs only once.
    initialised: FxHashSet<(Loader, String)>,
    ending: FxHashSet<(Loader, String)>,
    steps: u32,
    depth: u32,
}

fn doubt() -> Stop {
    refusal!("it is not known to end").into()
}

fn require(is_sure: bool) -> Result<(), Stop> {
    if is_sure { Ok(()) } else { Err(doubt()) }
}

impl Walk<'_, '_, '_> {
    fn instruction(&mut self, unit: &Unit, pool: &Pool, instruction: Instruction) -> Result<(), Stop> {
        self.steps += 1;
        require(self.steps < STEP_LIMIT)?;
        match instruction {
            Instruction::Constant(index, _) => require(!matches!(pool.constant(index)?, Constant::Computed(_))),
            Instruction::GetStatic(index) | Instruction::PutStatic(index) => {
                self.initialise(unit, pool.member(index)?.class)
            }
            Instruction::New(index) => self.make(unit, pool.class(index)?),
            Instruction::Invoke(Dispatch::Dynamic, index) => {
                let (site, bootstrap) = (pool.member(index)?, unit.file.bootstrap(index).ok_or_else(doubt)?);
                let is_plain = unit.file.pool().member(index) == Ok(site) && pool.dynamic_constants().next().is_none();
                require(is_plain && bootstrap.class == "java/lang/invoke/StringConcatFactory" && takes_only_text(site))
            }
            Instruction::Invoke(dispatch, index) => self.call(unit, dispatch, pool.member(index)?),
            _ => Ok(()),
        }
    }

    fn call(&mut self, from: &Unit, dispatch: Dispatch, callee: MemberName) -> Result<(), Stop> {
        if callee.class.starts_with("java/") || callee.class.starts_with('[') {
            return require(is_known_to_end(callee));
        }
        // Whatever a class inherits would have to be selected.
        let owner = self.find(from, callee.class)?;
        let flags = declared(&owner, callee.name, callee.descriptor).ok_or_else(doubt)?;
        require(match dispatch {
            Dispatch::Static => true,
            Dispatch::Special if callee.name == "<init>" => true,
            _ => flags & (access::PRIVATE | access::FINAL) != 0,
        })?;
        if dispatch == Dispatch::Static {
            self.initialise(from, callee.class)?;
        }
        self.method(&owner, callee.name, callee.descriptor)
    }

    fn method(&mut self, unit: &Unit, name: &str, descriptor: &str) -> Result<(), Stop> {
        let key = (unit.neighbour.loader, format!("{}.{name}{descriptor}", unit.file.name()?));
        if self.ending.contains(&key) {
            return Ok(());
        }
        // A recursion comes to this limit.
        self.depth += 1;
        let flags = declared(unit, name, descriptor).ok_or_else(doubt)?;
        require(self.depth < DEPTH_LIMIT && flags & access::SYNCHRONIZED == 0)?;
        let attribute = unit.file.code(name, descriptor).ok_or_else(doubt)?;
        let code = Code::decode(attribute.bytes())?;
        require(attribute.handlers(&code)?.is_empty())?;
        for index in reachable(&code, 0).ok_or_else(doubt)? {
            self.instruction(unit, unit.file.pool(), code.instructions[index as usize])?;
        }
        self.depth -= 1;
        self.ending.insert(key);
        Ok(())
    }

    fn make(&mut self, from: &Unit, name: &str) -> Result<(), Stop> {
        self.initialise(from, name)?;
        let (mut unit, mut name) = (from.clone(), name.to_owned());
        for _ in 0..DEPTH_LIMIT {
            if name.starts_with("java/") {
                return Ok(());
            }
            unit = self.find(&unit, &name)?;
            for (name, descriptor) in CALLED_BACK.into_iter().filter(|it| declared(&unit, it.0, it.1).is_some()) {
                self.method(&unit, name, descriptor)?;
            }
            name = unit.file.superclass().ok_or_else(doubt)?.to_owned();
        }
        Err(doubt())
    }

    /// With all that it extends, which is more than the JVM initialises.
    fn initialise(&mut self, from: &Unit, name: &str) -> Result<(), Stop> {
        if is_plain_exception(name) || !self.initialised.insert((from.neighbour.loader, name.to_owned())) {
            return Ok(());
        }
        let unit = self.find(from, name)?;
        self.depth += 1;
        require(self.depth < DEPTH_LIMIT)?;
        for parent in unit.file.superclass().into_iter().chain(unit.file.interfaces()) {
            self.initialise(&unit, parent)?;
        }
        self.depth -= 1;
        if !unit.is_initialised && declared(&unit, "<clinit>", "()V").is_some() {
            self.method(&unit, "<clinit>", "()V")?;
        }
        Ok(())
    }

    fn find(&mut self, from: &Unit, name: &str) -> Result<Unit, Stop> {
        if let Some(class) = self.machine.resolve(&from.neighbour, name).ok().filter(|class| class.is_prepared) {
            let file = self.machine.classes().class_file(&class)?;
            return self.unit_of(class, file);
        }
        let question = Question::ClassOnPath { from: from.neighbour.id, name: name.to_owned() };
        let bytes: Result<Vec<u8>, Refusal> = ask!(self.machine, question, ClassFile);
        Ok(Unit { file: Rc::new(ClassFile::parse(&bytes?)?), neighbour: from.neighbour.clone(), is_initialised: false })
    }

    fn unit_of(&mut self, class: Rc<Class>, file: Rc<ClassFile>) -> Result<Unit, Stop> {
        if let Loader::Other(loader) = class.loader {
            require(self.machine.class(Ref::Real(loader))?.is("jdk/internal/loader/ClassLoaders$AppClassLoader"))?;
        }
        Ok(Unit { file, is_initialised: self.machine.require_initialized(class.id).is_ok(), neighbour: class })
    }
}

/// The flags of a method.
fn declared(unit: &Unit, name: &str, descriptor: &str) -> Option<u16> {
    unit.file.methods().flatten().find(|it| (it.name, it.descriptor) == (name, descriptor)).map(|it| it.flags)
}

fn is_plain_exception(name: &str) -> bool {
    let (package, _) = name.rsplit_once('/').unwrap_or_default();
    PLAIN_PACKAGES.contains(&package) && (name.ends_with("Exception") || name.ends_with("Error"))
}

/// Any other argument would be asked for its text.
fn takes_only_text(call: MemberName) -> bool {
    split_descriptor(call.descriptor)
        .is_ok_and(|(parameters, _)| parameters.iter().all(|it| it.len() == 1 || *it == STRING))
}

fn is_known_to_end(call: MemberName) -> bool {
    let is_box = BOXES.contains(&call.class) || matches!(call.class, "java/lang/Boolean" | "java/lang/String");
    match (call.class, call.name) {
        ("java/lang/Object" | "java/lang/Enum" | "java/lang/Record", "<init>") => true,
        ("java/lang/Object", "getClass") => true,
        (class, "<init>") if is_plain_exception(class) => {
            ["()V", "(Ljava/lang/String;)V", "(Ljava/lang/String;Ljava/lang/Throwable;)V"].contains(&call.descriptor)
        }
        (BUILDER, "<init>" | "append" | "toString") => takes_only_text(call),
        (_, "valueOf") => is_box && takes_only_text(call),
        (class, "clone") => class.starts_with('['),
        _ => false,
    }
}
