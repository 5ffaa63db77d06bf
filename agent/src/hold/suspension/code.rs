//! What machine code lies at an address: a part of the interpreter, a compiled method or a stub.

use std::ops::Range;
use std::sync::OnceLock;

use crate::jdk::structs::{Address, Vm, WORD, unreadable};
use crate::jvm::Result;

/// Marks a segment of a code heap that is not in use.
const FREE_SEGMENT: u8 = 0xff;

pub enum Code {
    Interpreter(Codelet),
    Compiled(Blob),
    /// Calls a native method.
    NativeWrapper(Blob),
    /// Saves the registers of a compiled method that stops for the JVM.
    SafepointHandler(Blob),
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Codelet {
    /// Stops between two instructions, with every operand on the stack.
    Safepoint,
    AfterCall,
    Other,
}

type Codelets = Vec<(Range<Address>, Codelet)>;

#[derive(Clone, Copy)]
pub struct Blob(pub Address);

impl Code {
    pub fn at(vm: &Vm, pc: Address) -> Result<Code> {
        static CODELETS: OnceLock<Result<Codelets>> = OnceLock::new();
        let codelets = CODELETS.get_or_init(|| codelets(vm)).as_ref().map_err(Clone::clone)?;
        if let Some(&(_, codelet)) = codelets.iter().find(|(range, _)| range.contains(&pc)) {
            return Ok(Code::Interpreter(codelet));
        }
        let Some(blob) = find_blob(vm, pc)? else { return Ok(Code::Other) };
        Ok(match &*vm.text(vm.get(blob.0, "CodeBlob::_name")?)? {
            "nmethod" => Code::Compiled(blob),
            "native nmethod" => Code::NativeWrapper(blob),
            "SafepointBlob" => Code::SafepointHandler(blob),
            _ => Code::Other,
        })
    }
}

fn codelets(vm: &Vm) -> Result<Codelets> {
    let queue = vm.get(0, "AbstractInterpreter::_code")?;
    let buffer = vm.get(queue, "StubQueue::_stub_buffer")?;
    let (mut start, end) =
        (buffer + vm.get(queue, "StubQueue::_queue_begin")?, buffer + vm.get(queue, "StubQueue::_queue_end")?);
    let mut codelets = Vec::new();
    while start < end {
        let size = vm.get(start, "InterpreterCodelet::_size")?.max(1);
        let codelet = match &*vm.text(vm.get(start, "InterpreterCodelet::_description")?)? {
            "safepoint entry points" => Codelet::Safepoint,
            "invoke return entry points" => Codelet::AfterCall,
            _ => Codelet::Other,
        };
        codelets.push((start..start + size, codelet));
        start += size;
    }
    Ok(codelets)
}

/// Each byte of a heap's map says how many segments to go back, and is 0 at the start of a block.
fn find_blob(vm: &Vm, pc: Address) -> Result<Option<Blob>> {
    let heaps = vm.get(0, "CodeCache::_heaps")?;
    let count = vm.get(heaps, vm.either("GenericGrowableArray::_len", "GrowableArrayBase::_len"))?;
    let list = vm.word(vm.at(heaps, "GrowableArray<int>::_data")?)?;
    for index in 0..count {
        let heap = vm.word(list + WORD * index)?;
        let memory = vm.at(heap, "CodeHeap::_memory")?;
        let low = vm.get(memory, "VirtualSpace::_low")?;
        if !(low..vm.get(memory, "VirtualSpace::_high")?).contains(&pc) {
            continue;
        }
        let map = vm.get(vm.at(heap, "CodeHeap::_segmap")?, "VirtualSpace::_low")?;
        let shift = vm.get(heap, "CodeHeap::_log2_segment_size")?;
        let mut segment = (pc - low) >> shift;
        loop {
            match vm.number(map + segment, 1)? as u8 {
                0 => return Ok(Some(Blob(low + (segment << shift) + vm.size("HeapBlock")?))),
                FREE_SEGMENT => return Ok(None),
                back => segment = segment.checked_sub(back.into()).ok_or_else(unreadable)?,
            }
        }
    }
    Ok(None)
}

impl Blob {
    /// In bytes, with the return address.
    pub fn frame_size(self, vm: &Vm) -> Result<u64> {
        Ok(WORD * vm.get(self.0, "CodeBlob::_frame_size")?)
    }

    pub fn code_start(self, vm: &Vm) -> Result<Address> {
        self.part(vm, "CodeBlob::_code_begin", "CodeBlob::_code_offset")
    }

    /// A frame that is to be deoptimised returns to a handler, and keeps its real return address in a slot.
    pub fn original_pc(self, vm: &Vm, sp: Address, pc: Address) -> Result<Address> {
        let handlers = [
            self.part(vm, "CompiledMethod::_deopt_handler_begin", "nmethod::_deopt_handler_offset")?,
            self.part(vm, "CompiledMethod::_deopt_mh_handler_begin", "nmethod::_deopt_mh_handler_offset")?,
        ];
        if handlers.contains(&pc) { vm.word(sp + vm.get(self.0, "nmethod::_orig_pc_offset")?) } else { Ok(pc) }
    }

    /// The table that leads from a machine address to its scopes, and the start of the scopes.
    pub fn debug_info(self, vm: &Vm) -> Result<(Range<Address>, Address)> {
        let table = vm.get(self.0, "nmethod::_scopes_pcs_offset")?;
        if vm.has("nmethod::_immutable_data") {
            let data = vm.get(self.0, "nmethod::_immutable_data")?;
            let scopes = data + vm.get(self.0, "nmethod::_scopes_data_offset")?;
            return Ok((data + table..scopes, scopes));
        }
        let end = self.0 + vm.get(self.0, "nmethod::_dependencies_offset")?;
        Ok((self.0 + table..end, vm.get(self.0, "CompiledMethod::_scopes_data_begin")?))
    }

    /// Older releases keep an address where newer ones keep an offset.
    fn part(self, vm: &Vm, address: &str, offset: &str) -> Result<Address> {
        if vm.has(address) { vm.get(self.0, address) } else { Ok(self.0.wrapping_add(vm.get(self.0, offset)?)) }
    }
}
