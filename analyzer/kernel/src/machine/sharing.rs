//! Accesses to what other threads, or the JVM itself, can change.

use hangproof_bytecode::{BOXES, Type, access};
use hangproof_trace::fact::{Loader, ObjectId};

use super::Input;
use super::{Assumption, Dependency, Freedom, Machine, Ref, Sharing, Stop, Use, Value};
use hangproof_world::refuse;
use hangproof_world::{Class, Field, FieldRef, Holder, Location, Method};

const STABLE: &str = "Ljdk/internal/vm/annotation/Stable;";
const COMPILER_TABLES: [&str; 5] = ["$SwitchMap$", "$VALUES", "ENUM$VALUES", "$SWITCH_TABLE$", "$EnumSwitchMapping$"];

fn is_default(value: Value) -> bool {
    !matches!(value, Value::Object(_)) && value.bits().is_none_or(|bits| bits == 0)
}

/// Whether the elements of the array in this field count as constant.
fn holds_constant_array(owner: &Class, field: &Field, knows_internals: bool) -> bool {
    let is_box_cache = owner.package() == "java/lang" && owner.name.ends_with("Cache") && field.name == "cache";
    let is_of_jdk = owner.is("java/lang/String") || is_box_cache || is_handle_internal(owner, field);
    let is_table = field.has(access::SYNTHETIC) && COMPILER_TABLES.iter().any(|table| field.name.starts_with(table));
    (knows_internals && owner.loader == Loader::Boot && is_of_jdk) || is_table
}

/// The JDK fills in and swaps the parts of a method handle as it warms up, but never changes what it does.
fn is_handle_internal(owner: &Class, field: &Field) -> bool {
    owner.loader == Loader::Boot && owner.package() == "java/lang/invoke" && !is_call_site_target(owner, field)
}

/// It is declared final, and the JVM writes it all the same.
fn is_call_site_target(owner: &Class, field: &Field) -> bool {
    owner.is("java/lang/invoke/CallSite") && field.name == "target"
}

pub fn is_immutable(class: &Class) -> bool {
    BOXES.iter().chain(&["java/lang/Boolean", "java/lang/String"]).any(|name| class.is(name))
}

/// These do nothing until a recording wants the event. Then they answer otherwise, and call its settings.
fn is_rewritten_for_recordings(method: &Method) -> bool {
    matches!(&*method.name, "begin" | "end" | "commit" | "isEnabled" | "shouldCommit")
        && method.class.extends("jdk/jfr/Event")
}

/// Whether its name is that of a part of `java.util.logging`, Logback or Log4j.
pub fn is_of_logging(class: &Class) -> bool {
    ["java/util/logging/", "ch/qos/logback/", "org/apache/logging/"].iter().any(|start| class.name.starts_with(start))
}

/// What a reference without a queue has for one.
pub fn is_null_queue(class: &Class) -> bool {
    class.is("java/lang/ref/ReferenceQueue$Null")
}

