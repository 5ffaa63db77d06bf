//! Reads from a class file what a JVM would tell of the class.

use hangproof_bytecode::pool::Pool;
use hangproof_trace::fact::{Code, Member};

pub struct ClassFile {
    pub bytes: Vec<u8>,
    pub pool: Vec<u8>,
    pub modifiers: u16,
    pub superclass: Option<String>,
    pub interfaces: Vec<String>,
    pub fields: Vec<Member>,
    pub methods: Vec<(Member, Option<Code>)>,
}

/// The magic number and the version.
const HEADER: usize = 8;

impl ClassFile {
    pub fn parse(bytes: Vec<u8>) -> ClassFile {
        let mut reader = Reader(&bytes[HEADER..]);
        let texts = reader.pool_texts();
        let pool = bytes[HEADER..bytes.len() - reader.0.len()].to_vec();
        let names = Pool::parse(&pool).unwrap();
        let class_name = |index| names.class(index).ok().map(str::to_owned);
        let (modifiers, _, superclass) = (reader.short(), reader.short(), class_name(reader.short()));
        let interfaces = (0..reader.short()).filter_map(|_| class_name(reader.short())).collect();
        let fields = reader.members(&texts).into_iter().map(|(field, _)| field).collect();
        let methods = reader.members(&texts);
        ClassFile { bytes, pool, modifiers, superclass, interfaces, fields, methods }
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> &'a [u8] {
        self.0.split_off(..count).unwrap()
    }

    fn short(&mut self) -> u16 {
        u16::from_be_bytes(self.take(2).try_into().unwrap())
    }

    /// Bytes that follow their count.
    fn block(&mut self) -> &'a [u8] {
        let length = u32::from_be_bytes(self.take(4).try_into().unwrap());
        self.take(length as usize)
    }

    /// By index. An entry that is no text is empty.
    fn pool_texts(&mut self) -> Vec<String> {
        let mut texts = vec![String::new(); self.short().into()];
        let mut index = 1;
        while index < texts.len() {
            let tag = self.take(1)[0];
            let length = match tag {
                1 => self.short().into(),
                7 | 8 | 16 | 19 | 20 => 2,
                15 => 3,
                5 | 6 => 8,
                _ => 4,
            };
            let entry = self.take(length);
            if tag == 1 {
                texts[index] = String::from_utf8_lossy(entry).into_owned();
            }
            index += if matches!(tag, 5 | 6) { 2 } else { 1 };
        }
        texts
    }

    fn members(&mut self, texts: &[String]) -> Vec<(Member, Option<Code>)> {
        let text = |index: u16| texts[usize::from(index)].clone();
        let mut members = Vec::new();
        for _ in 0..self.short() {
            let member = Member { modifiers: self.short(), name: text(self.short()), descriptor: text(self.short()) };
            let mut code = None;
            for _ in 0..self.short() {
                let (name, mut attribute) = (text(self.short()), Reader(self.block()));
                if name == "Code" {
                    let (_max_stack, max_locals) = (attribute.short(), attribute.short());
                    code = Some(Code { max_locals, bytes: attribute.block().to_vec(), lines: Vec::new() });
                }
            }
            members.push((member, code));
        }
        members
    }
}
