//! All that a model sees of the machine. It has no way to the frames' slots, the path or the notes, and it writes the
//! heap only as an instruction would, so that no dependency goes unnoted.

use std::rc::Rc;

use hangproof_bytecode::arithmetic::{Binary, Comparison};
use hangproof_bytecode::step::{self, Domain, Fault};
use hangproof_bytecode::{Kind, Type, access};
use hangproof_trace::event::Place;
use hangproof_trace::fact::{ClassId, Datum, Fact, FrameValues, Loader, ObjectId, Threads};
use hangproof_trace::question::{FileName, Question};
use hangproof_world::{Class, Classes, FieldRef, Holder, Location, Method, Refusal, refusal, wrong_answer};

use super::{Access, Assumption, Condition, Container, Freedom, Hold, Input, Learned, Ref, Stop, Value};

/// Offers methods of the machine as they are.
macro_rules! offer {
    ($(fn $name:ident($($parameter:ident: $kind:ty),*) -> $result:ty;)*) => {
        $(pub fn $name(&mut self, $($parameter: $kind),*) -> $result {
            self.0.$name($($parameter),*)
        })*
    };
}

mod outlines;

/// Values and exceptions.
impl Access<'_, '_> {
    offer! {
        fn object(value: Value) -> Result<Option<Ref>, Stop>;
        fn binary(kind: Kind, operator: Binary, left: Value, right: Value) -> Value;
        fn test(kind: Kind, how: Comparison, left: Value, right: Value) -> Result<bool, Stop>;
        fn is_same(left: Value, right: Value) -> Result<bool, Stop>;
        fn fault(fault: Fault) -> Stop;
        fn raise(class: &str) -> Stop;
        fn fork() -> Result<bool, Stop>;
        fn spend(fuel: u64) -> Result<(), Stop>;
        fn call_pure_static(class: &str, name: &str, descriptor: &str, arguments: &[Value]) -> Result<Value, Stop>;
        fn call_pure_with(receiver: Ref, name: &str, descriptor: &str, arguments: &[Value]) -> Result<Value, Stop>;
        fn call_pure(receiver: Ref, name: &str, descriptor: &str) -> Result<Value, Stop>;
    }

    /// See [`World::was_missed`](hangproof_world::World::was_missed).
    pub fn was_missed(&self) -> bool {
        self.0.context.world.was_missed(self.0.frame.place())
    }

    pub fn not_null(&mut self, value: Value) -> Result<Ref, Stop> {
        step::not_null(self.0, value)
    }

    pub fn narrow(&mut self, to: Type, value: Value) -> Value {
        step::narrow(self.0, to, value)
    }

    pub fn check_bounds(&mut self, array: Ref, index: Value) -> Result<(), Stop> {
        step::check_bounds(self.0, array, index)
    }

    pub fn check_length(&mut self, length: Value) -> Result<(), Stop> {
        step::check_length(self.0, length)
    }
}

/// The heap.
impl Access<'_, '_> {
    offer! {
        fn class(object: Ref) -> Result<Rc<Class>, Stop>;
        fn class_of(object: Ref) -> Result<ClassId, Stop>;
        fn length(array: Ref) -> Result<Value, Stop>;
        fn accepts(array: Ref, element: Value) -> Result<bool, Stop>;
        fn load(array: Ref, index: Value) -> Result<Value, Stop>;
        fn read_field(object: Option<Ref>, field: FieldRef, is_atomic: bool) -> Result<Value, Stop>;
        fn read_field_as(object: Option<Ref>, field: FieldRef, input: Option<Input>, is_atomic: bool) -> Result<Value, Stop>;
        fn write_field(object: Option<Ref>, field: FieldRef, value: Value) -> Result<(), Stop>;
        fn read_element(array: Ref, index: u32, is_atomic: bool) -> Result<Value, Stop>;
        fn write_element(array: Ref, index: u32, value: Value) -> Result<(), Stop>;
        fn scribble(array: Ref, value: Value) -> Result<(), Stop>;
        fn require_writable(object: Option<Ref>) -> Result<(), Stop>;
        fn require_no_finalizer(class: &Class) -> Result<(), Stop>;
        fn instantiate(class: ClassId) -> Result<Ref, Stop>;
        fn allocate(class: ClassId, cells: Vec<Value>) -> Result<Ref, Stop>;
        fn allocate_array(class: ClassId, length: Value) -> Result<Ref, Stop>;
        fn may_fail_to_copy(original: Value) -> Result<(), Stop>;
        fn allocate_blurred(class: ClassId, length: Value) -> Ref;
        fn equal_string(string: Ref) -> Result<Ref, Stop>;
        fn anonymous(class: &str, known: &[(&str, Value)]) -> Result<Ref, Stop>;
    }

