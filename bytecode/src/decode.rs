//! From a method's bytes to its instructions.

use classfile_parser::code_attribute::{self, instruction_parser};

use crate::arithmetic::{Binary, Comparison, Unary, from_double, from_float};
use crate::{Dispatch, Instruction, Kind, Malformed, Switch, Type};

/// A method's instructions. Every jump lands on one, and none runs off the end.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    /// The byte offset of each instruction.
    pub offsets: Vec<u16>,
    pub switches: Vec<Switch>,
}

impl Code {
    pub fn decode(bytes: &[u8]) -> Result<Code, Malformed> {
        if bytes.len() > usize::from(u16::MAX) {
            return Err(Malformed("a method is longer than 65,535 bytes".into()));
        }
        let (mut code, mut rest) = (Code::default(), bytes);
        while !rest.is_empty() {
            let start = bytes.len() - rest.len();
            let malformed = |what| Malformed(format!("{what} at offset {start}"));
            let (tail, parsed) =
                instruction_parser(rest, start).map_err(|_| malformed("an unknown or truncated instruction"))?;
            code.offsets.push(start as u16);
            code.instructions.push(merge_forms(parsed, start as u32, &mut code.switches).map_err(malformed)?);
            rest = tail;
        }
        if code.instructions.last().is_none_or(|last| last.falls_through()) {
            return Err(Malformed("execution runs off the end of a method".into()));
        }
        let of_switches = code
            .switches
            .iter_mut()
            .flat_map(|switch| switch.cases.iter_mut().map(|(_, to)| to).chain([&mut switch.default]));
        for target in code.instructions.iter_mut().filter_map(Instruction::target_mut).chain(of_switches) {
            let index = code.offsets.binary_search_by_key(target, |&offset| offset.into());
            *target = index.map_err(|_| Malformed(format!("no instruction starts at {target}")))? as u32;
        }
        Ok(code)
    }

    pub fn index_at(&self, offset: u16) -> Option<u32> {
        self.offsets.binary_search(&offset).ok().map(|index| index as u32)
    }

    pub fn instruction_at(&self, offset: u16) -> Option<Instruction> {
        self.index_at(offset).map(|index| self.instructions[index as usize])
    }
}

const NEW_ELEMENTS: [Type; 8] =
    [Type::Boolean, Type::Char, Type::Float, Type::Double, Type::Byte, Type::Short, Type::Int, Type::Long];

