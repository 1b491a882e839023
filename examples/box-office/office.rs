//! Two clerks, each on a thread, who sell seats until none is left.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

pub struct Office {
    books: Mutex<Books>,
    opened: Instant,
}

#[derive(Default)]
struct Books {
    sold: BTreeSet<u32>,
    tickets: u32,
    /// It is written under the lock, so that its order is that of the changes.
    log: Vec<String>,
}

impl Books {
    fn free_seat(&self) -> Option<u32> {
        (1..=4).find(|seat| !self.sold.contains(seat))
    }

    fn print_ticket(&mut self, clerk: &str, seat: u32, opened: Instant) {
        self.sold.insert(seat);
        self.tickets += 1;
        let (us, ticket) = (opened.elapsed().as_micros(), format!(r#"{{"number":{},"seat":{seat}}}"#, self.tickets));
        self.log.push(format!(r#"{{"us":{us},"event":"sold","clerk":"{clerk}","ticket":{ticket}}}"#));
    }
}

impl Office {
    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn take_payment() {
    thread::sleep(Duration::from_millis(5));
}

/// The seat that was free before the payment may be sold by the time that it is made.
pub fn sell_hastily(office: &Office, clerk: &str) -> Option<()> {
    let seat = office.books().free_seat()?;
    take_payment();
    office.books().print_ticket(clerk, seat, office.opened);
    Some(())
}

/// It finds a seat and sells it under one lock.
pub fn sell(office: &Office, clerk: &str) -> Option<()> {
    take_payment();
    let mut books = office.books();
    let seat = books.free_seat()?;
    books.print_ticket(clerk, seat, office.opened);
    Some(())
}

/// Gives the lines of the log.
pub fn open(sell: fn(&Office, &str) -> Option<()>) -> Vec<String> {
    let books = Books { log: vec![r#"{"us":0,"event":"opened"}"#.to_owned()], ..Books::default() };
    let office = &Office { books: Mutex::new(books), opened: Instant::now() };
    thread::scope(|scope| {
        for clerk in ["ann", "bob"] {
            scope.spawn(move || while sell(office, clerk).is_some() {});
        }
    });
    office.books().log.clone()
}
