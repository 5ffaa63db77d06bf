//! Random loops are scanned, and then run on a real JVM, which must never contradict a verdict.
//!
//! Each loop has a twin that also watches for a state that comes back, by Brent's method, and gives up after many
//! laps. Narrow counters wrap around soon, so that hangs through overflow show too.

use std::env;

use fastrand::Rng;
use hangproof_tests::{Jdk, Process};

use crate::{compile, folder_of, plain, scan};

const WATCHER: &str = r#"
    static final int[] EDGES = {0, 1, -1, 2, 3, 7, -4, 127, 200, Integer.MAX_VALUE, Integer.MAX_VALUE - 1, Integer.MIN_VALUE};
    static final class Stop extends Error { Stop(String why) { super(why, null, false, false); } }
    interface Twin { void run(int a, int b, int c); }
    static long laps, keptX, keptY, keptZ, keptCell;

    static boolean seen(long x, long y, long z, long cell) {
        if (laps > 0 && x == keptX && y == keptY && z == keptZ && cell == keptCell) throw new Stop("repeats");
        if (++laps > 3000) throw new Stop("goes-on");
        if (Long.bitCount(laps) == 1) { keptX = x; keptY = y; keptZ = z; keptCell = cell; }
        return true;
    }

    static String fate(Twin twin, int a, int b, int c) {
        laps = 0;
        try { twin.run(a, b, c); } catch (Stop stop) { return stop.getMessage(); } catch (RuntimeException exit) { }
        return "ends";
    }

    public static void main(String[] witnesses) {
        for (int i = 0; i < TWINS.length; i++) {
            java.util.Set<String> fates = new java.util.TreeSet<>();
            for (int a : EDGES) for (int b : EDGES) for (int c = 0; c < 4; c++) fates.add(fate(TWINS[i], a, b, EDGES[c * 3]));
            int[] witness = java.util.Arrays.stream(witnesses[i].split(",")).mapToInt(Integer::parseInt).toArray();
            System.out.println(fate(TWINS[i], witness[0], witness[1], witness[2]) + " " + fates);
        }
    }
"#;

const VARIABLES: [&str; 6] = ["x", "x", "x", "y", "y", "cells[0]"];

fn operand(random: &mut Rng) -> &'static str {
    random.choice(["x", "y", "y", "z", "z", "0", "1", "2", "3", "-1", "100", "127", "cells[0]"]).unwrap()
}

fn condition(random: &mut Rng) -> String {
    format!(
        "{} {} {}",
        random.choice(VARIABLES).unwrap(),
        random.choice(["<", "<", "<=", ">", ">=", "!=", "=="]).unwrap(),
        operand(random)
    )
}

fn statement(random: &mut Rng, depth: usize) -> String {
    let variable = random.choice(VARIABLES).unwrap();
    match random.usize(..if depth == 0 { 9 } else { 15 }) {
        0..=2 => format!("{variable}++;"),
        3 | 4 => format!("{variable}--;"),
        5 | 6 => format!("{variable} {}= {};", random.choice(["+", "-", "+", "-", "&", "^"]).unwrap(), operand(random)),
        7 => format!(
            "{variable} {}= {};",
            random.choice([">>", ">>>", "<<", "/", "*"]).unwrap(),
            random.choice(["1", "2"]).unwrap()
        ),
        8 => format!("alias[(int) z & 1] {}= 1;", random.choice(["+", "-", ""]).unwrap()),
        9..=11 => {
            format!(
                "if ({}) {{ {} }} else {{ {} }}",
                condition(random),
                statement(random, 0),
                statement(random, depth - 1)
            )
        }
        12 => format!("if ({}) {};", condition(random), random.choice(["break", "continue"]).unwrap()),
        13 => format!(
            "try {{ table[(int) {}] = 1; {} }} catch (RuntimeException e) {{ }}",
            operand(random),
            statement(random, 0)
        ),
        _ => format!("table[(int) {variable}] = 0;"),
    }
}

/// `HEAD` marks where the twin watches.
fn method_body(random: &mut Rng) -> String {
    let variables = [("x", "a"), ("y", "b"), ("z", "c")].map(|(name, argument)| {
        let declared = random.choice(["int", "int", "int", "byte", "byte", "long"]).unwrap();
        format!("{declared} {name} = ({declared}) {};", random.choice([argument, argument, "0", "5"]).unwrap())
    });
    let body: String = (0..=random.usize(..3)).map(|_| statement(random, 2)).collect();
    let arrays = "int[] cells = {b, 0}, alias = c > 0 ? cells : new int[2], table = new int[8];";
    format!("{} {arrays} while (HEAD {}) {{ {body} }}", variables.concat(), condition(random))
}

#[test]
fn no_run_contradicts_a_verdict() {
    let count = env::var("SCAN_LOOPS").map_or(150, |count| count.parse().unwrap());
    let mut random = Rng::with_seed(835);
    let bodies: Vec<String> = (0..count).map(|_| method_body(&mut random)).collect();
    let methods = |head: &str| -> String {
        let method = |(number, body): (usize, &String)| {
            format!("static void m{number}(int a, int b, int c) {{ {} }}\n", body.replace("HEAD", head))
        };
        bodies.iter().enumerate().map(method).collect()
    };
    let twins: String = (0..count).map(|number| format!("Twins::m{number}, ")).collect();
    let watched = methods("seen(x, y, z, cells[0]) &&");
    let folder = folder_of([
        ("Plain.java", format!("class Plain {{\n{}}}", methods(""))),
        ("Twins.java", format!("class Twins {{\n{watched} static final Twin[] TWINS = {{{twins}}};{WATCHER}}}")),
    ]);
    compile(&["Plain.java", "Twins.java"].map(|name| folder.path().join(name)), folder.path());

    let findings = scan(&[folder.path().join("Plain.class")]).findings;
    assert_eq!(findings.len(), count);
    let witnesses = findings.iter().map(|finding| {
        let value = |position: usize| finding["witness"]["arguments"][position]["value"].as_i64().unwrap_or(0);
        format!("{},{},{}", value(0), value(1), value(2))
    });
    let mut java = Jdk::preferred().tool("java");
    let output = Process::run(java.arg("-cp").arg(folder.path()).arg("Twins").args(witnesses)).expect_status(0);
    assert_eq!(output.stdout.lines().count(), count);

    for ((finding, fates), body) in findings.iter().zip(output.stdout.lines()).zip(&bodies) {
        let (of_witness, of_edges) = fates.split_once(' ').unwrap();
        let is_consistent = match plain(&finding["verdict"]).as_str() {
            "terminates" => !of_edges.contains("repeats"),
            "never-exits" => !of_edges.contains("ends"),
            "hangs-if" => matches!(of_witness, "repeats" | "goes-on"),
            _ => true,
        };
        assert!(is_consistent, "{body}\n{finding}\n{fates}");
    }
    let share = |verdict| findings.iter().filter(|finding| finding["verdict"] == verdict).count();
    let shares = ["terminates", "hangs-if", "never-exits"].map(share);
    println!("of {count} loops, these many terminate, hang on some input and never exit: {shares:?}");
    assert!(shares[0] > count / 10 && shares[1] > count / 10 && shares[2] > 0, "{shares:?}");
}
