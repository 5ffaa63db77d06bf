//! The callbacks that Jazzer puts into the code under test, which feed libFuzzer's tables outside the heap.
//!
//! They are known only by name, and that native code leaves Java alone is more than `infinite` may assume. So each
//! call is a dependency that stays frozen, which makes the verdict `stuck` at most. What they write can be read back
//! only as [`Input::NativeMemory`], on whose value no `stuck` rests.

use super::{Call, DONE, Input, Modelled};
use crate::machine::{Access, Assumption, Value};

pub const COVERAGE: &[&str] = &["com/code_intelligence/jazzer/runtime/CoverageMap"];
pub const DATA_FLOW: &[&str] = &["com/code_intelligence/jazzer/runtime/TraceDataFlowNativeCallbacks"];
/// Natives that take only numbers, and have no result.
pub const TRACERS: &[&str] = &[
    "traceCmpInt(III)V",
    "traceConstCmpInt(III)V",
    "traceCmpLong(JJI)V",
    "traceSwitch(J[JI)V",
    "traceDivInt(II)V",
    "traceDivLong(JI)V",
    "traceGep(JI)V",
];

pub fn callback(machine: &mut Access, _: &Call) -> Modelled {
    machine.input(Input::Fuzzer, Value::Any);
    machine.assume(Assumption::Fuzzer);
    DONE
}
