//! The lists of work that threads share. Each thread takes the next item that nobody has, of the first list that has one.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use primed_system::{Instant, Successors};

/// Waking a thread takes about as long, so it is cheaper to wait this long awake.
const SPIN: Duration = Duration::from_micros(150);
const CLOSED: u64 = u64::MAX;

/// What one thread has to itself. It takes the items of a list in their order.
pub(crate) struct Hand<'a, W> {
    pub worker: &'a mut W,
    /// Of its last job. It is one list for all jobs, so that it stays in the processor's cache.
    pub successors: Successors,
    pub number: usize,
}

impl<'a, W> Hand<'a, W> {
    pub fn new(worker: &'a mut W, number: usize) -> Self {
        Self { worker, successors: Successors::default(), number }
    }
}

pub(crate) trait Work<W>: Send + Sync {
    fn has_items(&self) -> bool;

    /// Does the next item, and says whether there was one.
    fn step(&self, hand: &mut Hand<W>) -> bool;
}

type Action<'env, W, C, T> = Box<dyn Fn(&mut Hand<W>, &C, &mut T) + Send + Sync + 'env>;

/// What the items need is moved into the list and back, so nothing is locked for longer than it has one user.
pub(crate) struct List<'env, W, C, T> {
    context: C,
    items: Vec<Mutex<T>>,
    next: AtomicUsize,
    action: Action<'env, W, C, T>,
}

impl<'env, W, C, T> List<'env, W, C, T> {
    pub fn new(context: C, items: Vec<T>, action: Action<'env, W, C, T>) -> Self {
        Self { context, items: items.into_iter().map(Mutex::new).collect(), next: 0.into(), action }
    }

    /// No further item is begun.
    pub fn abandon(&self) {
        self.next.store(self.items.len(), Ordering::Relaxed);
    }

    pub fn into_parts(self) -> (C, Vec<T>) {
        (self.context, self.items.into_iter().map(|item| item.into_inner().expect("no thread has panicked")).collect())
    }
}

impl<W, C: Send + Sync, T: Send> Work<W> for List<'_, W, C, T> {
    fn has_items(&self) -> bool {
        self.next.load(Ordering::Relaxed) < self.items.len()
    }

    fn step(&self, hand: &mut Hand<W>) -> bool {
        let item = self.items.get(self.next.fetch_add(1, Ordering::Relaxed));
        item.map(|item| (self.action)(hand, &self.context, &mut locked(item))).is_some()
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) type Shared<'env, W> = Arc<dyn Work<W> + 'env>;

/// Where a list goes among the others.
#[derive(Clone, Copy)]
pub(crate) enum Turn {
    First,
    Last,
}

/// A condition that threads sleep on. It counts them, since waking nobody would still be a system call.
#[derive(Default)]
struct Signal {
    condition: Condvar,
    sleepers: AtomicUsize,
}

impl Signal {
    /// The board's lock must have been held since the condition came true.
    fn raise(&self) {
        if self.sleepers.load(Ordering::Relaxed) > 0 {
            self.condition.notify_all();
        }
    }
}

pub(crate) struct Board<'env, W> {
    lists: Mutex<VecDeque<Shared<'env, W>>>,
    /// Counts the lists, and is `CLOSED` at the end.
    posted: AtomicU64,
    has_work: Signal,
    has_left: Signal,
}

impl<'env, W> Board<'env, W> {
    pub fn new() -> Self {
        let (lists, posted, has_work, has_left) = Default::default();
        Self { lists, posted, has_work, has_left }
    }

    pub fn post(&self, list: Shared<'env, W>, turn: Turn) {
        let mut lists = locked(&self.lists);
        match turn {
            Turn::First => lists.push_front(list),
            Turn::Last => lists.push_back(list),
        }
        self.posted.fetch_add(1, Ordering::AcqRel);
        drop(lists);
        self.has_work.raise();
    }

    pub fn close(&self) {
        let mut lists = locked(&self.lists);
        lists.clear();
        self.posted.store(CLOSED, Ordering::Release);
        self.has_work.raise();
    }

