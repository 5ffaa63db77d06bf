//! Moves a method's instructions apart to make room for insertions, and mends the jumps.

use super::bytes::Reader;
use crate::{Code, Instruction, Malformed};

const TABLESWITCH: u8 = 0xaa;
const LONGEST_METHOD: usize = 65_535;

pub(super) struct Layout<'a> {
    code: &'a Code,
    original: &'a [u8],
    /// Where the insertion before each instruction begins, and then the end of the code.
    starts: Vec<u16>,
    /// Where each instruction itself begins.
    pub offsets: Vec<u16>,
    pub bytes: Vec<u8>,
}

/// An operand that is to hold the distance between two instructions.
struct Jump {
    position: usize,
    width: usize,
    from: usize,
    original_distance: i32,
}

impl<'a> Layout<'a> {
    /// A jump to an instruction goes to the insertion before it. No jump goes to the `prologue`.
    pub fn new(
        code: &'a Code,
        original: &'a [u8],
        prologue: Vec<u8>,
        insertions: &[Vec<u8>],
    ) -> Result<Layout<'a>, Malformed> {
        let mut layout = Layout { code, original, starts: Vec::new(), offsets: Vec::new(), bytes: prologue };
        let mut jumps = Vec::new();
        for (index, insertion) in insertions.iter().enumerate() {
            layout.starts.push(layout.bytes.len() as u16);
            layout.bytes.extend(insertion);
            layout.offsets.push(layout.bytes.len() as u16);
            layout.copy(index, &mut jumps)?;
        }
        if layout.bytes.len() > LONGEST_METHOD {
            return Err(Malformed("it would grow beyond 65,535 bytes".into()));
        }
        layout.starts.push(layout.bytes.len() as u16);
        for Jump { position, width, from, original_distance } in jumps {
            let target = layout.start(i32::from(code.offsets[from]).wrapping_add(original_distance) as u16)?;
            let distance = i32::from(target) - i32::from(layout.offsets[from]);
            if width == 2 && i16::try_from(distance).is_err() {
                return Err(Malformed("a jump would grow too long".into()));
            }
            layout.bytes[position..position + width].copy_from_slice(&distance.to_be_bytes()[4 - width..]);
        }
        Ok(layout)
    }

    /// Where a jump to this original offset now goes, or a range that began or ended there now does.
    pub fn start(&self, offset: u16) -> Result<u16, Malformed> {
        let is_end = usize::from(offset) == self.original.len();
        Ok(self.starts[if is_end { self.offsets.len() } else { self.index(offset)? }])
    }

    /// Like [`Layout::start`], but a line or a variable that began with the method still does.
    pub fn debug_start(&self, offset: u16) -> u16 {
        let index = self.code.offsets.partition_point(|&start| start < offset);
        if offset == 0 { 0 } else { self.starts[index] }
    }

    /// Where the instruction at this original offset now is.
    pub fn instruction(&self, offset: u16) -> Result<u16, Malformed> {
        Ok(self.offsets[self.index(offset)?])
    }

    fn index(&self, offset: u16) -> Result<usize, Malformed> {
        let index = self.code.index_at(offset).map(|index| index as usize);
        index.ok_or_else(|| Malformed(format!("no instruction starts at {offset}")))
    }

    fn copy(&mut self, index: usize, jumps: &mut Vec<Jump>) -> Result<(), Malformed> {
        let start = usize::from(self.code.offsets[index]);
        let end = self.code.offsets.get(index + 1).map_or(self.original.len(), |&end| end.into());
        let (opcode, mut operands) = (self.original[start], Reader(&self.original[start + 1..end]));
        self.bytes.push(opcode);
        let instruction = self.code.instructions[index];
        let is_switch = matches!(instruction, Instruction::Switch(_));
        if is_switch {
            operands.take(3 - start % 4)?;
            self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        }
        let position = self.bytes.len();
        self.bytes.extend(operands.0);
        if is_switch {
            // Both kinds have the default first. Then come two bounds and the targets, or a count and pairs.
            for word in 0..operands.0.len() / 4 {
                let original_distance = operands.u32()? as i32;
                if word == 0 || (word >= 3 && (opcode == TABLESWITCH || word % 2 == 1)) {
                    jumps.push(Jump { position: position + 4 * word, width: 4, from: index, original_distance });
                }
            }
        } else if let Some(target) = instruction.target() {
            let original_distance = i32::from(self.code.offsets[target as usize]) - start as i32;
            jumps.push(Jump { position, width: operands.0.len(), from: index, original_distance });
        }
        Ok(())
    }
}
