//! Walks the machine stack of a suspended thread, from its newest Java frame.

use hangproof_trace::fact::Stance;

use super::code::{Blob, Code, Codelet};
use super::compiled::{CompiledFrame, Registers};
use super::processor::{FLOAT_RESULT_REGISTER, FRAME_REGISTER, LOCALS, RESULT_REGISTER, follows_call};
use super::raw::{RawFrame, RawSlot};
use crate::jdk::structs::{Address, Vm, WORD, unreadable};
use crate::jvm::{Failure, Result};

/// Where an interpreted frame keeps things, in words from its frame pointer.
const CALLER_SP: i64 = -1;
const LAST_SP: i64 = -2;
const METHOD: i64 = -3;
const BYTECODE_POINTER: i64 = LOCALS - 1;
const OPERAND_BASE: i64 = LOCALS - 2;
/// Newer releases keep a distance in words where older ones keep an address. No frame is this large.
const LARGEST_DISTANCE: u64 = 1 << 20;

/// What JVMTI says of the newest frame.
#[derive(Clone, Copy, PartialEq)]
pub enum Newest {
    Native,
    AtCall,
    Elsewhere,
}

pub struct Walk<'v> {
    vm: &'v Vm,
    java_version: u32,
    /// The stack pointer as the frame's own code set it.
    sp: Address,
    fp: Address,
    pc: Address,
    registers: Registers,
    /// Newest first.
    pub frames: Vec<RawFrame>,
    pub has_met_compiled_code: bool,
}

impl<'v> Walk<'v> {
    /// Reads the newest frame. `thread` is the address of a `JavaThread`.
    pub fn start(vm: &'v Vm, java_version: u32, thread: Address, newest: Newest) -> Result<(Walk<'v>, Stance)> {
        if vm.word(vm.at(thread, "ThreadShadow::_pending_exception")?)? != 0 {
            return Err(inside_the_jvm());
        }
        let anchor = vm.at(thread, "JavaThread::_anchor")?;
        let read = |field| vm.word(vm.at(anchor, field)?);
        let (sp, fp) = (read("JavaFrameAnchor::_last_Java_sp")?, read("JavaFrameAnchor::_last_Java_fp")?);
        let pc = match read("JavaFrameAnchor::_last_Java_pc")? {
            0 => vm.word(sp.wrapping_sub(WORD))?,
            pc => pc,
        };
        let mut walk = Walk {
            vm,
            java_version,
            sp,
            fp,
            pc,
            registers: Registers::default(),
            frames: Vec::new(),
            has_met_compiled_code: false,
        };
        let stance = if newest == Newest::Native { walk.pass_native()? } else { walk.pass_newest(newest)? };
        Ok((walk, stance))
    }

    /// Reads the next machine frame, which stands at a call.
    pub fn pass_caller(&mut self) -> Result<()> {
        match Code::at(self.vm, self.pc)? {
            Code::Interpreter(_) => self.pass_interpreted(self.address_in_frame(LAST_SP)?),
            Code::Compiled(blob) => match self.pass_compiled(blob)? {
                // It is in the slow path of an intrinsic, and its operands are those from before the call.
                true => Err(inside_the_jvm()),
                false => Ok(()),
            },
            _ => Err(unreadable()),
        }
    }

    fn pass_native(&mut self) -> Result<Stance> {
        match Code::at(self.vm, self.pc)? {
            Code::Interpreter(_) => self.leave_interpreted()?,
            Code::NativeWrapper(blob) => self.leave_compiled(blob)?,
            _ => return Err(inside_the_jvm()),
        }
        self.frames.push(RawFrame::default());
        Ok(Stance::InNative)
    }