impl Machine<'_> {
    pub(super) fn read_field_among_threads(
        &mut self,
        location: Location,
        reference: FieldRef,
        value: Value,
        is_atomic: bool,
    ) -> Result<Value, Stop> {
        let is_shared = self.rules.sharing.is_shared(location.holder);
        let shared_target = value.real().filter(|&id| self.rules.sharing.is_shared(Holder::Object(id)));
        if !is_shared && shared_target.is_none() {
            return Ok(value);
        }
        let (owner, field) =
            (self.context.world.classes.class(reference.owner)?, self.context.world.classes.field(reference)?);
        self.note_constant_array(&owner, &field, shared_target);
        if !is_shared {
            return Ok(value);
        }
        let is_call_site = is_call_site_target(&owner, &field);
        let object = if let Holder::Object(id) = location.holder { Some(Ref::Real(id)) } else { None };
        // A constructor that let its object out may yet write a final field for the first time. The JDK's do so only
        // by calling a method of the application's subclass, and that of an enum calls none.
        let may_be_unset = match object {
            Some(object) if is_default(value) && !owner.is("java/lang/Enum") => !self.class(object)?.is_jdk(),
            _ => false,
        };
        if (field.has(access::FINAL) && !is_call_site && !may_be_unset) || self.is_settled(object, reference, value)? {
            self.notes.assumptions.insert(Assumption::Constants);
            return Ok(value);
        }
        Ok(self.depend(Dependency::Shared(location), value, is_atomic || is_call_site || field.has(access::VOLATILE)))
    }

    pub(super) fn read_element_among_threads(
        &mut self,
        array: ObjectId,
        location: Location,
        value: Value,
        is_atomic: bool,
    ) -> Result<Value, Stop> {
        if !self.rules.sharing.is_shared(location.holder) {
            return Ok(value);
        }
        if self.is_constant_element(array, value) {
            self.notes.assumptions.insert(Assumption::Constants);
            return Ok(value);
        }
        Ok(self.depend(Dependency::Shared(location), value, is_atomic))
    }

    /// A hook can signal the loop through a volatile field of the application's, an atomic or a latch.
    pub(super) fn read_field_beside_hook(
        &mut self,
        object: Option<Ref>,
        field: FieldRef,
        value: Value,
    ) -> Result<Value, Stop> {
        if !self.context.world.classes.field(field)?.has(access::VOLATILE) {
            return Ok(value);
        }
        let owner = self.context.world.classes.class(field.owner)?;
        let is_latch = object
            .map(|it| self.class(it))
            .transpose()?
            .is_some_and(|it| it.is("java/util/concurrent/CountDownLatch$Sync"));
        let is_own = !owner.is_jdk() && !is_of_logging(&owner);
        let is_signal = is_latch || is_own || owner.package() == "java/util/concurrent/atomic";
        Ok(if is_signal { self.input(Input::StopFlag, value) } else { value })
    }

    /// Compiled code may go by an older value than the heap has, which another thread has since overwritten. It reads
    /// everything anew after a volatile read.
    pub(super) fn read_field_in_compiled_code(
        &mut self,
        location: Location,
        reference: FieldRef,
        value: Value,
        is_atomic: bool,
    ) -> Result<Value, Stop> {
        let object = if let Holder::Object(id) = location.holder { Some(Ref::Real(id)) } else { None };
        // A compiler does know the next link where the loop has stored that itself.
        let is_of_link = self.callers.is_empty()
            && self.invocation.link_reads.contains(&self.frame.index)
            && !(reference.declared == Type::Reference && self.heap.written.contains_key(&location));
        let classes = &mut self.context.world.classes;
        let (owner, field) = (classes.class(reference.owner)?, classes.field(reference)?);
        self.note_constant_array(&owner, &field, value.real());
        if is_atomic || field.has(access::VOLATILE) {
            self.may_keep_old_values = false;
        } else if field.has(access::FINAL) || self.is_settled(object, reference, value)? {
            self.notes.assumptions.insert(Assumption::Constants);
        } else if !is_of_link {
            return Ok(self.possibly_old(value));
        }
        Ok(value)
    }

    pub(super) fn read_element_in_compiled_code(&mut self, array: ObjectId, value: Value, is_atomic: bool) -> Value {
        if is_atomic {
            self.may_keep_old_values = false;
        } else if self.is_constant_element(array, value) {
            self.notes.assumptions.insert(Assumption::Constants);
        } else {
            return self.possibly_old(value);
        }
        value
    }

    /// For a structure that is read as a whole, with its dependency if it is shared. False if it is free to change.
    pub(super) fn stays_as_it_is(&mut self, shared: Option<Dependency>) -> bool {
        let is_kept = shared.is_none_or(|shared| self.depend(shared, Value::Null, false) == Value::Null);
        is_kept && (!self.may_keep_old_values || self.possibly_old(Value::Null) == Value::Null)
    }

    /// All such reads are one dependency, at the loop's head.
    fn possibly_old(&mut self, value: Value) -> Value {
        self.depend(Dependency::Input(Input::OldValue, self.invocation.place()), value, true)
    }

    /// Whether other threads are assumed to leave the field alone, even if it is not final.
    fn is_settled(&mut self, object: Option<Ref>, reference: FieldRef, value: Value) -> Result<bool, Stop> {
        let classes = &mut self.context.world.classes;
        let (owner, field) = (classes.class(reference.owner)?, classes.field(reference)?);
        Ok((self.context.knows_internals() && (owner.is("java/lang/String") || is_handle_internal(&owner, &field)))
            || self.is_thread_own(object, reference)?
            || (!is_default(value) && self.is_stable(&owner, &field)))
    }

    /// `target` is what the field holds.
    fn note_constant_array(&mut self, owner: &Class, field: &Field, target: Option<ObjectId>) {
        let Some(array) = target.filter(|_| field.descriptor.starts_with('[')) else { return };
        if holds_constant_array(owner, field, self.context.knows_internals()) {
            self.constant_arrays.insert(array, true);
        } else if self.is_stable(owner, field) {
            self.constant_arrays.entry(array).or_insert(false);
        }
    }

    fn is_constant_element(&self, array: ObjectId, value: Value) -> bool {
        self.constant_arrays.get(&array).is_some_and(|&even_zero| even_zero || !is_default(value))
    }

    /// HotSpot honours the annotation only in the JDK.
    fn is_stable(&mut self, owner: &Class, field: &Field) -> bool {
        let file = (self.context.knows_internals() && owner.is_jdk() && !owner.is_hidden())
            .then(|| self.context.world.classes.class_file(owner).ok())
            .flatten();
        file.is_some_and(|file| file.field_has_annotation(&field.name, STABLE))
    }

    /// Whether this is where the held thread keeps its `ThreadLocal` values.
    pub(super) fn is_thread_own(&mut self, object: Option<Ref>, field: FieldRef) -> Result<bool, Stop> {
        let world = &mut self.context.world;
        Ok(object == Some(Ref::Real(world.threads()?.current))
            && world.classes.class(field.owner)?.is("java/lang/Thread")
            && matches!(&*world.classes.field(field)?.name, "threadLocals" | "inheritableThreadLocals"))
    }

    pub(super) fn read_jvm_field(
        &mut self,
        object: Option<Ref>,
        field: FieldRef,
        input: Input,
        value: Value,
    ) -> Result<Value, Stop> {
        let name = &self.context.world.classes.field(field)?.name;
        // The thread may have been asleep at the hold, and is not when it asks.
        if name == "threadStatus" && self.keeps_own_status(object)? {
            return Ok(Value::Any);
        }
        let is_own_liveness = name == "eetop" && object == Some(Ref::Real(self.context.world.threads()?.current));
        let is_referent = name == "referent";
        // The collector clears a reference, and never sets it.
        let is_cleared = is_referent && value == Value::Null;
        let is_anchored = is_referent && value.real().is_some_and(|id| self.rules.anchored.contains(&id));
        if is_own_liveness || is_cleared || is_anchored {
            return Ok(value);
        }
        self.notes.referents.extend(value.real().filter(|_| is_referent));
        Ok(self.input(input, value))
    }

    /// From JDK 19 on, a thread's status is in its `holder`.
    fn keeps_own_status(&mut self, object: Option<Ref>) -> Result<bool, Stop> {
        let thread = Ref::Real(self.context.world.threads()?.current);
        let keeper = match self.context.world.classes.boot_class("java/lang/Thread")?.slot("holder") {
            Some(holder) => self.heap.cell(&mut self.context.world, thread, holder.slot)?.object(),
            None => Some(thread),
        };
        Ok(object == keeper)
    }

    /// The JVM hands a reference to whoever polls its queue.
    pub(super) fn write_jvm_field(&mut self, field: FieldRef, value: Value) -> Result<(), Stop> {
        if self.context.world.classes.field(field)?.name == "queue" && self.is_shared_queue(value)? {
            let holder = value.real().map_or(Holder::Statics(field.owner), Holder::Object);
            return self.publish(Location { holder, slot: 0 }, Value::Any);
        }
        Ok(())
    }

    /// A frame keeps its code when its class is rewritten, but the next call runs the new code.
    pub(super) fn depend_on_code(&mut self, callee: &Method) {
        if is_rewritten_for_recordings(callee) {
            self.input(Input::Recording, Value::Any);
        }
        // Every other call is made inside one of these.
        if self.rules.has_rewriter && self.callers.is_empty() {
            self.input(Input::Rewriting, Value::Any);
        }
    }

    /// The instruction uses the member at this index of its pool.
    #[inline]
    pub(super) fn depend_on_link(&mut self, index: u16) {
        if self.context.world.is_link_open(&self.frame.method.class, index)
            && !matches!(self.rules.sharing, Sharing::Nothing)
        {
            self.input(Input::Linking, Value::Any);
        }
    }

    fn is_shared_queue(&mut self, queue: Value) -> Result<bool, Stop> {
        Ok(match queue {
            Value::Null | Value::Object(Ref::Fresh(_)) => false,
            Value::Object(Ref::Real(id)) => {
                self.rules.sharing.is_shared(Holder::Object(id)) && !is_null_queue(&*self.class(Ref::Real(id))?)
            }
            _ => !matches!(self.rules.sharing, Sharing::Nothing),
        })
    }

    /// Notes a reference that is stored where other threads can read it.
    pub(super) fn publish(&mut self, location: Location, value: Value) -> Result<(), Stop> {
        let is_harmless = match value {
            Value::Null | Value::Text(_) => true,
            Value::Object(Ref::Real(id)) if self.rules.sharing.covers_all_behind(id) => true,
            Value::Object(object) => is_immutable(&*self.class(object)?),
            _ => false,
        };
        if !is_harmless {
            if self.rules.freedom == Freedom::All {
                refuse!("{} hands one of this thread's objects to other threads", self.frame.method);
            }
            self.depend(Dependency::Published(location), value, false);
        }
        Ok(())
    }

    /// Notes a dependency on each field of a shared object, and says whether one of them is free to change.
    pub(super) fn may_be_changed(&mut self, object: Ref, fields: impl Iterator<Item = FieldRef>) -> Result<bool, Stop> {
        let Ref::Real(id) = object else { return Ok(false) };
        let holder = Holder::Object(id);
        let mut may_be_changed = false;
        for field in fields.filter(|_| self.rules.sharing.is_shared(holder)) {
            self.read_field(Some(object), field, false)?;
            may_be_changed |= self.rules.freedom.frees(Dependency::Shared(Location { holder, slot: field.slot }));
        }
        Ok(may_be_changed)
    }

    /// The value of an outside input that was last seen to be `frozen`.
    pub(super) fn input(&mut self, input: Input, frozen: Value) -> Value {
        self.depend(Dependency::Input(input, self.frame.place()), frozen, true)
    }

    fn depend(&mut self, dependency: Dependency, value: Value, is_atomic: bool) -> Value {
        let is_synchronized = is_atomic || self.locks > 0 || !self.monitors.is_empty();
        if self.notes.wants(dependency, is_synchronized) {
            let stack = self.places();
            self.notes.dependencies.insert(dependency, Use { stack, value, is_synchronized });
        }
        match (self.rules.freedom, value) {
            (freedom, _) if !freedom.frees(dependency) => {
                self.notes.relies_on_frozen = true;
                value
            }
            // `Any` could not be followed as far as the test.
            (Freedom::One(_), Value::Object(object)) => {
                (self.doubted, self.notes.relies_on_frozen) = (Some(object), true);
                value
            }
            _ => Value::Any,
        }
    }

    pub(super) fn holds_monitor(&self, object: Ref) -> bool {
        self.monitors.contains(&object) || matches!(object, Ref::Real(id) if self.context.owned_monitors.contains(&id))
    }

    /// For advice only: an access under a `java.util.concurrent` lock counts as synchronized.
    pub(super) fn count_lock(&mut self, change: i32) {
        self.locks = self.locks.saturating_add_signed(change);
    }
}
