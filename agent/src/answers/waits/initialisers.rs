//! Which class a thread waits to see initialised. JVMTI calls such a thread runnable.
//!
//! HotSpot notes the class in its record of the thread, for thread dumps, but does not say in which word. So the
//! answer is the one class in that record which another thread is initialising.

use hangproof_trace::wait::{State, Waiter};
use rustc_hash::FxHashMap;

use super::Sleeper;
use crate::answers::Answerer;
use crate::jdk::structs::{Address, Vm, WORD};
use crate::jvm::{Global, Result};

impl Answerer<'_> {
    pub(super) fn find_initialisers(&mut self, vm: &Vm, threads: &mut [Waiter], asleep: &[Sleeper]) -> Result<()> {
        let env = self.env;
        let address = |sleeper: &Sleeper| self.jdk.address_of_thread(env, &sleeper.thread).ok();
        let is_in_hidden_wait = |sleeper: &&Sleeper| {
            sleeper.state.is_runnable()
                && address(sleeper).is_some_and(|it| self.monitor_record(vm, it, "waiting").is_ok_and(|it| it != 0))
        };
        let waiting: Vec<_> =
            asleep.iter().filter(is_in_hidden_wait).filter_map(|it| Some((it.id, address(it)?))).collect();
        if waiting.is_empty() {
            return Ok(());
        }
        let by_address = |waiter: &Waiter| {
            Some((
                self.jdk.address_of_thread(env, &*self.registry.live_object(waiter.thread).ok()?).ok()?,
                waiter.thread,
            ))
        };
        let thread_at: FxHashMap<Address, _> = threads.iter().filter_map(by_address).collect();
        let Ok(unfinished) = self.unfinished_classes(vm) else { return Ok(()) };
        for (id, address) in waiting {
            let Ok(record) = vm.size("JavaThread").and_then(|size| vm.bytes(address, size as usize)) else { continue };
            let (words, _) = record.as_chunks::<{ WORD as usize }>();
            let is_noted = |class: Address| words.contains(&class.to_ne_bytes());
            let mut awaited = unfinished.iter().filter(|&&(class, owner, _)| owner != address && is_noted(class));
            if let (Some((_, owner, class)), None) = (awaited.next(), awaited.next())
                && let Some(&owner) = thread_at.get(owner)
                && let Some(waiter) = threads.iter_mut().find(|it| it.thread == id && it.state == State::Running)
            {
                waiter.state = State::Initialising { class: self.registry.know_class(class)?.id, owner };
            }
        }
        Ok(())
    }

    /// The address of each class that is being initialised, and that of the thread which does it.
    fn unfinished_classes(&self, vm: &Vm) -> Result<Vec<(Address, Address, Global)>> {
        let (env, mut unfinished) = (self.env, Vec::new());
        let being_initialised = vm.constant("InstanceKlass::being_initialized")?;
        for class in env.loaded_classes()?.iter().map(|class| env.global(class)).collect::<Result<Vec<_>>>()? {
            if !env.is_initialized(&class)? && env.is_prepared(&class)? && env.signature(&class)?.starts_with('L') {
                let address = self.jdk.address_of_class(env, vm, &class)?;
                if vm.number(vm.at(address, "InstanceKlass::_init_state")?, 1)? as u64 == being_initialised {
                    unfinished.push((address, vm.word(vm.at(address, "InstanceKlass::_init_thread")?)?, class));
                }
            }
        }
        Ok(unfinished)
    }
}
