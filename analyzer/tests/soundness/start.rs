//! The state in which a loop is held: its arguments, a chain of nodes, two arrays and some statics.

use std::ops::{Index, IndexMut};

pub const PARAMETERS: &str = "int a, int b, int c, long p, long q, float f, double d, Node x, Node y, int[] u, int[] v";

/// `Twin.setUp` builds the same state on the real JVM, and reads the words in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    A,
    B,
    C,
    P,
    Q,
    /// As bits.
    F,
    /// As bits.
    D,
    StaticInt,
    StaticLong,
    /// How many nodes the chain from `x` has.
    Nodes,
    /// The position that the last node leads back to. Negative for null.
    Link,
    /// The position of `y` and `Statics.node`.
    Second,
    /// The position of the only `Odd`, if the chain has it.
    Odd,
    /// The field `n` of every node.
    NodeInt,
    NodeLong,
    /// Of both arrays.
    Length,
    /// Every element.
    Fill,
    /// The index at which `u` has the lowest bit flipped, if it has that index.
    Mark,
    /// Whether `v` is `u`.
    Aliased,
}

pub const INTS: [Word; 6] = [Word::A, Word::B, Word::C, Word::StaticInt, Word::NodeInt, Word::Fill];
pub const LONGS: [Word; 4] = [Word::P, Word::Q, Word::StaticLong, Word::NodeLong];

#[derive(Clone, Debug, PartialEq)]
pub struct Start([i64; Word::Aliased as usize + 1]);

impl Start {
    /// Zeros, with a ring of two nodes and two arrays of four, but for these words.
    pub fn with(words: &[(Word, i64)]) -> Start {
        let mut start = Start(Default::default());
        let usual = [(Word::Nodes, 2), (Word::Second, 1), (Word::Odd, -1), (Word::Length, 4), (Word::Mark, -1)];
        usual.iter().chain(words).for_each(|&(word, value)| start.set(word, value));
        start
    }

    /// Cuts the value down to the width of the word.
    pub fn set(&mut self, word: Word, value: i64) {
        self[word] = if LONGS.contains(&word) || word == Word::D { value } else { (value as i32).into() };
    }

    pub fn words(&self) -> String {
        self.0.map(|word| word.to_string()).join(" ")
    }
}

impl Index<Word> for Start {
    type Output = i64;

    fn index(&self, word: Word) -> &i64 {
        &self.0[word as usize]
    }
}

impl IndexMut<Word> for Start {
    fn index_mut(&mut self, word: Word) -> &mut i64 {
        &mut self.0[word as usize]
    }
}