    pub fn store_element(&mut self, array: Ref, index: Value, value: Value) -> Result<(), Stop> {
        step::store_element(self.0, array, index, value)
    }

    /// What a slot holds, with no regard to other threads. The model must say why they cannot matter.
    pub fn peek(&mut self, object: Ref, slot: u32) -> Result<Value, Stop> {
        Ok(self.0.heap.cell(&mut self.0.context.world, object, slot)?)
    }

    pub fn peek_named(&mut self, object: Ref, name: &str) -> Result<Value, Stop> {
        let field = self.named_field(object, name)?;
        self.peek(object, field.slot)
    }

    pub fn peek_static(&mut self, field: FieldRef) -> Result<Value, Stop> {
        let location = Location { holder: Holder::Statics(field.owner), slot: field.slot };
        Ok(self.0.heap.at(&mut self.0.context.world, location)?)
    }

    /// What a location held at the hold.
    pub fn at_hold(&mut self, location: Location) -> Result<Value, Stop> {
        Ok(self.0.context.world.snapshot.datum(location)?.into())
    }

    /// From now on the object's fields that are not final may hold anything.
    pub fn blur(&mut self, object: Ref) -> Result<(), Stop> {
        self.require_writable(Some(object))?;
        self.0.heap.blur(object);
        Ok(())
    }

    pub fn is_anonymous(&self, object: Ref) -> bool {
        self.0.heap.is_anonymous(object)
    }

    /// Whether it only stands for an interned string whose identity is not known.
    pub fn is_stand_in(&self, id: ObjectId) -> bool {
        self.0.context.world.is_stand_in(id)
    }

    pub fn interned_text(&mut self, units: Vec<u16>) -> Result<ObjectId, Refusal> {
        self.0.context.world.interned_text(units)
    }

    /// What this call of `String.intern` gives for a real string with these units.
    pub fn intern(&mut self, string: ObjectId, units: Vec<u16>) -> Result<ObjectId, Stop> {
        let (place, context) = (self.place(), &mut *self.0.context);
        let can_watch = context.stops_for_unseen && context.hold.can_watch(&context.world, place);
        context.world.intern(string, units, place, can_watch)?.ok_or(Stop::Unseen(place))
    }

    /// Says of a new object that it may be one that the JVM keeps for reuse.
    pub fn make_anonymous(&mut self, object: Ref) {
        if let Ref::Fresh(index) = object {
            self.0.heap.fresh_mut(index).is_anonymous = true;
        }
    }

    /// Like [`Container::condition`], but mindful of other threads.
    pub fn condition(&mut self, object: Ref) -> Result<Condition, Stop> {
        let class = self.class(object)?;
        let Some(container) = Container::of(&class) else { return Ok(Condition::Other) };
        let fields = container.slots(&class).into_iter().map(|slot| class.slots[slot as usize].reference);
        if self.0.may_be_changed(object, fields)? {
            return Ok(Condition::Other);
        }
        Ok(Container::condition(&mut self.0.context.world, &self.0.heap, object)?)
    }

    /// Models know the JDK's fields by name.
    pub fn named_field(&mut self, object: Ref, name: &str) -> Result<FieldRef, Stop> {
        let class = self.class(object)?;
        Ok(class.slot(name).ok_or_else(|| refusal!("{} has no field {name} in this JDK", class.java_name()))?)
    }

    pub fn read_named(&mut self, object: Ref, name: &str) -> Result<Value, Stop> {
        let field = self.named_field(object, name)?;
        self.read_field(Some(object), field, false)
    }

    pub fn write_named(&mut self, object: Ref, name: &str, value: Value) -> Result<(), Stop> {
        let field = self.named_field(object, name)?;
        self.write_field(Some(object), field, value)
    }

