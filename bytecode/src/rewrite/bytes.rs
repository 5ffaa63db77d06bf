//! Reading and writing the raw parts of a class file. What is not understood is copied, and so cannot be damaged.

use std::collections::HashMap;

use super::MAGIC;
use crate::Malformed;

const TEXT: u8 = 1;
const INTEGER: u8 = 3;
const CLASS: u8 = 7;
const FIELD: u8 = 9;
const METHOD: u8 = 10;
const NAME_AND_TYPE: u8 = 12;

/// What is left to read.
pub(super) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn take(&mut self, count: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..count).ok_or_else(|| Malformed("the class file is cut short".into()))
    }

    pub fn u8(&mut self) -> Result<u8, Malformed> {
        Ok(self.take(1)?[0])
    }

    pub fn u16(&mut self) -> Result<u16, Malformed> {
        Ok(u16::from_be_bytes([self.u8()?, self.u8()?]))
    }

    pub fn u32(&mut self) -> Result<u32, Malformed> {
        Ok(u32::from(self.u16()?) << 16 | u32::from(self.u16()?))
    }

    pub fn sized(&mut self) -> Result<&'a [u8], Malformed> {
        let length = self.u32()?;
        self.take(length as usize)
    }

    /// The name and content of each.
    pub fn attributes(&mut self) -> Result<Vec<(u16, &'a [u8])>, Malformed> {
        (0..self.u16()?).map(|_| Ok((self.u16()?, self.sized()?))).collect()
    }

    /// A counted table whose rows are `N` 16-bit words.
    pub fn rows<const N: usize>(&mut self) -> Result<Vec<[u16; N]>, Malformed> {
        let count = self.u16()?;
        let rows = self.take(2 * N * usize::from(count))?.chunks(2 * N);
        Ok(rows.map(|row| std::array::from_fn(|at| u16::from_be_bytes([row[2 * at], row[2 * at + 1]]))).collect())
    }
}

pub(super) trait Writer {
    fn words(&mut self, words: &[u16]);
    fn sized(&mut self, content: &[u8]);

    fn attribute(&mut self, name: u16, content: &[u8]) {
        self.words(&[name]);
        self.sized(content);
    }

    fn rows<const N: usize>(&mut self, rows: &[[u16; N]]) {
        self.words(&[rows.len() as u16]);
        self.words(rows.as_flattened());
    }
}

impl Writer for Vec<u8> {
    fn words(&mut self, words: &[u16]) {
        self.extend(words.iter().flat_map(|word| word.to_be_bytes()));
    }

    fn sized(&mut self, content: &[u8]) {
        self.extend((content.len() as u32).to_be_bytes());
        self.extend(content);
    }
}

/// A constant pool that grows at its end.
pub(super) struct Constants<'a> {
    original: &'a [u8],
    /// The tag and content of each original entry, by index.
    entries: Vec<Option<(u8, &'a [u8])>>,
    added: Vec<u8>,
    indices: HashMap<Vec<u8>, u16>,
    count: u16,
}

impl<'a> Constants<'a> {
    pub fn empty() -> Constants<'a> {
        Constants { original: &[], entries: Vec::new(), added: Vec::new(), indices: HashMap::new(), count: 1 }
    }

    pub fn read(reader: &mut Reader<'a>) -> Result<Constants<'a>, Malformed> {
        let count = reader.u16()?;
        let (start, mut entries) = (reader.0, vec![None]);
        while entries.len() < count.into() {
            let tag = reader.u8()?;
            let size = match tag {
                TEXT => reader.u16()?.into(),
                7 | 8 | 16 | 19 | 20 => 2,
                15 => 3,
                3 | 4 | 9..=12 | 17 | 18 => 4,
                5 | 6 => 8,
                _ => return Err(Malformed(format!("a constant has the unknown tag {tag}"))),
            };
            entries.push(Some((tag, reader.take(size)?)));
            entries.extend(matches!(tag, 5 | 6).then_some(None));
        }
        Ok(Constants { original: &start[..start.len() - reader.0.len()], entries, count, ..Constants::empty() })
    }

    pub fn text(&self, index: u16) -> Result<&'a [u8], Malformed> {
        self.entry(index, TEXT)
    }

    pub fn class_name(&self, index: u16) -> Result<&'a [u8], Malformed> {
        self.text(Reader(self.entry(index, CLASS)?).u16()?)
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.entries.contains(&Some((TEXT, text.as_bytes())))
    }

    pub fn add_text(&mut self, text: impl AsRef<[u8]>) -> Result<u16, Malformed> {
        self.add(TEXT, &[text.as_ref().len() as u16], text.as_ref())
    }

    pub fn add_integer(&mut self, value: u32) -> Result<u16, Malformed> {
        self.add(INTEGER, &[], &value.to_be_bytes())
    }

    pub fn add_class(&mut self, name: impl AsRef<[u8]>) -> Result<u16, Malformed> {
        let name = self.add_text(name)?;
        self.add(CLASS, &[name], &[])
    }

    /// A method or a field, as the descriptor says.
    pub fn add_member(&mut self, class: &str, name: &str, descriptor: &str) -> Result<u16, Malformed> {
        let parts = [self.add_text(name)?, self.add_text(descriptor)?];
        let parts = [self.add_class(class)?, self.add(NAME_AND_TYPE, &parts, &[])?];
        self.add(if descriptor.starts_with('(') { METHOD } else { FIELD }, &parts, &[])
    }

    /// A class file, up to the end of its constant pool.
    pub fn file_start(&self, minor: u16, major: u16) -> Vec<u8> {
        let mut start = MAGIC.to_be_bytes().to_vec();
        start.words(&[minor, major, self.count]);
        [&start, self.original, &self.added].concat()
    }

    fn entry(&self, index: u16, wanted: u8) -> Result<&'a [u8], Malformed> {
        match self.entries.get(usize::from(index)) {
            Some(&Some((tag, content))) if tag == wanted => Ok(content),
            _ => Err(Malformed(format!("constant {index} is of the wrong kind"))),
        }
    }

    fn add(&mut self, tag: u8, words: &[u16], bytes: &[u8]) -> Result<u16, Malformed> {
        let mut entry = vec![tag];
        entry.words(words);
        entry.extend(bytes);
        if let Some(&index) = self.indices.get(&entry) {
            return Ok(index);
        }
        let index = self.count;
        self.count = index.checked_add(1).ok_or_else(|| Malformed("the constant pool is full".into()))?;
        self.added.extend(&entry);
        self.indices.insert(entry, index);
        Ok(index)
    }
}
