//! A loop that is being watched, and what each glance has shown of the values that its exits depend on.

use std::collections::BTreeMap;
use std::rc::Rc;

use hangproof_bytecode::arithmetic::{Binary, Comparison, to_double, to_float};
use hangproof_bytecode::{BOXES, Instruction, Kind, Type, access};
use hangproof_kernel::machine::{LoopInvocation, Value};
use hangproof_trace::event::Stack;
use hangproof_trace::fact::Datum;
use hangproof_world::{Holder, Location, Refusal, World};

use super::exits::Exits;
use super::laps::stored_slot;
use super::near::Near;
use crate::glance::Glance;
use crate::judge::locate::Level;
use crate::judge::purpose::shape_of;

const NEAR_FIELDS: usize = 4;
const MOST_STATICS: usize = 32;

pub struct Subject {
    pub invocation: Rc<LoopInvocation>,
    pub exits: Exits,
    pub inputs: Vec<Input>,
    pub bounds: Vec<Bound>,
    /// The static fields that a callee may keep its state in, and each at each glance.
    pub statics: BTreeMap<Location, (Type, Vec<Near>)>,
    /// By slot, the variables that the loop does not write. A glance may fail to show them.
    constants: BTreeMap<usize, Value>,
}

/// A variable, or a field of one, that an exit depends on.
pub struct Input {
    /// The instruction that reads it.
    pub read: u32,
    /// Whether it has a value at the loop's head. If not, it is worked out in each lap.
    pub lasts: bool,
    /// By glance, where it could be read.
    pub values: Vec<Option<(Value, Near)>>,
}

/// An exit that is taken when one number has this relation to another.
pub struct Bound {
    pub how: Comparison,
    /// The instructions that give them. None stands for 0.
    pub sides: [Option<u32>; 2],
    /// By glance.
    pub values: Vec<Option<[f64; 2]>>,
}

impl Subject {
    pub fn new(world: &mut World, level: &Level, stack: &Stack) -> Result<Subject, Refusal> {
        let (invocation, shape) = (level.invocation(world)?, shape_of(world, &level.method, level.head)?);
        let exits = Exits::of(world, &invocation, &shape, stack.at(level.depth - 1))?;
        let (inputs, statics) = (inputs(&invocation, &exits), statics(world, &invocation, &exits));
        let bounds = exits.tests.iter().filter_map(|&test| bound(&invocation, &exits, test)).collect();
        Ok(Subject { invocation, exits, inputs, bounds, statics, constants: BTreeMap::new() })
    }

    /// Whether the last glance has shown every variable that the loop carries from one lap to the next.
    pub fn was_seen(&self) -> bool {
        self.inputs.iter().all(|input| !input.lasts || input.values.last().is_some_and(Option::is_some))
    }

    /// Whether a counter that the loop only ever moves one way has been seen to go the other.
    pub fn was_begun_again(&self) -> bool {
        self.inputs.iter().any(|input| {
            let Instruction::Load(Kind::Int, slot) = self.exits.instruction(input.read) else { return false };
            let stores = self.exits.members.iter().map(|&it| self.exits.instruction(it));
            let step = |store| if let Instruction::Increment(_, step) = store { i64::from(step.signum()) } else { 0 };
            let steps: Vec<i64> = stores.filter(|&it| stored_slot(it) == Some(slot.into())).map(step).collect();
            let seen: Vec<i64> = input.values.iter().flatten().filter_map(|(value, _)| value.bits()).collect();
            // A counter that wraps around seems to leap back much further.
            let goes_back = |pair: &[i64]| (-(1 << 24)..0).contains(&((pair[1] - pair[0]) * steps[0]));
            !steps.is_empty() && steps.iter().all(|&it| it == steps[0]) && seen.windows(2).any(goes_back)
        })
    }

