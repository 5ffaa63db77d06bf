//! Calls, returns and exceptions.

use std::rc::Rc;

use hangproof_bytecode::step::{narrow, not_null, pop, push};
use hangproof_bytecode::{Dispatch, Kind, Signature, Type, access};

use super::expectation::Shortage;
use super::failures::DEEP_CALL;
use super::{Access, Call, Family, Frame, Machine, Model, Outcome, Ref, Stop, Value};
use hangproof_world::Method;
use hangproof_world::{refuse, wrong_answer};

const DEPTH_LIMIT: usize = 2_000;

impl Machine<'_> {
    pub(super) fn invoke(&mut self, dispatch: Dispatch, index: u16) -> Result<(), Stop> {
        if dispatch == Dispatch::Dynamic {
            return self.invoke_dynamic(index);
        }
        let linked = self.context.world.link_method(&self.frame.method.class, index)?;
        if linked.method.has(access::STATIC) == dispatch.has_receiver() {
            refuse!("{} was compiled against another version of {}", self.frame.method, linked.method);
        }
        self.depend_on_link(index);
        if let Some(signature) = &linked.polymorphic {
            return self.invoke_polymorphic(&linked.method, signature, index);
        }
        let mut receiver_class = linked.method.class.id;
        if dispatch.has_receiver() {
            let receiver = not_null(self, self.stack[self.stack.len() - linked.method.argument_slots])?;
            if dispatch != Dispatch::Special {
                receiver_class = self.class_of(receiver)?;
            }
        }
        let target = self.context.world.classes.target(&self.frame.method.class, dispatch, &linked, receiver_class)?;
        self.call(target)
    }

    fn invoke_dynamic(&mut self, index: u16) -> Result<(), Stop> {
        let pool = self.context.world.classes.pool(&self.frame.method.class)?;
        let descriptor = pool.member(index)?.descriptor;
        let signature = Signature::parse(descriptor)?;
        self.may_run_out(Shortage::BOTH)?;
        let arguments =
            self.arguments(signature.parameters.iter().map(|parameter| parameter.kind()), signature.slots());
        let (models, hold, access) = (self.context.models, self.context.hold, &mut Access(self));
        let mut result = models.concatenation(access, index, descriptor, &arguments)?;
        if result.is_none() {
            result = hold.call_site(access, index, &arguments)?;
        }
        if let Some(result) = result {
            self.complete(signature.slots(), signature.result, result);
            return Ok(());
        }
        self.invoke_adapter(signature.slots())
    }

    /// The JVM gives `invokeBasic` and the `linkTo` methods no frame: they jump to the method that a handle names.
    fn invoke_polymorphic(&mut self, method: &Method, signature: &Signature, index: u16) -> Result<(), Stop> {
        if !self.context.knows_internals() {
            refuse!("it calls a method handle, and hangproof does not know how this JDK links one");
        }
        let mut slots = signature.slots();
        let member = if method.has(access::STATIC) {
            slots -= 1;
            let member = pop(self, Kind::Reference);
            Access(self).require_object(member)?
        } else {
            slots += 1;
            let handle = not_null(self, self.stack[self.stack.len() - slots])?;
            if method.name != "invokeBasic" {
                return match self.context.hold.handle_target(&mut Access(self), handle, &method.name, index)? {
                    Some(target) => self.call(target),
                    None => self.invoke_adapter(slots),
                };
            }
            let form = Access(self).follow(handle, "form")?;
            Access(self).follow(form, "vmentry")?
        };
        let mut target = self.context.models.member_method(&mut Access(self), member)?;
        if target.argument_slots != slots || method.name == "linkToNative" {
            refuse!("it calls {target} through a method handle in a way that is not known");
        }
        if !target.has(access::STATIC) {
            let receiver = not_null(self, self.stack[self.stack.len() - slots])?;
            if matches!(&*method.name, "linkToVirtual" | "linkToInterface") {
                let class = self.class_of(receiver)?;
                target = self.context.world.classes.select(class, &target)?;
            }
        }
        self.call(target)
    }

    fn invoke_adapter(&mut self, argument_slots: usize) -> Result<(), Stop> {
        let place = self.frame.place();
        let site = self.context.world.call_site(place, argument_slots)?.ok_or(Stop::Unseen(place))?;
        self.stack.push(site.appendix.into());
        self.call(site.adapter)
    }

    fn arguments(&self, kinds: impl Iterator<Item = Kind>, slots: usize) -> Vec<Value> {
        let starts =
            kinds.scan(self.stack.len() - slots, |next, kind| Some(std::mem::replace(next, *next + kind.slots())));
        starts.map(|start| self.stack[start]).collect()
    }

    /// The arguments are on the stack.
    fn call(&mut self, method: Rc<Method>) -> Result<(), Stop> {
        self.note_path(method.id.0.into());
        if method.has(access::STATIC) {
            self.context.world.require_initialized(method.class.id)?;
        }
        self.depend_on_code(&method);
        let model = self.model_of_summary(&method).or_else(|| self.context.model(&method));
        // Strings are used everywhere, and seldom known only in part.
        let model = model.filter(|model| model.family != Family::PartialText || self.has_outline());
        self.may_run_out(if model.is_some() { Shortage::BOTH } else { Shortage::STACK })?;
        if let Some(model) = model {
            let mut arguments = self.arguments(method.argument_kinds(), method.argument_slots);
            if !model.family.knows_partial_text() {
                self.make_strings_plain(&mut arguments)?;
            }
            if let Outcome::Returned(result) =
                (model.run)(&mut Access(self), &Call { method: &method, arguments: &arguments })?
            {
                if model.family.works_in_steps() && self.frame.may_expect_shortage && self.expected_shortage()?.is_any()
                {
                    refuse!("it expects memory or stack to run out, which could leave {method} half done");
                }
                self.complete(method.argument_slots, method.signature.result, result);
                return Ok(());
            }
        }
        match self.callers.len() {
            DEPTH_LIMIT => refuse!("it calls more than {DEPTH_LIMIT} methods deep"),
            DEEP_CALL => self.may_be_running_out(Shortage::STACK)?,
            _ => self.notes.makes_calls = true,
        }
        let body = self.context.world.classes.body(&method)?;
        let (base, outer_monitors) = (self.stack.len() - method.argument_slots, self.monitors.len());
        if method.has(access::SYNCHRONIZED) {
            let owner = if method.has(access::STATIC) { method.class.mirror.into() } else { self.stack[base] };
            self.monitors.extend(owner.object());
        }
        self.stack.resize(base + body.max_locals, Value::Any);
        let is_muted = self.frame.is_muted || model.is_some_and(|model| model.family.hides_steps());
        let may_expect_shortage = self.frame.may_expect_shortage || self.context.named_shortage(&method)?.is_any();
        let frame = Frame { method, body, index: 0, base, outer_monitors, is_muted, may_expect_shortage };
        self.callers.push(std::mem::replace(&mut self.frame, frame));
        Ok(())
    }

    fn has_outline(&self) -> bool {
        !self.context.texts.is_empty() || !self.rules.summaries.is_empty()
    }

    /// Set for the own methods of a collection that has a summary.
    #[inline]
    fn model_of_summary(&self, method: &Method) -> Option<&'static Model> {
        if self.rules.summaries.is_empty()
            || method.has(access::STATIC)
            || !matches!(method.class.package(), "java/util" | "java/util/concurrent")
        {
            return None;
        }
        let receiver = self.stack[self.stack.len() - method.argument_slots].real()?;
        self.rules.summaries.of(receiver).and(self.context.models.of_summaries())
    }

    /// Puts a string of which nothing is known in place of each that is known in part.
    pub(super) fn make_strings_plain(&mut self, values: &mut [Value]) -> Result<(), Stop> {
        for value in values.iter_mut().filter(|value| matches!(value, Value::Text(_))) {
            self.may_fail_to_copy(*value)?;
            *value = self.anonymous("java/lang/String", &[])?.into();
        }
        Ok(())
    }

    /// Ends a call that a model stood in for.
    fn complete(&mut self, argument_slots: usize, result_type: Option<Type>, result: Value) {
        self.stack.truncate(self.stack.len() - argument_slots);
        result_type.into_iter().for_each(|declared| push(self, declared.kind(), result));
        self.frame.index += 1;
        self.modelled_calls += 1;
    }

    pub(super) fn finish_call(&mut self) -> Result<(), Stop> {
        let mut result = self.frame.method.signature.result.map(|declared| {
            let value = pop(self, declared.kind());
            (declared.kind(), narrow(self, declared, value))
        });
        // Only the frames of modelled methods are muted.
        if let (true, Some((_, value))) = (self.frame.is_muted, &mut result) {
            *value = self.return_as_compiled(*value)?;
        }
        if !self.leave_frame()? {
            return Err(Stop::Exit(self.frame.index, None));
        }
        result.into_iter().for_each(|(kind, value)| push(self, kind, value));
        self.frame.index += 1;
        Ok(())
    }

    /// False if it is the loop's own frame.
    fn leave_frame(&mut self) -> Result<bool, Stop> {
        let Some(caller) = self.callers.pop() else { return Ok(false) };
        let frame = std::mem::replace(&mut self.frame, caller);
        if self.monitors.len() != frame.outer_monitors + usize::from(frame.method.has(access::SYNCHRONIZED)) {
            refuse!("{} does not release the monitors that it takes", frame.method);
        }
        let class = &frame.method.class;
        self.notes.may_unlock |=
            frame.method.has(access::SYNCHRONIZED) || class.name.starts_with("java/util/concurrent/locks/");
        self.monitors.truncate(frame.outer_monitors);
        self.stack.truncate(frame.base);
        Ok(true)
    }

    pub(super) fn unwind(&mut self, exception: Ref, floor: usize) -> Result<(), Stop> {
        let thrown = self.class(exception)?;
        loop {
            if self.callers.len() < floor {
                refuse!("the JDK calls a method for it that throws a {}", thrown.java_name());
            }
            let (method, index) = (self.frame.method.clone(), self.frame.index);
            for handler in self.context.world.classes.handlers(&method)?.iter().filter(|handler| handler.covers(index))
            {
                if let Some(name) = &handler.class {
                    self.context.world.require_resolvable(&method.class, name)?;
                    let mut namesakes = thrown.lineage().filter(|class| class.name == *name).peekable();
                    if namesakes.peek().is_none() {
                        continue;
                    }
                    let caught = self.context.world.resolve(Some(&method.class), name)?;
                    if !namesakes.any(|class| class.id == caught.id) {
                        continue;
                    }
                }
                if self.callers.is_empty() && !self.invocation.is_member[handler.target as usize] {
                    return Err(Stop::Exit(index, Some(thrown.id)));
                }
                self.stack.truncate(self.frame.base + self.frame.body.max_locals);
                self.stack.push(exception.into());
                self.frame.index = handler.target;
                self.note_path(handler.target.into());
                return Ok(());
            }
            if !self.leave_frame()? {
                return Err(Stop::Exit(index, Some(thrown.id)));
            }
        }
    }

    /// An instruction of the frame with `depth` callers could not be followed. The thread leaves all the same, if that
    /// frame is sure to throw and nothing in the loop can catch it.
    #[cold]
    pub(super) fn exit_despite(&mut self, stop: Stop, depth: usize) -> Stop {
        let is_obstacle = matches!(stop, Stop::Refused(_) | Stop::Unseen(_));
        if !is_obstacle || depth == 0 || depth != self.callers.len() || self.invocation.is_recursion {
            return stop;
        }
        let (models, method, index) = (self.context.models, self.frame.method.clone(), self.frame.index);
        if !models.is_sure_to_throw(&mut Access(self), &method, index) {
            return stop;
        }
        for (depth, frame) in self.callers.iter().enumerate() {
            let Ok(handlers) = self.context.world.classes.handlers(&frame.method) else { return stop };
            let stays = |target: u32| depth > 0 || self.invocation.is_member[target as usize];
            if handlers.iter().any(|handler| handler.covers(frame.index) && stays(handler.target)) {
                return stop;
            }
        }
        Stop::Exit(self.callers[0].index, None)
    }

    /// Runs a method without arguments that the JDK may call any number of times. That is harmless only
    /// if it returns and writes nothing that was there before.
    pub(super) fn call_pure(&mut self, receiver: Ref, name: &str, descriptor: &str) -> Result<Value, Stop> {
        self.call_pure_with(receiver, name, descriptor, &[])
    }

    /// The same with arguments.
    pub(super) fn call_pure_with(
        &mut self,
        receiver: Ref,
        name: &str,
        descriptor: &str,
        arguments: &[Value],
    ) -> Result<Value, Stop> {
        let class = self.class(receiver)?;
        let method = self.context.world.classes.find_method(&class, name, descriptor)?;
        if method.has(access::STATIC | access::PRIVATE) {
            refuse!("{method} hides a method of the JDK's");
        }
        self.run_pure(method, &[&[receiver.into()], arguments].concat())
    }

    /// The same for a static method of the JDK's.
    pub(super) fn call_pure_static(
        &mut self,
        class: &str,
        name: &str,
        descriptor: &str,
        arguments: &[Value],
    ) -> Result<Value, Stop> {
        let classes = &mut self.context.world.classes;
        let method = classes.boot_class(class).and_then(|class| classes.find_method(&class, name, descriptor))?;
        self.run_pure(method, arguments)
    }

    fn run_pure(&mut self, method: Rc<Method>, arguments: &[Value]) -> Result<Value, Stop> {
        let result = method.signature.result.ok_or_else(wrong_answer)?;
        // The real thread may not make this call, and so not the volatile reads in it.
        let before = (self.frame.index, self.read_only_below, self.may_keep_old_values);
        let depth = self.callers.len();
        self.read_only_below = Some(self.heap.fresh.len());
        method.argument_kinds().zip(arguments).for_each(|(kind, &argument)| push(self, kind, argument));
        self.call(method)?;
        while self.callers.len() > depth {
            let body = self.frame.body.clone();
            self.advance(&body, depth + 1)?;
        }
        (self.frame.index, self.read_only_below, self.may_keep_old_values) = before;
        Ok(pop(self, result.kind()))
    }

    /// The newest frame is a new call of the recursion's method. No path of a proof returns from it, so the frames below
    /// it are never needed again.
    pub(super) fn descend(&mut self) {
        self.stack.drain(..self.frame.base);
        self.callers.clear();
        (self.frame.base, self.frame.is_muted) = (0, false);
    }
}
