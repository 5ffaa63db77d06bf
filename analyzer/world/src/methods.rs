//! Finding methods and their code. Section numbers are those of the JVM specification.

use std::rc::Rc;

use hangproof_bytecode::class_file::Handler;
use hangproof_bytecode::flow::{Flow, Loop};
use hangproof_bytecode::pool::Constant;
use hangproof_bytecode::slots::{Slot, live_kinds};
use hangproof_bytecode::{Code, Dispatch, Instruction, Kind, access};
use hangproof_trace::event::Place;
use hangproof_trace::fact::{ClassId, MethodId};
use hangproof_trace::question::Question;

use crate::ask;
use crate::class::{Body, Class, Method, MethodRef};
use crate::classes::{Classes, require_prepared};
use crate::link::wrong_answer;
use crate::{Refusal, refusal, refuse};

impl Classes {
    pub fn method(&mut self, id: MethodId) -> Result<Rc<Method>, Refusal> {
        if !self.methods.contains_key(&id) {
            self.fetch_class(Question::Owner(id), 0)?;
        }
        self.methods.get(&id).cloned().ok_or_else(|| refusal!("a method's class was redefined while it ran"))
    }

    #[inline]
    pub fn body(&mut self, method: &Method) -> Result<Rc<Body>, Refusal> {
        if let Some(body) = method.body.get() {
            return Ok(body.clone());
        }
        if method.has(access::NATIVE) {
            refuse!("it calls the native method {method}, whose effects are not known");
        }
        let fact = ask!(self.link, Question::Code(method.id), Code)?;
        let body = Body {
            code: Code::decode(&fact.bytes)?,
            max_locals: usize::from(fact.max_locals).max(method.argument_slots),
            bytes: fact.bytes,
            lines: fact.lines,
            handlers: Default::default(),
            loops: Default::default(),
        };
        Ok(method.body.get_or_init(|| Rc::new(body)).clone())
    }

    /// The method and body at a place, and the instruction's index.
    pub fn instruction_at(&mut self, place: Place) -> Result<(Rc<Method>, Rc<Body>, u32), Refusal> {
        let method = self.method(place.method)?;
        let body = self.body(&method)?;
        let index = body.code.index_at(place.pc).ok_or_else(wrong_answer)?;
        Ok((method, body, index))
    }

    pub fn handlers(&mut self, method: &Method) -> Result<Rc<[Handler]>, Refusal> {
        let body = self.body(method)?;
        if let Some(handlers) = body.handlers.get() {
            return Ok(handlers.clone());
        }
        let handlers = if method.class.is_hidden() {
            // The JVM shows no class file of these. The JDK's generators reach a handler only by an exception.
            let is_generated = method.class.is_jdk() || method.class.name.contains("$$Lambda");
            if !is_generated || Flow::new(&body.code, &[]).reverse_postorder().len() < body.code.instructions.len() {
                refuse!("the exception handlers of {method} cannot be read, because its class is hidden");
            }
            Vec::new()
        } else {
            let file = self.class_file(&method.class)?;
            match file.code(&method.name, &method.descriptor).filter(|code| code.bytes() == body.bytes) {
                Some(code) => code.handlers(&body.code)?,
                None => refuse!("the class file of {method} is not the code that runs"),
            }
        };
        Ok(body.handlers.get_or_init(|| handlers.into()).clone())
    }

    /// What each slot of a frame holds before the instruction with this index, if it is read again.
    pub fn live_kinds(&mut self, method: &Method, index: u32) -> Result<Vec<Slot>, Refusal> {
        let (body, loops, pool) = (self.body(method)?, self.loops(method)?, self.pool(&method.class)?);
        let arguments: Vec<_> = method.argument_kinds().collect();
        Ok(live_kinds(&body.code, &loops.0, &pool, &arguments, body.max_locals, index)?)
    }