    /// A reference that a model cannot do without.
    pub fn require_object(&mut self, value: Value) -> Result<Ref, Stop> {
        Ok(self.object(value)?.ok_or_else(|| refusal!("{} passes null to the JDK", self.caller()))?)
    }

    pub fn follow(&mut self, object: Ref, name: &str) -> Result<Ref, Stop> {
        let value = self.read_named(object, name)?;
        self.require_object(value)
    }

    pub fn require_bits(&self, value: Value) -> Result<i64, Stop> {
        Ok(value.bits().ok_or_else(|| refusal!("{} passes the JDK a number that keeps changing", self.caller()))?)
    }

    pub fn elements(&mut self, array: Ref) -> Result<Vec<Value>, Stop> {
        let length = self.length(array)?;
        let length = self.require_bits(length)?;
        self.spend(length as u64 / 4)?;
        (0..length as u32).map(|index| self.read_element(array, index, false)).collect()
    }

    /// The UTF-16 units of a string, if they are known.
    pub fn string_units(&mut self, string: Ref) -> Result<Option<Vec<u16>>, Stop> {
        // On JDK 8 a string holds its units as they are.
        if self.class(string)?.slot("coder").is_none() {
            let Value::Object(array) = self.read_named(string, "value")? else { return Ok(None) };
            return Ok(self.elements(array)?.into_iter().map(|unit| Some(unit.bits()? as u16)).collect());
        }
        let (Value::Object(array), Value::Bits(coder)) =
            (self.read_named(string, "value")?, self.read_named(string, "coder")?)
        else {
            return Ok(None);
        };
        let bytes: Option<Vec<u8>> = self.elements(array)?.into_iter().map(|byte| Some(byte.bits()? as u8)).collect();
        Ok(bytes.map(|bytes| match coder {
            0 => bytes.into_iter().map(u16::from).collect(),
            _ => bytes.chunks_exact(2).map(|pair| u16::from_ne_bytes([pair[0], pair[1]])).collect(),
        }))
    }

    /// The same as text. Half a surrogate pair becomes the replacement character.
    pub fn text(&mut self, string: Ref) -> Result<Option<String>, Stop> {
        Ok(self.string_units(string)?.map(|units| String::from_utf16_lossy(&units)))
    }

    /// The class that a `java.lang.Class` stands for.
    pub fn mirrored(&mut self, mirror: Value) -> Result<Rc<Class>, Stop> {
        let Ref::Real(id) = self.require_object(mirror)? else { return Err(wrong_answer().into()) };
        let class = self.0.context.world.snapshot.object(id)?.mirrored.ok_or_else(wrong_answer)?;
        Ok(self.0.context.world.classes.class(class)?)
    }
}

/// The call, and what lies outside the thread.
impl Access<'_, '_> {
    offer! {
        fn input(input: Input, frozen: Value) -> Value;
        fn write_to_device(descriptor: i32) -> Result<(), Stop>;
        fn holds_monitor(object: Ref) -> bool;
        fn count_lock(change: i32) -> ();
    }

    pub fn note_unlock(&mut self) {
        self.0.notes.may_unlock = true;
    }

    /// The method that makes the call.
    pub fn caller(&self) -> Rc<Method> {
        self.0.frame.method.clone()
    }

    /// None if the call is made in the loop's own frame.
    pub fn callers_caller(&self) -> Option<Rc<Method>> {
        self.0.callers.last().map(|frame| frame.method.clone())
    }

    /// The first local of the method that makes the call.
    pub fn callers_receiver(&self) -> Option<Ref> {
        self.0.slots().first().and_then(|receiver| receiver.object())
    }

    /// The arguments of the method that makes the call, each with its slot.
    pub fn callers_arguments(&self) -> Vec<(usize, Kind, Value)> {
        let placed = |next: &mut usize, kind: Kind| Some((std::mem::replace(next, *next + kind.slots()), kind));
        let kinds = self.0.frame.method.argument_kinds().scan(0, placed);
        kinds.map(|(slot, kind)| (slot, kind, self.0.slots()[slot])).collect()
    }

