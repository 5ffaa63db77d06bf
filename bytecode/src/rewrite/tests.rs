use super::runtime::Class;
use super::*;

const NOP: u8 = 0x00;
const ILOAD_0: u8 = 0x1a;
const IFEQ: u8 = 0x99;
const IFNE: u8 = 0x9a;
const GOTO: u8 = 0xa7;

/// `while (a) { if (a) nop; nop; }`
const LOOP: [u8; 13] = [ILOAD_0, IFEQ, 0, 12, ILOAD_0, IFEQ, 0, 4, NOP, NOP, GOTO, 255, 246];

fn class_with(code: &[u8]) -> Vec<u8> {
    let mut class = Class::new();
    class.add_method(0, "spin", "(I)V", code.to_vec(), false).unwrap();
    class.finish("Spinner").unwrap()
}

fn probed(code: &[u8]) -> ProbedMethod {
    rewrite(&class_with(code), false).unwrap().methods.remove(0)
}

fn reason_left_alone(code: &[u8]) -> String {
    let mut rewritten = rewrite(&class_with(code), false).unwrap();
    assert!(rewritten.class_file.is_none());
    rewritten.left_alone.remove(0).1.0
}

/// Follows the probes that a thread passes on its way through these offsets, and expects to find the same way.
fn check_way(code: &[u8], way: &[u16]) {
    let route = probed(code).route;
    let (mut last, mut found) = (None, Vec::new());
    for tag in way.iter().filter_map(|offset| route.tags[route.offsets.binary_search(offset).unwrap()]) {
        let next = route.probe_after(last, tag).unwrap();
        found.extend(route.between(last, next).unwrap());
        found.push(route.offsets[next as usize]);
        last = Some(next);
    }
    assert_eq!(found, way);
}

#[test]
fn the_probes_give_back_the_way_that_was_taken() {
    check_way(&LOOP, &[0, 1, 4, 5, 8, 9, 10, 0, 1, 4, 5, 9, 10, 0, 1, 13]);
}

#[test]
fn two_ways_to_one_probe_are_told_apart() {
    let code = [ILOAD_0, IFEQ, 0, 6, GOTO, 255, 252, ILOAD_0, IFNE, 255, 252];
    check_way(&code, &[0, 1, 4, 0, 1, 7, 8, 4, 0, 1, 7, 8, 11]);
}

#[test]
fn offsets_map_back() {
    let method = probed(&LOOP);
    let offsets = Code::decode(&method.probed).unwrap().offsets;
    let own = offsets.iter().filter(|&&offset| !method.is_inserted(offset));
    assert_eq!(own.map(|&offset| method.original_offset(offset)).collect::<Vec<_>>(), method.route.offsets);
    assert!(method.is_inserted(ProbedMethod::ENTRY));
}

#[test]
fn a_method_without_a_loop_is_untouched() {
    let rewritten = rewrite(&class_with(&[ILOAD_0, IFEQ, 0, 4, NOP]), true).unwrap();
    assert!(rewritten.class_file.is_none() && rewritten.left_alone.is_empty());
}

#[test]
fn a_method_is_not_pushed_over_a_limit() {
    let padded = |length| [&LOOP[..], &vec![NOP; length]].concat();
    assert!(reason_left_alone(&padded(7_980)).contains("JIT"));
    assert!(reason_left_alone(&padded(65_515)).contains("65,535"));
    let long_jump = [&LOOP[..], &[ILOAD_0, IFEQ, 0x7f, 0xff], &[NOP; 0x7ffc]].concat();
    assert!(reason_left_alone(&long_jump).contains("jump"));
}

#[test]
fn a_class_gets_probes_once() {
    let once = rewrite(&class_with(&LOOP), false).unwrap().class_file.unwrap();
    assert!(rewrite(&once, false).is_err());
}

#[test]
fn damage_causes_no_panic() {
    let class = class_with(&LOOP);
    let mut refused = 0;
    for position in 0..class.len() {
        refused += usize::from(rewrite(&class[..position], true).is_err());
        for byte in [0, 1, 0x7f, 0xa8, 0xa9, 0xaa, 0xab, 0xc4, 0xff] {
            let mut damaged = class.clone();
            damaged[position] = byte;
            refused += usize::from(rewrite(&damaged, true).is_err());
        }
    }
    assert!(refused > class.len());
}
