//! Loops that end late, or just fail to.
//!
//! Each has a plot: something that creeps towards an exit, and may be kept from it by a hair. Random statements
//! around the plot may spoil it either way, so only the real JVM knows the fate.

use fastrand::Rng;

use crate::oracle::Source;
use crate::stand_in::Company;
use crate::start::{INTS, LONGS, Start, Word};
use crate::syntax::{FLOAT_EDGES, Width, Writer, double_literal};

/// No plot aims further, in laps.
pub const FARTHEST: u64 = 1 << 20;

pub struct Generated {
    pub seed: u64,
    pub source: Source,
    pub start: Start,
    pub company: Company,
}

/// The statements that move, and the condition on which the loop is to end.
struct Plot {
    moves: String,
    arrival: String,
}

pub fn generate(seed: u64) -> Generated {
    let [(plain, start), (twin, _)] = [false, true].map(|is_twin| {
        let mut writer = Writer { random: Rng::with_seed(seed), start: Start::with(&[]), is_twin, names: 0 };
        (writer.lap(), writer.start)
    });
    let company = match seed % 11 {
        0 => Company::ReachesStatics,
        1 => Company::ReachesEverything,
        _ => Company::Alone,
    };
    Generated { seed, source: Source { plain, twin }, start, company }
}

impl std::fmt::Display for Generated {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Generated { seed, source, start, company } = self;
        write!(formatter, "seed {seed}, {company:?}, {start:?}\nspin: while (true) {{\n{}\n}}", source.plain)
    }
}

impl Writer {
    fn lap(&mut self) -> String {
        self.choose_start();
        let Plot { moves, arrival } = match self.below(16) {
            0..=5 => self.counter(),
            6 | 7 => self.chase(),
            8 => self.rounding(),
            9 | 10 => self.carried_by_fresh_objects(),
            11 => self.walk(),
            12 => self.scan(),
            13 | 14 => self.creeping_index(),
            _ => Plot { moves: self.statement(1), arrival: self.condition() },
        };
        let mut statements = vec![moves, self.exit(&arrival)];
        statements.rotate_left(self.below(2));
        for _ in 0..self.pick(&[0, 0, 1, 1, 1, 2, 3]) {
            let (position, statement) = (self.below(statements.len() + 1), self.statement(2));
            statements.insert(position, statement);
        }
        statements.join("\n")
    }

    fn choose_start(&mut self) {
        for (words, width) in [(&INTS[..], Width::Int), (&LONGS[..], Width::Long)] {
            for &word in words {
                self.start[word] = self.edge(width);
            }
        }
        let floats = (self.pick(&FLOAT_EDGES), self.pick(&FLOAT_EDGES));
        self.set_floats(floats.0, floats.1);
        self.start[Word::Nodes] = self.pick(&[1, 2, 3, 5]);
        self.start[Word::Link] = self.pick(&[0, 0, 0, 1]);
        self.start[Word::Second] = self.pick(&[0, 0, 1, 2]);
        self.start[Word::Odd] = self.pick(&[-1, -1, 0, 1]);
        self.start[Word::Length] = self.pick(&[4, 4, 8, 40]);
        self.start[Word::Aliased] = self.pick(&[0, 1]);
    }

    fn set_floats(&mut self, f: f64, d: f64) {
        self.start.set(Word::F, (f as f32).to_bits().into());
        self.start.set(Word::D, d.to_bits() as i64);
    }

    /// In laps, spread evenly over the powers of two from a thousand on.
    fn distance(&mut self) -> i64 {
        let least = FARTHEST as usize >> (1 + self.below(10));
        (least + self.below(least)) as i64
    }

    fn exit(&mut self, arrival: &str) -> String {
        match self.below(12) {
            0..=2 => format!("if ({arrival}) break;"),
            3 => format!("if (!({arrival})) continue; else if (u != null) return;"),
            4 => format!("switch ({arrival} ? 7 : 0) {{ case 7: break spin; default: }}"),
            5 => format!("for (int turn = 0; turn < 2; turn++) if (turn == 1 && {arrival}) break spin;"),
            6 => {
                let (thrower, handler) = (self.thrower(arrival), self.pick(&["break spin;", "break spin;", ""]));
                self.guarded(&thrower, handler)
            }
            7 | 8 => {
                // A rare path that only prepares the exit, through a name that may or may not be the one tested.
                let flag = self.variable(Width::Int);
                format!("if ({} == 12345) break; if ({arrival}) {} = 12345;", flag.alias, flag.name)
            }
            _ => self.thrower(arrival),
        }
    }