/// The instruction that starts at this offset. Its targets are still byte offsets.
fn merge_forms(
    parsed: code_attribute::Instruction,
    start: u32,
    switches: &mut Vec<Switch>,
) -> Result<Instruction, &'static str> {
    use Instruction as I;
    use Kind::{Double, Float, Int, Long, Reference};
    use code_attribute::Instruction as P;

    let far = |jump: i32| start.wrapping_add_signed(jump);
    let near = |jump: i16| far(jump.into());
    let mut switch = |cases: Vec<(i32, i32)>, default| {
        if !cases.is_sorted_by(|before, after| before.0 < after.0) {
            return Err("a switch whose keys are out of order");
        }
        let cases = cases.into_iter().map(|(key, jump)| (key, far(jump))).collect();
        switches.push(Switch { cases, default: far(default) });
        Ok(I::Switch(switches.len() - 1))
    };
    Ok(match parsed {
        P::Nop => I::Nop,
        P::Aconstnull => I::Null,
        P::Iconstm1 => I::Number(Int, -1),
        P::Iconst0 => I::Number(Int, 0),
        P::Iconst1 => I::Number(Int, 1),
        P::Iconst2 => I::Number(Int, 2),
        P::Iconst3 => I::Number(Int, 3),
        P::Iconst4 => I::Number(Int, 4),
        P::Iconst5 => I::Number(Int, 5),
        P::Lconst0 => I::Number(Long, 0),
        P::Lconst1 => I::Number(Long, 1),
        P::Fconst0 => I::Number(Float, from_float(0.0)),
        P::Fconst1 => I::Number(Float, from_float(1.0)),
        P::Fconst2 => I::Number(Float, from_float(2.0)),
        P::Dconst0 => I::Number(Double, from_double(0.0)),
        P::Dconst1 => I::Number(Double, from_double(1.0)),
        P::Bipush(value) => I::Number(Int, value.into()),
        P::Sipush(value) => I::Number(Int, value.into()),
        P::Ldc(index) => I::Constant(index.into(), false),
        P::LdcW(index) => I::Constant(index, false),
        P::Ldc2W(index) => I::Constant(index, true),

        P::Iload(local) => I::Load(Int, local.into()),
        P::IloadWide(local) => I::Load(Int, local),
        P::Iload0 => I::Load(Int, 0),
        P::Iload1 => I::Load(Int, 1),
        P::Iload2 => I::Load(Int, 2),
        P::Iload3 => I::Load(Int, 3),
        P::Lload(local) => I::Load(Long, local.into()),
        P::LloadWide(local) => I::Load(Long, local),
        P::Lload0 => I::Load(Long, 0),
        P::Lload1 => I::Load(Long, 1),
        P::Lload2 => I::Load(Long, 2),
        P::Lload3 => I::Load(Long, 3),
        P::Fload(local) => I::Load(Float, local.into()),
        P::FloadWide(local) => I::Load(Float, local),
        P::Fload0 => I::Load(Float, 0),
        P::Fload1 => I::Load(Float, 1),
        P::Fload2 => I::Load(Float, 2),
        P::Fload3 => I::Load(Float, 3),
        P::Dload(local) => I::Load(Double, local.into()),
        P::DloadWide(local) => I::Load(Double, local),
        P::Dload0 => I::Load(Double, 0),
        P::Dload1 => I::Load(Double, 1),
        P::Dload2 => I::Load(Double, 2),
        P::Dload3 => I::Load(Double, 3),
        P::Aload(local) => I::Load(Reference, local.into()),
        P::AloadWide(local) => I::Load(Reference, local),
        P::Aload0 => I::Load(Reference, 0),
        P::Aload1 => I::Load(Reference, 1),
        P::Aload2 => I::Load(Reference, 2),
        P::Aload3 => I::Load(Reference, 3),
        P::Iaload => I::ArrayLoad(Type::Int),
        P::Laload => I::ArrayLoad(Type::Long),
        P::Faload => I::ArrayLoad(Type::Float),
        P::Daload => I::ArrayLoad(Type::Double),
        P::Aaload => I::ArrayLoad(Type::Reference),
        P::Baload => I::ArrayLoad(Type::Byte),
        P::Caload => I::ArrayLoad(Type::Char),
        P::Saload => I::ArrayLoad(Type::Short),

        P::Istore(local) => I::Store(Int, local.into()),
        P::IstoreWide(local) => I::Store(Int, local),
        P::Istore0 => I::Store(Int, 0),
        P::Istore1 => I::Store(Int, 1),
        P::Istore2 => I::Store(Int, 2),
        P::Istore3 => I::Store(Int, 3),
        P::Lstore(local) => I::Store(Long, local.into()),
        P::LstoreWide(local) => I::Store(Long, local),
        P::Lstore0 => I::Store(Long, 0),
        P::Lstore1 => I::Store(Long, 1),
        P::Lstore2 => I::Store(Long, 2),
        P::Lstore3 => I::Store(Long, 3),
        P::Fstore(local) => I::Store(Float, local.into()),
        P::FstoreWide(local) => I::Store(Float, local),
        P::Fstore0 => I::Store(Float, 0),
        P::Fstore1 => I::Store(Float, 1),
        P::Fstore2 => I::Store(Float, 2),
        P::Fstore3 => I::Store(Float, 3),
        P::Dstore(local) => I::Store(Double, local.into()),
        P::DstoreWide(local) => I::Store(Double, local),
        P::Dstore0 => I::Store(Double, 0),
        P::Dstore1 => I::Store(Double, 1),
        P::Dstore2 => I::Store(Double, 2),
        P::Dstore3 => I::Store(Double, 3),
        P::Astore(local) => I::Store(Reference, local.into()),
        P::AstoreWide(local) => I::Store(Reference, local),
        P::Astore0 => I::Store(Reference, 0),
        P::Astore1 => I::Store(Reference, 1),
        P::Astore2 => I::Store(Reference, 2),
        P::Astore3 => I::Store(Reference, 3),
        P::Iastore => I::ArrayStore(Type::Int),
        P::Lastore => I::ArrayStore(Type::Long),
        P::Fastore => I::ArrayStore(Type::Float),
        P::Dastore => I::ArrayStore(Type::Double),
        P::Aastore => I::ArrayStore(Type::Reference),
        P::Bastore => I::ArrayStore(Type::Byte),
        P::Castore => I::ArrayStore(Type::Char),
        P::Sastore => I::ArrayStore(Type::Short),

        P::Pop => I::Pop(1),
        P::Pop2 => I::Pop(2),
        P::Dup => I::Duplicate { count: 1, under: 0 },
        P::Dupx1 => I::Duplicate { count: 1, under: 1 },
        P::Dupx2 => I::Duplicate { count: 1, under: 2 },
        P::Dup2 => I::Duplicate { count: 2, under: 0 },
        P::Dup2x1 => I::Duplicate { count: 2, under: 1 },
        P::Dup2x2 => I::Duplicate { count: 2, under: 2 },
        P::Swap => I::Swap,

        P::Iadd => I::Binary(Int, Binary::Add),
        P::Ladd => I::Binary(Long, Binary::Add),
        P::Fadd => I::Binary(Float, Binary::Add),
        P::Dadd => I::Binary(Double, Binary::Add),
        P::Isub => I::Binary(Int, Binary::Subtract),
        P::Lsub => I::Binary(Long, Binary::Subtract),
        P::Fsub => I::Binary(Float, Binary::Subtract),
        P::Dsub => I::Binary(Double, Binary::Subtract),
        P::Imul => I::Binary(Int, Binary::Multiply),
        P::Lmul => I::Binary(Long, Binary::Multiply),
        P::Fmul => I::Binary(Float, Binary::Multiply),
        P::Dmul => I::Binary(Double, Binary::Multiply),
        P::Idiv => I::Binary(Int, Binary::Divide),
        P::Ldiv => I::Binary(Long, Binary::Divide),
        P::Fdiv => I::Binary(Float, Binary::Divide),
        P::Ddiv => I::Binary(Double, Binary::Divide),
        P::Irem => I::Binary(Int, Binary::Remainder),
        P::Lrem => I::Binary(Long, Binary::Remainder),
        P::Frem => I::Binary(Float, Binary::Remainder),
        P::Drem => I::Binary(Double, Binary::Remainder),
        P::Ineg => I::Unary(Unary::Negate(Int)),
        P::Lneg => I::Unary(Unary::Negate(Long)),
        P::Fneg => I::Unary(Unary::Negate(Float)),
        P::Dneg => I::Unary(Unary::Negate(Double)),
        P::Ishl => I::Binary(Int, Binary::ShiftLeft),
        P::Lshl => I::Binary(Long, Binary::ShiftLeft),
        P::Ishr => I::Binary(Int, Binary::ShiftRight),
        P::Lshr => I::Binary(Long, Binary::ShiftRight),
        P::Iushr => I::Binary(Int, Binary::ShiftRightUnsigned),
        P::Lushr => I::Binary(Long, Binary::ShiftRightUnsigned),
        P::Iand => I::Binary(Int, Binary::And),
        P::Land => I::Binary(Long, Binary::And),
        P::Ior => I::Binary(Int, Binary::Or),
        P::Lor => I::Binary(Long, Binary::Or),
        P::Ixor => I::Binary(Int, Binary::Xor),
        P::Lxor => I::Binary(Long, Binary::Xor),
        P::Iinc { index, value } => I::Increment(index.into(), value.into()),
        P::IincWide { index, value } => I::Increment(index, value),
        P::I2l => I::Unary(Unary::Convert(Int, Long)),
        P::I2f => I::Unary(Unary::Convert(Int, Float)),
        P::I2d => I::Unary(Unary::Convert(Int, Double)),
        P::L2i => I::Unary(Unary::Convert(Long, Int)),
        P::L2f => I::Unary(Unary::Convert(Long, Float)),
        P::L2d => I::Unary(Unary::Convert(Long, Double)),
        P::F2i => I::Unary(Unary::Convert(Float, Int)),
        P::F2l => I::Unary(Unary::Convert(Float, Long)),
        P::F2d => I::Unary(Unary::Convert(Float, Double)),
        P::D2i => I::Unary(Unary::Convert(Double, Int)),
        P::D2l => I::Unary(Unary::Convert(Double, Long)),
        P::D2f => I::Unary(Unary::Convert(Double, Float)),
        P::I2b => I::Unary(Unary::ToByte),
        P::I2c => I::Unary(Unary::ToChar),
        P::I2s => I::Unary(Unary::ToShort),
        P::Lcmp => I::Binary(Long, Binary::CompareLow),
        P::Fcmpl => I::Binary(Float, Binary::CompareLow),
        P::Fcmpg => I::Binary(Float, Binary::CompareHigh),
        P::Dcmpl => I::Binary(Double, Binary::CompareLow),
        P::Dcmpg => I::Binary(Double, Binary::CompareHigh),

        P::Ifeq(jump) => I::IfZero(Comparison::Equal, near(jump)),
        P::Ifne(jump) => I::IfZero(Comparison::NotEqual, near(jump)),
        P::Iflt(jump) => I::IfZero(Comparison::Less, near(jump)),
        P::Ifge(jump) => I::IfZero(Comparison::GreaterOrEqual, near(jump)),
        P::Ifgt(jump) => I::IfZero(Comparison::Greater, near(jump)),
        P::Ifle(jump) => I::IfZero(Comparison::LessOrEqual, near(jump)),
        P::IfIcmpeq(jump) => I::IfInts(Comparison::Equal, near(jump)),
        P::IfIcmpne(jump) => I::IfInts(Comparison::NotEqual, near(jump)),
        P::IfIcmplt(jump) => I::IfInts(Comparison::Less, near(jump)),
        P::IfIcmpge(jump) => I::IfInts(Comparison::GreaterOrEqual, near(jump)),
        P::IfIcmpgt(jump) => I::IfInts(Comparison::Greater, near(jump)),
        P::IfIcmple(jump) => I::IfInts(Comparison::LessOrEqual, near(jump)),
        P::IfAcmpeq(jump) => I::IfSame(true, near(jump)),
        P::IfAcmpne(jump) => I::IfSame(false, near(jump)),
        P::Ifnull(jump) => I::IfNull(true, near(jump)),
        P::Ifnonnull(jump) => I::IfNull(false, near(jump)),
        P::Goto(jump) => I::Goto(near(jump)),
        P::Jsr(jump) => I::Subroutine(near(jump)),
        P::GotoW(jump) => I::Goto(far(jump)),
        P::JsrW(jump) => I::Subroutine(far(jump)),
        P::Ret(local) => I::SubroutineReturn(local.into()),
        P::RetWide(local) => I::SubroutineReturn(local),
        P::Tableswitch { default, low, high, offsets } => {
            // The parser's own count of the cases wraps around.
            if i64::from(high) - i64::from(low) + 1 != offsets.len() as i64 {
                return Err("a switch whose keys are out of order");
            }
            switch((low..=high).zip(offsets).collect(), default)?
        }
        P::Lookupswitch { default, pairs } => switch(pairs, default)?,
        P::Ireturn => I::Return(Some(Int)),
        P::Lreturn => I::Return(Some(Long)),
        P::Freturn => I::Return(Some(Float)),
        P::Dreturn => I::Return(Some(Double)),
        P::Areturn => I::Return(Some(Reference)),
        P::Return => I::Return(None),
        P::Athrow => I::Throw,

        P::Getstatic(index) => I::GetStatic(index),
        P::Putstatic(index) => I::PutStatic(index),
        P::Getfield(index) => I::GetField(index),
        P::Putfield(index) => I::PutField(index),
        P::New(index) => I::New(index),
        P::Checkcast(index) => I::CheckCast(index),
        P::Instanceof(index) => I::InstanceOf(index),
        P::Invokevirtual(index) => I::Invoke(Dispatch::Virtual, index),
        P::Invokespecial(index) => I::Invoke(Dispatch::Special, index),
        P::Invokestatic(index) => I::Invoke(Dispatch::Static, index),
        P::Invokedynamic(index) => I::Invoke(Dispatch::Dynamic, index),
        P::Invokeinterface { index, .. } => I::Invoke(Dispatch::Interface, index),
        P::Newarray(code) => {
            I::NewArray(*NEW_ELEMENTS.get(usize::from(code).wrapping_sub(4)).ok_or("an unknown array type")?)
        }
        P::Anewarray(index) => I::NewReferenceArray(index),
        P::Multianewarray { index, dimensions } => I::NewMultiArray(index, dimensions),
        P::Arraylength => I::ArrayLength,
        P::Monitorenter => I::MonitorEnter,
        P::Monitorexit => I::MonitorExit,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turns_offsets_into_indices() {
        // wide iinc 300 by -2; iload_0; tableswitch 5 -> offset 0, default -> the return.
        let mut bytes = vec![196, 132, 1, 44, 255, 254, 26, 170];
        bytes.extend([17, 5, 5, -7].into_iter().flat_map(i32::to_be_bytes));
        bytes.push(177);
        let code = Code::decode(&bytes).unwrap();
        assert_eq!(code.instructions[0], Instruction::Increment(300, -2));
        assert_eq!(code.switches, [Switch { cases: vec![(5, 0)], default: 3 }]);
    }

    #[test]
    fn names_each_conversion() {
        let decoded = |opcode| Code::decode(&[opcode, 177]).unwrap().instructions[0];
        assert_eq!(decoded(133), Instruction::Unary(Unary::Convert(Kind::Int, Kind::Long)));
        assert_eq!(decoded(137), Instruction::Unary(Unary::Convert(Kind::Long, Kind::Float)));
        assert_eq!(decoded(141), Instruction::Unary(Unary::Convert(Kind::Float, Kind::Double)));
        assert_eq!(decoded(144), Instruction::Unary(Unary::Convert(Kind::Double, Kind::Float)));
    }

    #[test]
    fn refuses_broken_code() {
        for bytes in [&[][..], &[0], &[167, 0], &[167, 0, 1], &[202], &[188, 3, 177], &[170, 0, 0, 0, 0]] {
            assert!(Code::decode(bytes).is_err(), "{bytes:?}");
        }
    }
}
