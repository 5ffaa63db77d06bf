//! The Java frames inside one compiled frame, from the records that HotSpot keeps in order to deoptimise it.

use rustc_hash::FxHashMap;

use super::code::Blob;
use super::raw::{RawFrame, RawSlot};
use super::stream::Stream;
use crate::jdk::structs::{Address, Vm, WORD, unreadable};
use crate::jvm::Result;

/// Registers and stack slots are numbered in units of this many bytes.
const UNIT: u64 = 4;
/// No method has more locals or operands.
const SLOT_LIMIT: u32 = 1 << 16;
const INLINING_LIMIT: usize = 256;
const TABLE_LIMIT: u64 = 16 << 20;

/// Where the registers of a frame were saved, by their number.
pub type Registers = FxHashMap<u64, Address>;

pub struct CompiledFrame<'a> {
    pub vm: &'a Vm,
    pub java_version: u32,
    pub blob: Blob,
    pub sp: Address,
    pub pc: Address,
}

impl CompiledFrame<'_> {
    /// The newest first, and whether that one has yet to execute its instruction.
    pub fn java_frames(&self, registers: &Registers) -> Result<(Vec<RawFrame>, bool)> {
        let vm = self.vm;
        let (table, scopes) = self.blob.debug_info(vm)?;
        let record = self.record_in(table)?;
        let is_before = vm.get(record, "PcDesc::_flags")? & vm.constant("PcDesc::PCDESC_reexecute")? != 0;
        let (mut scope, mut frames) = (vm.get(record, "PcDesc::_scope_decode_offset")?, Vec::new());
        while scope != 0 && frames.len() < INLINING_LIMIT {
            let mut header = self.stream(scopes + scope);
            let (caller, _method, offset_plus_one) = (header.unsigned()?, header.unsigned()?, header.unsigned()?);
            let (locals, operands) = (header.unsigned()?, header.unsigned()?);
            frames.push(RawFrame {
                pc: u64::from(offset_plus_one).wrapping_sub(1),
                locals: self.slots(scopes, locals, registers)?,
                operands: self.slots(scopes, operands, registers)?,
            });
            scope = caller.into();
        }
        if frames.is_empty() || scope != 0 { Err(unreadable()) } else { Ok((frames, is_before)) }
    }

    /// For the frame of a safepoint handler, which has one map.
    pub fn saved_registers(&self) -> Result<Registers> {
        let vm = self.vm;
        let maps = vm.get(self.blob.0, "CodeBlob::_oop_maps")?;
        let pair = maps + vm.size("ImmutableOopMapSet")?;
        let offset = self.pc - self.blob.code_start(vm)?;
        let count = vm.get(maps, "ImmutableOopMapSet::_count")?;
        let mut pairs = (0..count).map(|index| Ok(pair + index * vm.size("ImmutableOopMapPair")?));
        let found = pairs.find(|pair: &Result<_>| {
            pair.clone().and_then(|pair| vm.get(pair, "ImmutableOopMapPair::_pc_offset")).is_ok_and(|it| it == offset)
        });
        let data = pair + count * vm.size("ImmutableOopMapPair")?;
        let map = data + vm.get(found.ok_or_else(unreadable)??, "ImmutableOopMapPair::_oopmap_offset")?;

        let (mut stream, mut registers) = (self.stream(map + vm.size("ImmutableOopMap")?), Registers::default());
        let first_stack_slot = vm.get(0, "VMRegImpl::stack0")?;
        for _ in 0..vm.get(map, "ImmutableOopMap::_count")? {
            let value = u64::from(stream.unsigned()?);
            if value & vm.constant("OopMapValue::type_mask_in_place")?
                != vm.constant("OopMapValue::callee_saved_value")?
            {
                return Err(unreadable());
            }
            let slot = (value >> vm.constant("OopMapValue::register_shift")?).checked_sub(first_stack_slot);
            registers.insert(stream.unsigned()?.into(), self.sp + UNIT * slot.ok_or_else(unreadable)?);
        }
        Ok(registers)
    }

    fn record_in(&self, table: std::ops::Range<Address>) -> Result<Address> {
        let vm = self.vm;
        let offset = self.blob.original_pc(vm, self.sp, self.pc)?.wrapping_sub(self.blob.code_start(vm)?);
        let (size, column) = (vm.size("PcDesc")?, vm.at(0, "PcDesc::_pc_offset")? as usize);
        let bytes = vm.some_bytes(table.start, table.end.saturating_sub(table.start).min(TABLE_LIMIT) as usize)?;
        let is_wanted = |record: &[u8]| record[column..].starts_with(&(offset as u32).to_le_bytes());
        let index = bytes.chunks_exact(size as usize).position(is_wanted).ok_or_else(unreadable)?;
        Ok(table.start + size * index as u64)
    }

    fn slots(&self, scopes: Address, list: u32, registers: &Registers) -> Result<Vec<RawSlot>> {
        if list == 0 {
            return Ok(Vec::new());
        }
        let mut stream = self.stream(scopes + u64::from(list));
        let count = Some(stream.unsigned()?).filter(|&count| count <= SLOT_LIMIT).ok_or_else(unreadable)?;
        (0..count).map(|_| self.slot(&mut stream, registers)).collect()
    }

    /// The codes are those of HotSpot's `ScopeValue`.
    fn slot(&self, stream: &mut Stream, registers: &Registers) -> Result<RawSlot> {
        Ok(match stream.unsigned()? {
            0 => self.located(stream.unsigned()?.into(), registers)?,
            1 => RawSlot::Primitive(stream.signed()?.into()),
            2 => RawSlot::Reference { is_null: stream.unsigned()? == 0 },
            3 => RawSlot::Primitive(stream.long()?),
            4 => RawSlot::Primitive(stream.double_bits()?),
            // An object that the compiler took apart.
            6 => stream.unsigned().map(|_| RawSlot::Reference { is_null: false })?,
            _ => return Err(unreadable()),
        })
    }

    fn located(&self, location: u64, registers: &Registers) -> Result<RawSlot> {
        let vm = self.vm;
        let part = |name: &str| -> Result<u64> {
            let mask = vm.constant(&format!("Location::{name}_MASK"))?;
            Ok((location & mask) >> vm.constant(&format!("Location::{name}_SHIFT"))?)
        };
        let (kind, number) = (part("TYPE")?, part("OFFSET")?);
        let is_on_stack = part("WHERE")? == vm.constant("Location::on_stack")?;
        let Some(address) = (if is_on_stack { Some(self.sp + UNIT * number) } else { registers.get(&number).copied() })
        else {
            return Ok(RawSlot::Unknown);
        };
        let is = |names: &[&str]| names.iter().any(|name| vm.constant(name).is_ok_and(|code| code == kind));
        Ok(if is(&["Location::normal", "Location::int_in_long"]) {
            RawSlot::Primitive(vm.number(address, UNIT)?)
        } else if is(&["Location::lng", "Location::dbl"]) {
            RawSlot::Primitive(vm.number(address, WORD)?)
        } else if is(&["Location::oop"]) {
            RawSlot::Reference { is_null: vm.number(address, WORD)? == 0 }
        } else if is(&["Location::narrowoop"]) {
            RawSlot::Reference { is_null: vm.number(address, UNIT)? == 0 }
        } else {
            RawSlot::Unknown
        })
    }

    fn stream(&self, start: Address) -> Stream<'_> {
        Stream::new(self.vm, self.java_version, start)
    }
}
