//! From a method's bytes to its instructions.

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
        let mut reader = Reader { bytes, start: 0, position: 0, switches: Vec::new() };
        let mut code = Code::default();
        while reader.position < bytes.len() {
            reader.start = reader.position;
            code.offsets.push(reader.start as u16);
            code.instructions.push(reader.instruction()?);
        }
        if code.instructions.last().is_none_or(|last| last.falls_through()) {
            return Err(Malformed("execution runs off the end of a method".into()));
        }
        code.switches = reader.switches;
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
}

const KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];
const ELEMENTS: [Type; 8] =
    [Type::Int, Type::Long, Type::Float, Type::Double, Type::Reference, Type::Byte, Type::Char, Type::Short];
const NEW_ELEMENTS: [Type; 8] =
    [Type::Boolean, Type::Char, Type::Float, Type::Double, Type::Byte, Type::Short, Type::Int, Type::Long];
const ARITHMETIC: [Binary; 5] = [Binary::Add, Binary::Subtract, Binary::Multiply, Binary::Divide, Binary::Remainder];
const BITWISE: [Binary; 6] =
    [Binary::ShiftLeft, Binary::ShiftRight, Binary::ShiftRightUnsigned, Binary::And, Binary::Or, Binary::Xor];
const COMPARISONS: [Comparison; 6] = [
    Comparison::Equal,
    Comparison::NotEqual,
    Comparison::Less,
    Comparison::GreaterOrEqual,
    Comparison::Greater,
    Comparison::LessOrEqual,
];

struct Reader<'a> {
    bytes: &'a [u8],
    start: usize,
    position: usize,
    switches: Vec<Switch>,
}

