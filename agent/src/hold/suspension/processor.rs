//! What differs between the processors on which HotSpot's frames are read.

#[cfg(target_arch = "aarch64")]
pub use aarch64::*;
#[cfg(not(target_arch = "aarch64"))]
pub use x86_64::*;

#[cfg(not(target_arch = "aarch64"))]
mod x86_64 {
    use crate::jdk::structs::{Address, Vm};
    use crate::jvm::Result;

    /// HotSpot's numbers for `rax` and `rbp`, and its name for the register of a floating-point result.
    pub const RESULT_REGISTER: u64 = 0;
    pub const FRAME_REGISTER: u64 = 10;
    pub const FLOAT_RESULT_REGISTER: &str = "xmm0";
    /// Where an interpreted frame keeps the address of its locals, in words from its frame pointer.
    pub const LOCALS: i64 = -7;

    /// Whether the instruction that ends at this address is a direct call.
    pub fn follows_call(vm: &Vm, pc: Address) -> Result<bool> {
        const CALL_OPCODE: u8 = 0xe8;
        const CALL_LENGTH: u64 = 5;
        Ok(vm.number(pc.wrapping_sub(CALL_LENGTH), 1)? as u8 == CALL_OPCODE)
    }
}

#[cfg(target_arch = "aarch64")]
mod aarch64 {
    use crate::jdk::structs::{Address, Vm};
    use crate::jvm::Result;

    /// Those of `r0` and `r29`. Each register takes two numbers.
    pub const RESULT_REGISTER: u64 = 0;
    pub const FRAME_REGISTER: u64 = 58;
    pub const FLOAT_RESULT_REGISTER: &str = "v0";
    /// A frame has one more word above this than on x86-64.
    pub const LOCALS: i64 = -8;

    pub fn follows_call(vm: &Vm, pc: Address) -> Result<bool> {
        const BRANCH_WITH_LINK: u32 = 0b100101;
        const INSTRUCTION_LENGTH: u64 = 4;
        Ok(vm.number(pc.wrapping_sub(INSTRUCTION_LENGTH), INSTRUCTION_LENGTH)? as u32 >> 26 == BRANCH_WITH_LINK)
    }
}