    fn counter(&mut self) -> Plot {
        let width = self.width();
        let (counter, stride, distance) =
            (self.variable(width), self.pick(&[1, 1, 2, 3, 4, -1, -2, 1024]), self.distance());
        let brink = if stride > 0 { width.most() } else { !width.most() };
        let target = self.pick(&[0, 1 << 21, -77, brink, brink, brink.wrapping_add(500 * stride)]);
        let first = target.wrapping_sub(stride * distance);
        self.start.set(counter.word, first);
        let (name, read) = (counter.name, if self.one_in(4) { counter.alias } else { counter.name });
        let goal = width.literal(target.wrapping_add(self.pick(&[0, 0, 0, 1, -1])));
        let (beyond, behind) = if stride > 0 { (">", "<") } else { ("<", ">") };
        let or_equal = self.pick(&["", "="]);
        let restart = width.literal(first);
        let restraint = match self.below(9) {
            0 | 1 => format!("if ({name} {beyond}= {}) {name} = {restart};", width.literal(target)),
            2 => format!("if ({name} == {}) {name} = {restart};", width.literal(target.wrapping_sub(stride))),
            3 => format!("{name} &= {};", self.pick(&[15, 0xfff, 0x1f_ffff, 0x3f_ffff, -2])),
            4 => format!("{name} = ({}) {name};", self.pick(&["byte", "short", "char", "int"])),
            _ => String::new(),
        };
        let arrival = match self.below(9) {
            0..=2 => format!("{read} == {goal}"),
            3 | 4 => format!("{read} {beyond}{or_equal} {goal}"),
            5 => format!("{read} {behind} {restart}"),
            6 => format!("({read} & 0x3ffff) == ({goal} & 0x3ffff)"),
            7 => format!("({0}) {read} == ({0}) {goal}", self.pick(&["short", "char", "int", "float"])),
            _ => format!("({read} {0} 9) == ({goal} {0} 9)", self.pick(&[">>", ">>>", "<<", "/"])),
        };
        Plot { moves: self.increase(name, &width.literal(stride)) + &restraint, arrival }
    }

    fn chase(&mut self) -> Plot {
        let width = self.width();
        let (hunter, quarry, distance) = (self.variable(width), self.variable(width), self.distance());
        let base = self.pick(&[0, -5_000, width.most() - 3 * distance / 2]);
        self.start.set(hunter.word, base);
        self.start.set(quarry.word, base + distance);
        let (fast, slow) = self.pick(&[(1, 1), (2, 1), (3, 1), (2, 2), (1, -1), (4, 0)]);
        let moves =
            self.increase(hunter.name, &width.literal(fast)) + &self.increase(quarry.name, &width.literal(slow));
        Plot { moves, arrival: format!("{} {} {}", hunter.name, self.pick(&["==", "==", ">", ">="]), quarry.alias) }
    }

    /// A sum of floats arrives, or stalls where its step is rounded away.
    fn rounding(&mut self) -> Plot {
        let (name, stall) = self.pick(&[("f", 16_777_216.0), ("d", 9_007_199_254_740_992.0)]);
        let distance = self.pick(&[0, 3, 1, 1]) as f64 * self.distance() as f64;
        let target = self.pick(&[stall, stall + 4.0, stall - 4.0, 0.0, 1e6]);
        self.set_floats(target - distance, target - distance);
        let moves = format!("{name} {};", self.pick(&["+= 1", "+= 1", "+= 0.5f", "-= 1", "*= 1.0001f"]));
        let goal = double_literal(target);
        let arrival = match self.below(4) {
            0 => format!("!({name} < {goal})"),
            1 => format!("(long) {name} == (long) {goal}"),
            _ => format!("{name} {} {goal}", self.pick(&["==", ">"])),
        };
        Plot { moves, arrival }
    }