impl Reader<'_> {
    /// Targets are still byte offsets.
    fn instruction(&mut self) -> Result<Instruction, Malformed> {
        use Instruction as I;
        let opcode = usize::from(self.byte()?);
        Ok(match opcode {
            0 => I::Nop,
            1 => I::Null,
            2..=8 => I::Number(Kind::Int, opcode as i64 - 3),
            9..=10 => I::Number(Kind::Long, opcode as i64 - 9),
            11..=13 => I::Number(Kind::Float, from_float((opcode - 11) as f32)),
            14..=15 => I::Number(Kind::Double, from_double((opcode - 14) as f64)),
            16 => I::Number(Kind::Int, (self.byte()? as i8).into()),
            17 => I::Number(Kind::Int, (self.short()? as i16).into()),
            18 => I::Constant(self.byte()?.into(), false),
            19..=20 => I::Constant(self.short()?, opcode == 20),
            21..=25 => I::Load(KINDS[opcode - 21], self.byte()?.into()),
            26..=45 => I::Load(KINDS[(opcode - 26) / 4], (opcode as u16 - 26) % 4),
            46..=53 => I::ArrayLoad(ELEMENTS[opcode - 46]),
            54..=58 => I::Store(KINDS[opcode - 54], self.byte()?.into()),
            59..=78 => I::Store(KINDS[(opcode - 59) / 4], (opcode as u16 - 59) % 4),
            79..=86 => I::ArrayStore(ELEMENTS[opcode - 79]),
            87..=88 => I::Pop(opcode as u8 - 86),
            89..=94 => I::Duplicate { count: (opcode as u8 - 89) / 3 + 1, under: (opcode as u8 - 89) % 3 },
            95 => I::Swap,
            96..=115 => I::Binary(KINDS[opcode % 4], ARITHMETIC[(opcode - 96) / 4]),
            116..=119 => I::Unary(Unary::Negate(KINDS[opcode % 4])),
            120..=131 => I::Binary(KINDS[opcode % 2], BITWISE[(opcode - 120) / 2]),
            132 => I::Increment(self.byte()?.into(), (self.byte()? as i8).into()),
            133..=144 => {
                let (from, other) = ((opcode - 133) / 3, (opcode - 133) % 3);
                I::Unary(Unary::Convert(KINDS[from], KINDS[other + usize::from(other >= from)]))
            }
            145 => I::Unary(Unary::ToByte),
            146 => I::Unary(Unary::ToChar),
            147 => I::Unary(Unary::ToShort),
            148 => I::Binary(Kind::Long, Binary::CompareLow),
            149 | 151 => I::Binary(KINDS[(opcode - 145) / 2], Binary::CompareLow),
            150 | 152 => I::Binary(KINDS[(opcode - 146) / 2], Binary::CompareHigh),
            153..=158 => I::IfZero(COMPARISONS[opcode - 153], self.near()?),
            159..=164 => I::IfInts(COMPARISONS[opcode - 159], self.near()?),
            165..=166 => I::IfSame(opcode == 165, self.near()?),
            167 => I::Goto(self.near()?),
            168 => I::Subroutine(self.near()?),
            169 => I::SubroutineReturn(self.byte()?.into()),
            170..=171 => self.switch(opcode == 170)?,
            172..=177 => I::Return(KINDS.get(opcode - 172).copied()),
            178 => I::GetStatic(self.short()?),
            179 => I::PutStatic(self.short()?),
            180 => I::GetField(self.short()?),
            181 => I::PutField(self.short()?),
            182 => I::Invoke(Dispatch::Virtual, self.short()?),
            183 => I::Invoke(Dispatch::Special, self.short()?),
            184 => I::Invoke(Dispatch::Static, self.short()?),
            185 => I::Invoke(Dispatch::Interface, (self.int()? >> 16) as u16),
            186 => I::Invoke(Dispatch::Dynamic, (self.int()? >> 16) as u16),
            187 => I::New(self.short()?),
            188 => {
                let element = NEW_ELEMENTS.get(usize::from(self.byte()?).wrapping_sub(4));
                I::NewArray(*element.ok_or_else(|| self.malformed("an unknown array type"))?)
            }
            189 => I::NewReferenceArray(self.short()?),
            190 => I::ArrayLength,
            191 => I::Throw,
            192 => I::CheckCast(self.short()?),
            193 => I::InstanceOf(self.short()?),
            194 => I::MonitorEnter,
            195 => I::MonitorExit,
            196 => self.wide()?,
            197 => I::NewMultiArray(self.short()?, self.byte()?),
            198..=199 => I::IfNull(opcode == 198, self.near()?),
            200 => I::Goto(self.far()?),
            201 => I::Subroutine(self.far()?),
            _ => return Err(self.malformed("an unknown opcode")),
        })
    }

    fn wide(&mut self) -> Result<Instruction, Malformed> {
        let opcode = usize::from(self.byte()?);
        let local = self.short()?;
        Ok(match opcode {
            21..=25 => Instruction::Load(KINDS[opcode - 21], local),
            54..=58 => Instruction::Store(KINDS[opcode - 54], local),
            132 => Instruction::Increment(local, self.short()? as i16),
            169 => Instruction::SubroutineReturn(local),
            _ => return Err(self.malformed("an opcode that has no wide form")),
        })
    }

    fn switch(&mut self, is_table: bool) -> Result<Instruction, Malformed> {
        self.position = self.position.next_multiple_of(4);
        let default = self.far()?;
        let mut cases = Vec::new();
        if is_table {
            for key in self.int()?..=self.int()? {
                cases.push((key, self.far()?));
            }
        } else {
            for _ in 0..self.int()? {
                cases.push((self.int()?, self.far()?));
            }
        }
        if !cases.is_sorted_by(|before, after| before.0 < after.0) {
            return Err(self.malformed("a switch whose keys are out of order"));
        }
        self.switches.push(Switch { cases, default });
        Ok(Instruction::Switch(self.switches.len() - 1))
    }

    fn near(&mut self) -> Result<u32, Malformed> {
        Ok((self.start as u32).wrapping_add_signed((self.short()? as i16).into()))
    }

    fn far(&mut self) -> Result<u32, Malformed> {
        Ok((self.start as u32).wrapping_add_signed(self.int()?))
    }

    fn byte(&mut self) -> Result<u8, Malformed> {
        self.take().map(u8::from_be_bytes)
    }

    fn short(&mut self) -> Result<u16, Malformed> {
        self.take().map(u16::from_be_bytes)
    }

    fn int(&mut self) -> Result<i32, Malformed> {
        self.take().map(i32::from_be_bytes)
    }

    fn take<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        let chunk = self.bytes.get(self.position..).and_then(<[u8]>::first_chunk);
        self.position += N;
        chunk.copied().ok_or_else(|| self.malformed("a truncated instruction"))
    }

    fn malformed(&self, what: &str) -> Malformed {
        Malformed(format!("{what} at offset {}", self.start))
    }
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
