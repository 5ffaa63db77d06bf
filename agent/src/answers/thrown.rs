//! The exceptions that are still on the heap, and where they were thrown.
//!
//! `getStackTrace` can be overridden and interns strings, so HotSpot's own record of the frames is read instead.

use std::time::Instant;

use hangproof_trace::event::Place;
use hangproof_trace::wait::Thrown;

use super::Answerer;
use crate::jdk::structs::Vm;
use crate::jvm::{Frame, Global, Kind, Object, Result};

const MOST_EXCEPTIONS: usize = 2_000;
const MOST_PLACES: usize = 6;
/// Where the record has its frames' offsets, classes and names.
const OFFSETS: usize = 1;
const CLASSES: usize = 2;
const NAMES: usize = 3;

impl Answerer<'_> {
    pub(super) fn thrown(&mut self) -> Result<Vec<Thrown>> {
        let (env, vm) = (self.env, Vm::open()?);
        let throwable = env.boot_class("java.lang.Throwable")?;
        let mut classes = env.loaded_classes()?;
        classes.retain(|class| env.is_subclass(class, &throwable));
        let classes = classes.into_iter().map(|class| env.global(&class)).collect::<Result<Vec<Global>>>()?;
        let found =
            self.instances(&classes.iter().collect::<Vec<_>>(), MOST_EXCEPTIONS, Instant::now() + self.pause_left())?;
        let (backtrace, mut thrown) = (env.field(&throwable, "backtrace")?, Vec::new());
        for exception in found.ok_or("the heap is too large to look for exceptions in it")? {
            let Some(record) = env.read(&exception, backtrace).object() else { continue };
            let places = self.places_on_record(&vm, &record).unwrap_or_default();
            if !places.is_empty() {
                thrown.push(Thrown { exception: self.registry.object_id(&exception)?, places });
            }
        }
        Ok(thrown)
    }

    /// Only of its first part, which has 32 frames.
    fn places_on_record(&mut self, vm: &Vm, record: &Object) -> Result<Vec<Place>> {
        let env = self.env;
        let is_a = |array: &Object, signature| env.signature(&env.class_of(array)).is_ok_and(|it| it == signature);
        let parts = if is_a(record, "[Ljava/lang/Object;") { env.objects_in(record)? } else { Vec::new() };
        let part = |index: usize, signature| {
            parts
                .get(index)
                .and_then(|it| it.as_deref())
                .filter(|it| is_a(it, signature))
                .ok_or("its layout is not known")
        };
        let offsets = env.elements(part(OFFSETS, "[I")?, Kind::Int, 0..u32::MAX)?;
        let names = env.elements(part(NAMES, "[J")?, Kind::Long, 0..u32::MAX)?;
        let mut places = Vec::new();
        for ((class, offset), name) in
            env.objects_in(part(CLASSES, "[Ljava/lang/Object;")?)?.iter().zip(offsets).zip(names)
        {
            let Some(class) = class.as_ref().filter(|_| places.len() < MOST_PLACES) else { break };
            if self.jdk.owns(env, class)? {
                continue;
            }
            let (symbol, pc) = (name.bits() as u64, (offset.bits() >> 16) as u16);
            let length = vm.number(vm.at(symbol, "Symbol::_length")?, 2)? as u16;
            let name = vm.bytes(vm.at(symbol, "Symbol::_body")?, length.into())?;
            let is_it = |method: &_| {
                env.describe_method(*method).is_ok_and(|it| it.name.as_bytes() == name)
                    && env.bytecodes(*method).is_ok_and(|code| code.len() > pc.into())
            };
            // The record does not tell overloads apart in a way that JVMTI knows.
            if let [method] = env.methods(class)?.into_iter().filter(is_it).collect::<Vec<_>>()[..] {
                places.push(self.registry.place(Frame { method, pc }));
            }
        }
        Ok(places)
    }
}