    fn carried_by_fresh_objects(&mut self) -> Plot {
        let (template, old, reads) = self.pick(&[
            ("x = new Node(#, x.next);", "x.n", ["x.n", "x.get()"]),
            ("x = new Node(#, x);", "x.n", ["x.next.n", "x.next.next.n"]),
            ("x = x.copy(); x.set(#);", "x.n", ["x.n", "y.n"]),
            ("y = x; x = new Node(0, null); x.next = x; x.next.n = #;", "y.n", ["x.n", "y.n"]),
            ("x.next = new Node(#, x);", "x.next.n", ["x.next.n", "x.n"]),
            ("y = x.n > 0 ? x : x.copy(); y.n = #; x = y;", "x.n", ["x.n", "y.n"]),
            ("u = new int[] {u[1], #, 0, 0};", "u[1]", ["u[0]", "u[2]"]),
            ("v = u.clone(); v[0] = #; u = v;", "u[0]", ["u[0]", "v[1]"]),
        ]);
        let (stride, distance) = (self.pick(&[1, 2]), self.distance());
        let target = self.pick(&[0, 1, i32::MIN.into()]);
        self.start.set(Word::NodeInt, target - distance);
        self.start.set(Word::Fill, target - distance);
        let moves = template.replace('#', &self.operation(old, "+", &stride.to_string()));
        Plot { moves, arrival: format!("{} == {target}", self.pick(&reads)) }
    }

    /// Along a list or a ring, which may be rewired on the way.
    fn walk(&mut self) -> Plot {
        let nodes = self.pick(&[3, 20, 60, 1_500, 3_000]);
        self.start[Word::Nodes] = nodes;
        self.start[Word::Link] = self.pick(&[-1, 0, 0, nodes / 2]);
        self.start[Word::Odd] = self.pick(&[-1, -1, nodes - 1]);
        self.start[Word::NodeInt] = -self.distance() / nodes;
        let counting = self.increase("x.n", "1") + " x = x.next;";
        let moves = self.pick(&[
            "x = x.next;",
            "x = x.next.next; y = y.next;",
            "{ Node ahead = x.next; x.next = y; y = x; x = ahead; }",
            "x.next = x.next.next; x = x.next;",
            &counting,
        ]);
        let arrival = self.pick(&["x == null", "x instanceof Odd", "x.next == x", "x.n == 0", "x.mix(2) == 3"]);
        Plot { moves: moves.into(), arrival: arrival.into() }
    }

    /// Through an array, for the element that is marked.
    fn scan(&mut self) -> Plot {
        let length = self.pick(&[8, 16, 64, 2_048, 4_096]);
        self.start[Word::Length] = length;
        self.start[Word::Mark] = self.pick(&[-1, length - 1, length - 2]);
        self.start[Word::A] = 0;
        let (stride, bound) = (self.pick(&["1", "2"]), self.pick(&["", "a %= u.length;", "a &= u.length >> 1 | 7;"]));
        let arrival = format!("{}[a] != {}", self.pick(&["u", "v"]), self.start[Word::Fill]);
        Plot { moves: self.increase("a", stride) + bound, arrival }
    }

    /// A write whose index moves so slowly that the run ahead sees only one of its values.
    fn creeping_index(&mut self) -> Plot {
        (self.start[Word::A], self.start[Word::Fill]) = (0, 0);
        let (shift, mask) = (10 + self.below(8), self.pick(&[1, 2, 3, -1]));
        let index = format!("a >> {shift} & {mask}");
        let write = match self.below(4) {
            0 => format!("System.arraycopy(new int[] {{9}}, 0, u, {index}, 1);"),
            1 => format!("(({index}) == 2 ? v : u)[2] = ({index}) == 0 ? 0 : 9;"),
            _ => format!("u[{index}] = 9;"),
        };
        let arrival = format!("{}[{}] == 9", self.pick(&["u", "v"]), self.pick(&[1, 2, 3]));
        Plot { moves: self.increase("a", "1") + &write, arrival }
    }
}