    /// In `id = parentOf(id)` the JVM drops the variable at the call, but the callee may still have it.
    fn recover_arguments(&self, world: &mut World, glance: &Glance, locals: &mut [Option<Value>]) -> Option<()> {
        let (exits, depth) = (&self.exits, self.invocation.depth);
        let index = self.invocation.body.code.index_at(glance.place(depth)?.pc).filter(|_| !locals.is_empty())?;
        let callee = world.classes.method(glance.place(depth + 1)?.method).ok()?;
        let body =
            world.classes.body(&callee).ok().filter(|_| exits.call(index).is_some_and(|it| it.name == callee.name))?;
        let arguments = glance.locals(world, depth + 1);
        for (position, &argument) in arguments.iter().enumerate().take(callee.argument_slots) {
            let Some(given) = exits.producer(index, position) else { continue };
            let is_unboxed =
                exits.call(given).is_some_and(|it| BOXES.contains(&it.class) && it.descriptor.starts_with("()"));
            let read = if is_unboxed { exits.producer(given, 0) } else { Some(given) };
            if let Some(Instruction::Load(_, slot)) = read.map(|read| exits.instruction(read))
                && body.code.instructions.iter().all(|&it| stored_slot(it) != Some(position))
                && let Some(local) = locals.get_mut(usize::from(slot)).filter(|_| exits.stores_to(slot.into()))
            {
                *local = local.or(argument);
            }
        }
        Some(())
    }

    pub fn note(&mut self, world: &mut World, glance: &Glance) {
        let is_there = glance.place(self.invocation.depth).is_some_and(|it| it.method == self.invocation.method.id);
        let mut locals = if is_there { glance.locals(world, self.invocation.depth) } else { Vec::new() };
        for (slot, local) in locals.iter_mut().enumerate().filter(|&(slot, _)| !self.exits.stores_to(slot)) {
            *local = local.or(self.constants.get(&slot).copied());
            self.constants.extend(local.map(|value| (slot, value)));
        }
        self.recover_arguments(world, glance, &mut locals);
        let mut reader = Reader { world, invocation: &self.invocation, exits: &self.exits, locals };
        for input in &mut self.inputs {
            let near = |(declared, datum), world| (Value::from(datum), Near::of(world, declared, datum, NEAR_FIELDS));
            input.values.push(reader.value(input.read).map(|value| near(value, &mut *reader.world)));
        }
        for bound in &mut self.bounds {
            let [left, right] = bound.sides.map(|side| side.map_or(Some(0.0), |side| reader.number(side)));
            bound.values.push(left.zip(right).map(Into::into));
        }
        for (&location, (declared, values)) in &mut self.statics {
            values.extend(world.snapshot.datum(location).map(|datum| Near::of(world, *declared, datum, 1)));
        }
    }
}

/// The variable or static field, and the fields that lead from it to what this instruction reads.
fn path(exits: &Exits, index: u32) -> Option<Vec<Instruction>> {
    match exits.instruction(index) {
        root @ (Instruction::Load(..) | Instruction::GetStatic(_)) => Some(vec![root]),
        field @ Instruction::GetField(_) => Some([path(exits, exits.producer(index, 0)?)?, vec![field]].concat()),
        _ => None,
    }
}

fn inputs(invocation: &LoopInvocation, exits: &Exits) -> Vec<Input> {
    // Of an object that is only asked for a field, only that field matters.
    let users = exits.slice.iter().filter(|&&index| {
        path(exits, index).is_none() && !matches!(exits.instruction(index), Instruction::PutField(_))
    });
    let written = exits.slice.iter().filter(|&&index| matches!(exits.instruction(index), Instruction::PutField(_)));
    let values = written.flat_map(|&index| exits.producers(index).filter(|&(slot, _)| slot > 0));
    let (mut inputs, mut paths) = (Vec::new(), Vec::new());
    for (_, read) in users.flat_map(|&index| exits.producers(index)).chain(values) {
        let Some(path) = path(exits, read).filter(|path| !paths.contains(path)) else { continue };
        let lasts = !matches!(path[0], Instruction::Load(_, slot) if invocation.kinds[usize::from(slot)].is_none());
        inputs.push(Input { read, lasts, values: Vec::new() });
        paths.push(path);
    }
    inputs
}

fn statics(world: &mut World, invocation: &LoopInvocation, exits: &Exits) -> BTreeMap<Location, (Type, Vec<Near>)> {
    let callees =
        exits.calls_in_slice().filter_map(|call| world.classes.named(Some(&invocation.method.class), call.class).ok());
    let classes: Vec<_> = callees.filter(|class| !class.is_jdk()).collect();
    let fields = classes.iter().flat_map(|class| &class.statics);
    let changing = fields.filter(|it| it.reference.declared == Type::Reference || !it.has(access::FINAL));
    let entry = |field: hangproof_world::FieldRef| {
        (Location { holder: Holder::Statics(field.owner), slot: field.slot }, (field.declared, Vec::new()))
    };
    changing.take(MOST_STATICS).map(|field| entry(field.reference)).collect()
}

