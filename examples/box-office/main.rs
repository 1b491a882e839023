//! A box office with a race, which writes a log that `primed replay --log` can hold to `BoxOffice.tla`.
//!
//! With `--fixed`, it has no race.

mod office;

fn main() {
    let is_fixed = std::env::args().any(|argument| argument == "--fixed");
    office::open(if is_fixed { office::sell } else { office::sell_hastily }).iter().for_each(|line| println!("{line}"));
}