    /// The first list that has items left. Those that have none are taken down.
    pub fn first(&self) -> Option<Shared<'env, W>> {
        let mut lists = locked(&self.lists);
        lists.retain(|list| list.has_items());
        lists.front().cloned()
    }

    fn wait(&self, signal: &Signal, is_over: impl Fn() -> bool) {
        let start = Instant::now();
        while !is_over() {
            if start.elapsed() > SPIN {
                let lists = locked(&self.lists);
                signal.sleepers.fetch_add(1, Ordering::Relaxed);
                let _lists = signal.condition.wait_while(lists, |_| !is_over());
                signal.sleepers.fetch_sub(1, Ordering::Relaxed);
                return;
            }
            std::thread::yield_now();
        }
    }

    /// Waits for something that comes true when a thread lets go of a list.
    pub fn wait_for_leaving(&self, is_over: impl Fn() -> bool) {
        self.wait(&self.has_left, is_over);
    }

    /// Works until the board is closed. A new list may come first, so it looks again whenever there is one.
    pub fn serve(&self, mut hand: Hand<W>) {
        while let Some(seen) = Some(self.posted.load(Ordering::Acquire)).filter(|seen| *seen != CLOSED) {
            let is_unchanged = || self.posted.load(Ordering::Acquire) == seen;
            let leaving = Leaving(self);
            let has_worked = self.first().map(|list| while list.step(&mut hand) && is_unchanged() {}).is_some();
            drop(leaving);
            if !has_worked {
                self.wait(&self.has_work, || !is_unchanged());
            }
        }
    }
}

/// Tells that a thread has let go of a list, even in a panic, so that nobody waits for ever.
struct Leaving<'a, 'env, W>(&'a Board<'env, W>);

impl<W> Drop for Leaving<'_, '_, W> {
    fn drop(&mut self) {
        drop(locked(&self.0.lists));
        self.0.has_left.raise();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Sender, channel};

    use super::*;

    const PATIENCE: Duration = Duration::from_secs(60);

    /// Each item reports itself, and the one named `hold` then waits for the gate.
    fn list<'env>(
        items: &[&'static str],
        done: &Sender<&'static str>,
        gate: &'env Mutex<()>,
    ) -> Arc<List<'env, (), Sender<&'static str>, &'static str>> {
        let action = |_: &mut Hand<()>, done: &Sender<_>, item: &mut &'static str| {
            _ = done.send(*item);
            drop((*item == "hold").then(|| locked(gate)));
        };
        Arc::new(List::new(done.clone(), items.to_vec(), Box::new(action)))
    }

    /// Gives `test` a board with one thread, which it can hold up, and a way to hear of the items that are begun.
    fn with_thread(
        test: impl for<'env> FnOnce(
            &Board<'env, ()>,
            &dyn Fn(&[&'static str], Turn),
            &dyn Fn() -> &'static str,
            MutexGuard<()>,
        ),
    ) {
        let (gate, (done, heard)) = (Mutex::new(()), channel());
        let board = Board::new();
        std::thread::scope(|scope| {
            scope.spawn(|| board.serve(Hand::new(&mut (), 1)));
            let post = |items: &[&'static str], turn| board.post(list(items, &done, &gate), turn);
            let next = || heard.recv_timeout(PATIENCE).unwrap_or("nothing");
            let test = std::panic::AssertUnwindSafe(|| test(&board, &post, &next, locked(&gate)));
            let result = std::panic::catch_unwind(test);
            board.close();
            assert!(result.is_ok());
        });
    }

    #[test]
    fn a_list_that_comes_first_interrupts_one_that_was_posted_ahead() {
        with_thread(|_, post, next, gate| {
            post(&["hold", "ahead"], Turn::Last);
            assert_eq!(next(), "hold");
            post(&["later"], Turn::Last);
            post(&["now", "now too"], Turn::First);
            drop(gate);
            assert_eq!([next(), next(), next(), next()], ["now", "now too", "ahead", "later"]);
        });
    }

    #[test]
    fn a_thread_that_is_held_up_leaves_the_next_list_to_the_others() {
        with_thread(|board, post, next, _gate| {
            post(&["hold"], Turn::First);
            post(&["ahead"], Turn::Last);
            assert_eq!(next(), "hold");
            assert!(board.first().is_some_and(|list| list.step(&mut Hand::new(&mut (), 0))));
            assert_eq!(next(), "ahead");
        });
    }
}
