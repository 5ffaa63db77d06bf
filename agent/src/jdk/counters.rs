//! The counters that HotSpot keeps for `jstat`. With `-XX:-UsePerfData` there are none.

use std::sync::OnceLock;

use super::structs::{Address, Vm};
use crate::jvm::{Failure, Result};

/// The agent's threads and the compiler's are not counted.
pub fn has_any_thread_ended() -> Result<bool> {
    static PLACES: OnceLock<Result<(Address, Address)>> = OnceLock::new();
    let vm = Vm::open()?;
    let places = PLACES.get_or_init(|| Ok((find(&vm, "java.threads.live")?, find(&vm, "java.threads.started")?)));
    let (live, started) = places.clone()?;
    Ok(vm.word(live)? != vm.word(started)?)
}

/// Where the counter's value is.
fn find(vm: &Vm, name: &str) -> Result<Address> {
    let prologue = vm.get(0, "PerfMemory::_prologue")?;
    let mut entry = prologue + vm.get(prologue, "PerfDataPrologue::entry_offset")?;
    for _ in 0..vm.get(prologue, "PerfDataPrologue::num_entries")? {
        if vm.text(entry + vm.get(entry, "PerfDataEntry::name_offset")?)? == name {
            return Ok(entry + vm.get(entry, "PerfDataEntry::data_offset")?);
        }
        entry += vm.get(entry, "PerfDataEntry::entry_length")?;
    }
    Err(Failure(format!("this JVM has no counter {name}")))
}