fn bound(invocation: &LoopInvocation, exits: &Exits, test: u32) -> Option<Bound> {
    let (how, target, sides) = match exits.instruction(test) {
        Instruction::IfInts(how, target) => {
            (how, target, [exits.producer(test, 0)?, exits.producer(test, 1)?].map(Some))
        }
        Instruction::IfZero(how, target) => {
            let value = exits.producer(test, 0)?;
            match exits.instruction(value) {
                Instruction::Binary(kind, operator) if operator.is_comparison() => {
                    (how, target, [exits.producer(value, 0)?, exits.producer(value, kind.slots())?].map(Some))
                }
                _ => (how, target, [Some(value), None]),
            }
        }
        _ => return None,
    };
    let how = if invocation.is_member[target as usize] { how.negated() } else { how };
    Some(Bound { how, sides, values: Vec::new() })
}

/// Works out what an instruction would give with the values of one glance.
struct Reader<'a> {
    world: &'a mut World,
    invocation: &'a LoopInvocation,
    exits: &'a Exits,
    locals: Vec<Option<Value>>,
}

impl Reader<'_> {
    fn number(&mut self, index: u32) -> Option<f64> {
        match self.value(index)? {
            (Type::Float, Datum::Bits(bits)) => Some(to_float(bits).into()),
            (Type::Double, Datum::Bits(bits)) => Some(to_double(bits)),
            (_, Datum::Bits(bits)) => Some(bits as f64),
            _ => None,
        }
    }

    fn value(&mut self, index: u32) -> Option<(Type, Datum)> {
        use Instruction as I;
        let (exits, class) = (self.exits, &self.invocation.method.class);
        let bits = |kind: Kind, bits| Some((Type::from(kind), Datum::Bits(bits)));
        match exits.instruction(index) {
            I::Number(kind, value) => bits(kind, value),
            I::Constant(constant, _) => match exits.pool.constant(constant).ok()? {
                hangproof_bytecode::pool::Constant::Number(kind, value) => bits(kind, value),
                _ => None,
            },
            I::Load(kind, slot) => match (*self.locals.get(usize::from(slot))?)? {
                Value::Bits(value) => bits(if kind == Kind::Reference { Kind::Long } else { kind }, value),
                value => (kind == Kind::Reference)
                    .then(|| (Type::Reference, value.real().map_or(Datum::Null, Datum::Object))),
            },
            I::GetStatic(member) => {
                let field = self.world.link_field(class, member).ok()?.0;
                self.read(field.declared, Location { holder: Holder::Statics(field.owner), slot: field.slot })
            }
            I::GetField(member) => {
                let (field, holder) = (self.world.link_field(class, member).ok()?.0, self.operand(index, 0)?.real()?);
                self.read(field.declared, Location::of(holder, field.slot))
            }
            I::ArrayLength => {
                let array = self.operand(index, 0)?.real()?;
                bits(Kind::Int, self.world.snapshot.object(array).ok()?.length.into())
            }
            I::Unary(operator) => bits(operator.result(), operator.apply(self.operand(index, 0)?.bits()?)),
            I::Binary(kind, operator @ (Binary::Add | Binary::Subtract | Binary::Multiply)) => {
                let (left, right) = (self.operand(index, 0)?.bits()?, self.operand(index, kind.slots())?.bits()?);
                bits(kind, operator.apply(kind, left, right))
            }
            I::Invoke(..) if exits.call(index).is_some_and(|it| (it.name, it.descriptor) == ("size", "()I")) => {
                let collection = self.operand(index, 0)?.real()?;
                let class = self.world.snapshot.object(collection).ok()?.class;
                let size = self.world.classes.class(class).ok().filter(|it| it.is_jdk())?.slot("size")?;
                self.read(size.declared, Location::of(collection, size.slot))
            }
            _ => None,
        }
    }

    fn operand(&mut self, index: u32, slot: usize) -> Option<Value> {
        // A value that comes round a loop on the operand stack would lead back to itself.
        let producer = self.exits.producer(index, slot).filter(|&producer| producer < index)?;
        Some(self.value(producer)?.1.into())
    }

    fn read(&mut self, declared: Type, location: Location) -> Option<(Type, Datum)> {
        Some((declared, self.world.snapshot.datum(location).ok()?))
    }
}