    fn pass_newest(&mut self, newest: Newest) -> Result<Stance> {
        let handler = match Code::at(self.vm, self.pc)? {
            Code::Interpreter(Codelet::Safepoint) => return self.pass_interpreted(self.sp).map(|()| Stance::Before),
            Code::SafepointHandler(handler) => handler,
            _ => return Err(inside_the_jvm()),
        };
        let saved = self.compiled_frame(handler).saved_registers()?;
        let value = |register: u64| saved.get(&register).and_then(|&address| self.vm.number(address, WORD).ok());
        let returned =
            Stance::Returned { integer: value(RESULT_REGISTER), float: self.first_float_register().and_then(value) };
        self.leave_compiled(handler)?;
        self.registers = saved.into_iter().chain(std::mem::take(&mut self.registers)).collect();
        // Compiled code stops at a jump back, or once it has taken down its frame in order to return.
        match Code::at(self.vm, self.pc)? {
            Code::Interpreter(Codelet::AfterCall) => self.pass_caller().map(|()| returned),
            Code::Compiled(blob) => {
                let pc = blob.original_pc(self.vm, self.sp, self.pc)?;
                match (self.pass_compiled(blob)?, follows_call(self.vm, pc)?) {
                    // At a call, such a record is that of an intrinsic's slow path, which has had its effects.
                    (true, _) if newest != Newest::AtCall => Ok(Stance::Before),
                    (false, true) => Ok(returned),
                    _ => Err(inside_the_jvm()),
                }
            }
            _ => Err(inside_the_jvm()),
        }
    }

    fn first_float_register(&self) -> Option<u64> {
        let (vm, names) = (self.vm, self.vm.at(0, "VMRegImpl::regName[0]").ok()?);
        let name = |number: u64| vm.text(vm.word(names + WORD * number)?);
        (0..vm.get(0, "VMRegImpl::stack0").ok()?)
            .find(|&number| name(number).is_ok_and(|name| name == FLOAT_RESULT_REGISTER))
    }

    /// Says whether its newest Java frame has yet to execute its instruction.
    fn pass_compiled(&mut self, blob: Blob) -> Result<bool> {
        let (frames, is_before) = self.compiled_frame(blob).java_frames(&self.registers)?;
        self.frames.extend(frames);
        self.has_met_compiled_code = true;
        self.leave_compiled(blob)?;
        Ok(is_before)
    }

    fn compiled_frame(&self, blob: Blob) -> CompiledFrame<'v> {
        CompiledFrame { vm: self.vm, java_version: self.java_version, blob, sp: self.sp, pc: self.pc }
    }

    fn leave_compiled(&mut self, blob: Blob) -> Result<()> {
        self.sp = self.sp.wrapping_add(blob.frame_size(self.vm)?);
        self.follow_link(self.sp.wrapping_sub(2 * WORD))
    }

    /// `top` is the address of the newest operand.
    fn pass_interpreted(&mut self, top: Address) -> Result<()> {
        let vm = self.vm;
        let code = vm.get(vm.word(self.in_frame(METHOD))?, "Method::_constMethod")?;
        let max_locals = vm.get(code, "ConstMethod::_max_locals")? as u16;
        let base = self.address_in_frame(OPERAND_BASE)?;
        let height = Some(base.wrapping_sub(top) / WORD).filter(|&height| height < LARGEST_DISTANCE);
        let downwards = |first: Address, count: u64| -> Result<Vec<RawSlot>> {
            (0..count).map(|index| vm.number(first.wrapping_sub(WORD * index), WORD).map(RawSlot::Untyped)).collect()
        };
        self.frames.push(RawFrame {
            pc: vm.word(self.in_frame(BYTECODE_POINTER))?.wrapping_sub(code + vm.size("ConstMethod")?),
            locals: downwards(self.address_in_frame(LOCALS)?, max_locals.into())?,
            operands: downwards(base.wrapping_sub(WORD), height.ok_or_else(unreadable)?)?,
        });
        self.leave_interpreted()
    }

    fn leave_interpreted(&mut self) -> Result<()> {
        self.sp = self.vm.word(self.in_frame(CALLER_SP))?;
        self.follow_link(self.fp)
    }

    /// At `link` is the caller's frame pointer, the one register that calls preserve, and above it the return address.
    fn follow_link(&mut self, link: Address) -> Result<()> {
        (self.fp, self.pc) = (self.vm.word(link)?, self.vm.word(link.wrapping_add(WORD))?);
        self.registers = Registers::from_iter([(FRAME_REGISTER, link)]);
        Ok(())
    }

    fn in_frame(&self, words: i64) -> Address {
        self.fp.wrapping_add_signed(words * WORD as i64)
    }

    fn address_in_frame(&self, words: i64) -> Result<Address> {
        match self.vm.number(self.in_frame(words), WORD)? {
            0 => Err(unreadable()),
            distance if distance.unsigned_abs() < LARGEST_DISTANCE => Ok(self.in_frame(distance)),
            address => Ok(address as Address),
        }
    }
}

fn inside_the_jvm() -> Failure {
    "the thread was in the middle of an instruction".into()
}
