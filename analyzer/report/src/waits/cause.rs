//! The exception that kept a task from waking the thread.

use hangproof_bytecode::{Instruction, Type};
use hangproof_kernel::waits::Kind;
use hangproof_trace::event::Place;
use hangproof_trace::question::Question;
use hangproof_trace::wait::{Thrown, Waiter};
use hangproof_world::ask;

use super::WaitExplainer;
use crate::names::Frame;

pub struct Cause {
    pub text: String,
    /// The method that was never called.
    pub skipped: &'static str,
}

impl WaitExplainer<'_> {
    /// It is a guess: an exception that left a method, of the user's own, before the call that
    /// would have woken it.
    pub(super) fn cause(&mut self, root: &Waiter) -> Option<Cause> {
        let wait = &self.survey.waits[&root.thread];
        let has_lost_owner = wait.owners.iter().any(|&owner| self.survey.deadlock.has_ended(owner));
        let wakers: &[&'static str] = match wait.kind {
            Kind::Latch => &["countDown"],
            Kind::Future => &["complete"],
            Kind::Semaphore => &["release"],
            Kind::Notification => &["notifyAll", "notify"],
            Kind::Condition | Kind::Queue => &["signalAll", "signal", "put", "offer"],
            Kind::Phaser => &["arrive", "arriveAndAwaitAdvance", "arriveAndDeregister"],
            Kind::StampedLock => &["unlock", "unlockWrite", "unlockRead"],
            _ if has_lost_owner => &["unlock"],
            _ => return None,
        };
        if self.thrown.is_none() {
            self.thrown = Some(
                self.check
                    .may_walk
                    .then(|| ask!(self.world, Question::Thrown, Thrown).ok())
                    .flatten()
                    .unwrap_or_default(),
            );
        }
        let own = self.place(root.thread)?.method.class.family().to_owned();
        let mut found = Vec::new();
        for Thrown { exception, places } in self.thrown.clone()? {
            // The JDK throws and catches these by itself, as it links a lambda or looks for a class.
            let class = self.world.class_of(exception).ok()?;
            let is_routine = ["java/lang/IncompatibleClassChangeError", "java/lang/ReflectiveOperationException"];
            for place in places.into_iter().filter(|_| !is_routine.iter().any(|it| class.extends(it))) {
                if self.family(place).is_some_and(|it| it == own)
                    && let Some((skipped, line)) = self.later_call(place, wakers)
                {
                    let class = self.world.classes.method(place.method).ok()?.class.id;
                    let is_in_class =
                        |it: &Place| self.world.classes.method(it.method).is_ok_and(|it| it.class.id == class);
                    found.push((!root.stack.frames.iter().any(is_in_class), exception, place, skipped, line));
                }
            }
        }
        let (_, exception, place, skipped, line) = found.into_iter().min_by_key(|it| it.0)?;
        let exception = self.view(|viewer| viewer.value(Type::Reference, exception.into()));
        let at = line.map(|line| format!(" at line {line}")).unwrap_or_default();
        let text = format!("perhaps {exception}, thrown at {} before its {skipped}{at}", Frame::at(self.world, place)?);
        Some(Cause { text, skipped })
    }

    fn family(&mut self, place: Place) -> Option<String> {
        let method = self.world.classes.method(place.method).ok().filter(|it| !it.class.is_jdk())?;
        Some(method.class.family().to_owned())
    }

    /// None if a handler of the exception may have led to such a call.
    fn later_call(&mut self, place: Place, names: &[&'static str]) -> Option<(&'static str, Option<u32>)> {
        let (method, body, index) = self.world.classes.instruction_at(place).ok()?;
        let pool = self.world.classes.pool(&method.class).ok()?;
        let name_at = |instruction: &Instruction| {
            let &Instruction::Invoke(_, entry) = instruction else { return None };
            let called = pool.member(entry).ok().filter(|it| {
                it.class.starts_with("java/util/concurrent/") && !it.class.ends_with("Map")
                    || it.name.starts_with("notify")
            })?;
            names.iter().copied().find(|&name| name == called.name)
        };
        let later = (0u32..).zip(&body.code.instructions).skip(index as usize + 1);
        let calls: Vec<(u32, &'static str)> = later.filter_map(|(at, it)| Some((at, name_at(it)?))).collect();
        let handlers = self.world.classes.handlers(&method).ok()?;
        let is_after_handler = |&(at, _): &(u32, _)| handlers.iter().any(|it| it.covers(index) && it.target <= at);
        let &(at, name) = calls.first().filter(|_| !calls.iter().any(is_after_handler))?;
        Some((name, body.line(body.code.offsets[at as usize])))
    }
}