    pub fn loops(&mut self, method: &Method) -> Result<Rc<(Flow, Vec<Loop>)>, Refusal> {
        let (body, handlers) = (self.body(method)?, self.handlers(method)?);
        let find = || {
            let flow = Flow::new(&body.code, &handlers);
            let loops = flow.loops();
            Rc::new((flow, loops))
        };
        Ok(body.loops.get_or_init(find).clone())
    }

    /// The loops around the newest of these places, innermost first, each with the position of its frame among them.
    /// The list stops at a frame whose code cannot be read.
    pub fn loops_around(&mut self, places: &[Place]) -> Vec<(usize, Rc<Method>, Loop)> {
        let mut found = Vec::new();
        for (position, &place) in places.iter().enumerate().rev() {
            if position + 1 == places.len() && self.method(place.method).is_ok_and(|it| it.has(access::NATIVE)) {
                continue;
            }
            let Ok((method, body, index)) = self.instruction_at(place) else { break };
            // Without a jump back there is no need for the class file.
            let jumps_back = |(at, it): (u32, &Instruction)| {
                it.target().is_some_and(|to| to <= at) || matches!(it, Instruction::Switch(_))
            };
            if (0..).zip(&body.code.instructions).any(jumps_back) {
                let Ok(loops) = self.loops(&method) else { break };
                let around = loops.1.iter().rev().filter(|shape| shape.contains(index));
                found.extend(around.map(|shape| (position, method.clone(), shape.clone())));
            }
        }
        found
    }

    /// Where this method loads an object that the JVM computes.
    pub fn computed_loads(&mut self, method: MethodId) -> Result<Vec<Place>, Refusal> {
        let method = self.method(method)?;
        let (body, mut places) = (self.body(&method)?, Vec::new());
        for (index, instruction) in (0..).zip(&body.code.instructions) {
            if let &Instruction::Constant(entry, _) = instruction
                && self.pool(&method.class)?.constant(entry)? == Constant::Computed(Kind::Reference)
            {
                places.push(method.place(&body, index));
            }
        }
        Ok(places)
    }

    pub fn is_computed_load(&mut self, place: Place) -> bool {
        self.computed_loads(place.method).is_ok_and(|places| places.contains(&place))
    }

    /// The JVM does not show the arguments of a call that is about to be made. So a result that goes straight into
    /// another call is seen only in that callee, and the place of that call must be watched too.
    pub fn call_after(&mut self, place: Place) -> Option<Place> {
        let (method, body, index) = self.instruction_at(place).ok()?;
        let following = body.code.instructions.get(index as usize + 1)?;
        matches!(following, Instruction::Invoke(..)).then(|| method.place(&body, index + 1))
    }

    pub fn declared_methods<'a>(&'a self, class: &'a Class) -> impl Iterator<Item = &'a Rc<Method>> {
        class.methods.iter().filter_map(|id| self.methods.get(id))
    }

    pub fn declared_method(&self, class: &Class, name: &str, descriptor: &str) -> Option<Rc<Method>> {
        self.declared_methods(class).find(|method| method.name == name && method.descriptor == descriptor).cloned()
    }

    /// Resolution (5.4.3.3 and 5.4.3.4).
    pub fn find_method(&mut self, class: &Class, name: &str, descriptor: &str) -> Result<Rc<Method>, Refusal> {
        require_prepared(class)?;
        if let Some(method) = class.lineage().find_map(|class| self.declared_method(class, name, descriptor)) {
            return Ok(method);
        }
        let object = self.boot_class("java/lang/Object")?;
        let of_object = self.declared_method(&object, name, descriptor);
        if let Some(method) = of_object.filter(|method| !class.is_interface() || method.has(access::PUBLIC)) {
            return Ok(method);
        }
        let mut inherited = self.most_specific(class, name, descriptor)?;
        inherited.sort_by_key(|method| method.has(access::ABSTRACT));
        match &inherited[..] {
            [_, second, ..] if !second.has(access::ABSTRACT) => {
                refuse!("{} inherits two default methods named {name}", class.java_name())
            }
            [first, ..] => Ok(first.clone()),
            [] => refuse!("{} has no method {name}{descriptor}", class.java_name()),
        }
    }

