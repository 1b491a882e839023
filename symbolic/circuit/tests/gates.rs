//! Random circuits, with their inputs pinned, have just the values that plain arithmetic gives them.

use primed_circuit::{Answer, Backend, Bit, Bounds, Circuit, Num, Solver};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

#[test]
fn gates_have_their_meanings() {
    for seed in 0..300 {
        let (rng, c) = (&mut SmallRng::seed_from_u64(seed), &Circuit::default());
        let mut solver = Solver::new(c, Backend::BuiltIn, 1 << 30, Default::default());
        let (mut numbers, mut bits) = (Vec::<(Num, i128)>::new(), Vec::<(Bit, bool)>::new());
        for _ in 0..3 {
            let (value, constant): (i128, i128) = (rng.random_range(-70..70), rng.random_range(-9..9));
            let (low, high) = (value - rng.random_range(0..70), value + rng.random_range(0..70));
            let (input, flag, truth) =
                (c.input(Bounds { low: Some(low.into()), high: Some(high.into()) }), c.flag(), rng.random());
            solver.assert(c.and(c.equal(input, c.constant(value)), if truth { flag } else { !flag }));
            numbers.extend([(input, value), (c.constant(constant), constant)]);
            bits.push((flag, truth));
        }
        for _ in 0..25 {
            let [(a, x), (b, y)] = [(); 2].map(|()| *numbers.choose(rng).expect("a number"));
            let [(p, u), (q, v), (r, w)] = [(); 3].map(|()| *bits.choose(rng).expect("a bit"));
            let number = match rng.random_range(0..6) {
                0 => (c.sum(a, b), x + y),
                1 => (c.difference(a, b), x - y),
                2 => (c.product(a, b), x * y),
                3 => (c.quotient(a, b), x.div_euclid(y.max(1))),
                4 => (c.remainder(a, b), x.rem_euclid(y.max(1))),
                _ => (c.select(p, a, b), if u { x } else { y }),
            };
            numbers.extend(Some(number).filter(|(own, _)| c.bounds(*own).width().is_some_and(|width| width < 24)));
            bits.push(match rng.random_range(0..7) {
                0 => (c.at_most(a, b), x <= y),
                1 => (c.equal(a, b), x == y),
                2 => (c.all([p, !q, r]), u && !v && w),
                3 => (c.or(p, q), u || v),
                4 => (c.and(!p, q), !u && v),
                5 => (c.iff(p, q), u == v),
                _ => (c.ite(p, q, r), if u { v } else { w }),
            });
        }
        let numbers = numbers.into_iter().map(|(number, value)| c.equal(number, c.constant(value)));
        let right = c.all(numbers.chain(bits.into_iter().map(|(bit, truth)| if truth { bit } else { !bit })));
        assert_eq!(solver.check(&[!right]), Ok(Answer::Never), "seed {seed}");
        assert_eq!(solver.check(&[right]), Ok(Answer::Possible), "seed {seed}");
        assert!(solver.solution().is_ok(), "seed {seed}");
    }
}