    /// The receiver of the newest frame that is of this class, looking only through the frames of boot classes.
    pub fn receiver_extending(&self, class: &str) -> Option<Ref> {
        let frames = self.0.callers.iter().chain([&self.0.frame]).rev();
        let mut frames = frames.take_while(|frame| frame.method.class.loader == Loader::Boot);
        let frame = frames.find(|frame| frame.method.class.extends(class) && !frame.method.has(access::STATIC))?;
        self.0.stack[frame.base].object()
    }

    /// Leaves the loop by an error that the JVM throws at no known place, so that no handler can be relied on.
    pub fn leave_by(&mut self, error: &str) -> Stop {
        let index = self.0.callers.first().unwrap_or(&self.0.frame).index;
        Stop::Exit(index, self.classes().boot_class(error).ok().map(|class| class.id))
    }

    pub fn place(&self) -> Place {
        self.0.frame.place()
    }

    /// Replaces the result of an unfinished native.
    pub fn set_result(&mut self, result: Value) {
        self.0.stack.last_mut().into_iter().for_each(|slot| *slot = result);
    }

    pub fn assume(&mut self, assumption: Assumption) {
        self.0.notes.assumptions.insert(assumption);
    }

    pub fn note_written(&mut self, file: FileName) {
        self.0.notes.written_files.insert(file);
    }

    pub fn note_frozen(&mut self, file: FileName) {
        self.0.notes.frozen_files.insert(file);
    }

    pub fn java_version(&self) -> u32 {
        self.0.context.java_version
    }

    pub fn note_skipped_cache(&mut self) {
        self.0.path.skips_a_cache = true;
    }

    pub fn note_pause(&mut self) {
        self.0.notes.pauses = true;
    }

    /// Whether every input may give any value in this run.
    pub fn are_inputs_free(&self) -> bool {
        self.0.rules.freedom == Freedom::All
    }

    pub fn hold(&self) -> &'static dyn Hold {
        self.0.context.hold
    }

    pub fn classes(&mut self) -> &mut Classes {
        &mut self.0.context.world.classes
    }

    pub fn resolve(&mut self, from: &Class, name: &str) -> Result<Rc<Class>, Refusal> {
        self.0.context.world.resolve(Some(from), name)
    }

    pub fn require_linkable(&mut self, from: &Class, bootstrap: &str, types: &[&str]) -> Result<(), Refusal> {
        self.0.context.world.require_linkable(from, bootstrap, types)
    }

    pub fn require_initialized(&mut self, class: ClassId) -> Result<(), Refusal> {
        self.0.context.world.require_initialized(class)
    }

    /// None if this boot class is not initialised at the hold, or not even loaded.
    pub fn initialized_class(&mut self, name: &'static str) -> Option<Rc<Class>> {
        let hold = self.0.context.world.legs();
        if self.learned().uninitialized.get(name) == Some(&hold) {
            return None;
        }
        let class = self.classes().boot_class(name).ok().filter(|class| self.require_initialized(class.id).is_ok());
        if class.is_none() {
            self.learned().uninitialized.insert(name, hold);
        }
        class
    }

    pub fn learned(&mut self) -> &mut Learned {
        &mut self.0.context.learned
    }

    pub fn threads(&mut self) -> Result<Rc<Threads>, Refusal> {
        self.0.context.world.threads()
    }

    pub fn ask(&mut self, question: Question) -> Result<Vec<Fact>, Refusal> {
        self.0.context.world.ask(question)
    }

    /// Asks only once.
    pub fn constant(&mut self, question: Question) -> Result<Datum, Refusal> {
        self.0.context.world.constant(question)
    }

    /// What this native call was seen to return on the real thread, oldest first.
    pub fn seen_results(&mut self, result: Type) -> Vec<i64> {
        let place = self.place();
        self.0.context.world.native_results(place, result)
    }

    /// The caller's frame after each of those calls, with the result as its newest operand.
    pub fn seen_returns(&self) -> Vec<FrameValues> {
        self.0.context.world.native_returns(self.place())
    }

    /// Whether the adapter of this call site is known, or will be if the run stops for it.
    pub fn can_see_adapter(&mut self, argument_slots: usize) -> Result<bool, Stop> {
        let (place, context) = (self.place(), &mut *self.0.context);
        let may_yet_see = context.stops_for_unseen && context.hold.can_watch(&context.world, place);
        Ok(context.world.call_site(place, argument_slots)?.is_some() || may_yet_see)
    }
}
