//! States arrive as they were sent, however differently two processes have come to pack them.

use std::sync::Arc;

use primed_state::{Group, Packed, Portable, Receiver, Sender, StateSpace, Tuning};
use primed_system::{Rows, trimmed};
use primed_value::Value;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// A number, a set that is now and then none, a pair that is now and then longer, and a set of pairs.
fn state(rng: &mut SmallRng, numbers: usize) -> Vec<Value> {
    let mut some = |most: usize| Vec::from_iter((0..most).filter(|_| rng.random_ratio(1, 4)).map(Value::from));
    let (set, firsts) = (Value::sorted_set(some(12)), some(9));
    let pairs = Value::sorted_set(Vec::from_iter(firsts.into_iter().map(|it| Value::tuple([it, true.into()]))));
    let length = if rng.random_ratio(1, 9) { 3 } else { 2 };
    let pair = Value::tuple(Vec::from_iter((0..length).map(|_| Value::from(rng.random_range(0..5usize)))));
    vec![rng.random_range(0..numbers).into(), if rng.random_ratio(1, 9) { false.into() } else { set }, pair, pairs]
}

/// It has met some states of its own since the first, which is the same for all.
fn process(rng: &mut SmallRng, tuning: Tuning) -> Packed {
    let (mut packed, none) = (Packed::new(Arc::new(StateSpace::new(Group::default(), tuning))), Value::sorted_set([]));
    pack(&mut packed, &[0usize.into(), none.clone(), Value::tuple([0usize.into(), 0usize.into()]), none]);
    (0..3).for_each(|_| drop(pack(&mut packed, &state(rng, 9))));
    packed
}

fn pack(packed: &mut Packed, values: &[Value]) -> Vec<u64> {
    let mut words = Vec::new();
    assert!(packed.pack(values, &mut words).is_ok());
    words
}

fn block(sender: &mut Sender, packed: &mut Packed, states: &[Vec<Value>]) -> Vec<u8> {
    let (mut rows, mut bytes) = (Rows::default(), Vec::new());
    states.iter().for_each(|state| rows.push(&pack(packed, state)));
    assert!(sender.send(packed, rows.states(), &mut bytes).is_ok());
    bytes
}

fn assert_arrival(seed: u64, tuning: Tuning, numbers: usize, sizes: impl Iterator<Item = usize>) {
    let rng = &mut SmallRng::seed_from_u64(seed);
    let (mut here, mut there) = (process(rng, tuning), process(rng, tuning));
    let (mut sender, mut receiver) = (Sender::new(Portable::ANY), Receiver::default());
    for size in sizes {
        // A value remembers its place in one pool, so each process has its own copy.
        let [sent, states] = [&mut rng.clone(), rng].map(|rng| Vec::from_iter((0..size).map(|_| state(rng, numbers))));
        let bytes = block(&mut sender, &mut here, &sent);
        let mut rest = &bytes[..];
        let arrived = receiver.receive(&mut there, size, &mut rest).expect("a block");
        assert_eq!((arrived.count, rest.len()), (size, 0));
        for (words, state) in arrived.iter().zip(&states) {
            assert_eq!(trimmed(words), trimmed(&pack(&mut there, state)), "seed {seed}");
        }
    }
}

#[test]
fn a_state_arrives_with_the_words_that_the_receiver_would_give_it() {
    for (seed, tuning) in (0..20).zip([Tuning::TINY, Tuning::default()].into_iter().cycle()) {
        assert_arrival(seed, tuning, 40, 1..20);
    }
}

#[test]
fn a_block_may_have_more_pieces_than_two_bytes_can_number() {
    assert_arrival(0, Tuning::default(), 1 << 20, [70_000, 10].into_iter());
}

#[test]
fn a_state_that_has_been_sent_before_takes_few_bytes() {
    let rng = &mut SmallRng::seed_from_u64(0);
    let (mut here, mut sender) = (process(rng, Tuning::default()), Sender::new(Portable::ANY));
    let states: Vec<_> = (0..100).map(|_| state(rng, 40)).collect();
    let [first, again] = [(); 2].map(|()| block(&mut sender, &mut here, &states).len());
    assert!(again < 8 * states.len() && 3 * again < first, "{first} bytes and then {again}");
}

#[test]
fn damaged_bytes_are_refused_or_taken_without_a_panic() {
    let rng = &mut SmallRng::seed_from_u64(0);
    let states: Vec<_> = (0..12).map(|_| state(rng, 40)).collect();
    let whole = block(&mut Sender::new(Portable::ANY), &mut process(rng, Tuning::TINY), &states);
    let is_taken = |rng: &mut SmallRng, bytes: &[u8]| {
        Receiver::default().receive(&mut process(rng, Tuning::TINY), states.len(), &mut &bytes[..]).is_some()
    };
    assert!(is_taken(rng, &whole));
    for at in 0..whole.len() {
        assert!(!is_taken(rng, &whole[..at]), "it was cut at {at}");
        let mut bytes = whole.clone();
        bytes[at] = rng.random();
        is_taken(rng, &bytes);
    }
}