    fn most_specific(&mut self, class: &Class, name: &str, descriptor: &str) -> Result<Vec<Rc<Method>>, Refusal> {
        let interfaces = self.all_interfaces(class)?;
        let declared = interfaces.iter().filter_map(|interface| self.declared_method(interface, name, descriptor));
        let candidates: Vec<_> = declared.filter(|method| !method.has(access::PRIVATE | access::STATIC)).collect();
        let mut specific = Vec::new();
        'candidates: for candidate in &candidates {
            for other in &candidates {
                if other.id != candidate.id && self.is_subtype(other.class.id, candidate.class.id)? {
                    continue 'candidates;
                }
            }
            specific.push(candidate.clone());
        }
        Ok(specific)
    }

    /// The method that a call runs. A call without a receiver, or a special one, ignores `receiver`.
    #[inline]
    pub fn target(
        &mut self,
        from: &Class,
        dispatch: Dispatch,
        linked: &MethodRef,
        receiver: ClassId,
    ) -> Result<Rc<Method>, Refusal> {
        let MethodRef { named, method, .. } = linked;
        match dispatch {
            Dispatch::Interface if !self.is_subtype(receiver, named.id)? => {
                refuse!("it calls {method} on an object that does not implement it")
            }
            Dispatch::Virtual | Dispatch::Interface => self.select(receiver, method),
            // A call through `super` starts at the direct superclass, whichever of them it names.
            Dispatch::Special if method.name != "<init>" => match &from.superclass {
                Some(superclass) if superclass.lineage().skip(1).any(|class| class.id == named.id) => {
                    self.find_method(superclass, &method.name, &method.descriptor)
                }
                _ => Ok(method.clone()),
            },
            _ => Ok(method.clone()),
        }
    }

    /// Selection for a receiver of this class (5.4.6).
    #[inline]
    pub fn select(&mut self, receiver: ClassId, resolved: &Rc<Method>) -> Result<Rc<Method>, Refusal> {
        if let Some(method) = self.selected.get(&(receiver, resolved.id)) {
            return Ok(method.clone());
        }
        let method = self.select_anew(receiver, resolved)?;
        self.selected.insert((receiver, resolved.id), method.clone());
        Ok(method)
    }

    fn select_anew(&mut self, receiver: ClassId, resolved: &Rc<Method>) -> Result<Rc<Method>, Refusal> {
        let class = self.class(receiver)?;
        require_prepared(&class)?;
        if !self.is_subtype(receiver, resolved.class.id)? {
            refuse!("it calls {resolved} on a {}", class.java_name());
        }
        if resolved.has(access::PRIVATE) {
            return Ok(resolved.clone());
        }
        let below = class.lineage().take_while(|class| class.id != resolved.class.id);
        let namesakes = below.filter_map(|class| self.declared_method(class, &resolved.name, &resolved.descriptor));
        let namesakes: Vec<_> = namesakes.filter(|method| !method.has(access::PRIVATE | access::STATIC)).collect();
        // A method of another package overrides a package-private one only through a wider one in between (5.4.5).
        let mut overriders = vec![resolved.clone()];
        for method in namesakes.into_iter().rev() {
            let is_visible = |above: &Rc<Method>| {
                above.has(access::PUBLIC | access::PROTECTED) || above.class.shares_package(&method.class)
            };
            if overriders.iter().any(is_visible) {
                overriders.push(method);
            }
        }
        if overriders.len() == 1 && resolved.class.is_interface() {
            overriders = self.most_specific(&class, &resolved.name, &resolved.descriptor)?;
            overriders.retain(|method| !method.has(access::ABSTRACT));
            overriders.truncate(usize::from(overriders.len() == 1));
        }
        let is_callable = |method: &Rc<Method>| {
            !method.has(access::ABSTRACT) && (method.has(access::PUBLIC) || !resolved.class.is_interface())
        };
        overriders
            .pop()
            .filter(is_callable)
            .ok_or_else(|| refusal!("{} does not implement {resolved}", class.java_name()))
    }
}
