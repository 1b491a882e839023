//! The threads of a search, as the one that leads them sees them.
//!
//! A list can be posted before it is needed. Whoever would have to wait for another thread works on that instead.

use std::sync::Arc;
use std::thread::Scope;
use std::time::Duration;

use primed_system::{Instant, STACK_BYTES, TransitionSystem};

use crate::board::{Board, Hand, List, Turn, Work};

/// Whoever can do work that needs no worker.
pub(crate) trait Threads {
    fn count(&self) -> usize;

    fn each<C: Send + Sync + 'static, T: Send + 'static>(
        &mut self,
        context: C,
        items: Vec<T>,
        work: fn(&C, &mut T),
    ) -> (C, Vec<T>);
}

/// The present thread.
pub(crate) struct Alone;

impl Threads for Alone {
    fn count(&self) -> usize {
        1
    }

    fn each<C, T>(&mut self, context: C, mut items: Vec<T>, work: fn(&C, &mut T)) -> (C, Vec<T>) {
        items.iter_mut().for_each(|item| work(&context, item));
        (context, items)
    }
}

/// A list that has been posted. If this is dropped, so are the items that nobody has begun.
pub(crate) struct Ticket<'env, W, C, T>(Option<Arc<List<'env, W, C, T>>>);

impl<W, C, T> Drop for Ticket<'_, W, C, T> {
    fn drop(&mut self) {
        self.0.iter().for_each(|list| list.abandon());
    }
}

pub(crate) struct Crew<'scope, 'env, S: TransitionSystem> {
    system: &'env S,
    pub own: Hand<'env, S::Worker>,
    board: Arc<Board<'env, S::Worker>>,
    scope: &'scope Scope<'scope, 'env>,
    /// The threads that have yet to be started, and when.
    later: (usize, Instant),
    running: usize,
    /// The time that has gone into lists which any number of threads could have shared.
    pub in_lists: Duration,
}

/// The other threads start only if the work takes longer than `alone`.
pub(crate) fn with_crew<'env, S: TransitionSystem, T>(
    (system, own): (&'env S, &'env mut S::Worker),
    threads: usize,
    alone: Duration,
    work: impl FnOnce(&mut Crew<'_, 'env, S>) -> T,
) -> T {
    let (board, own) = (Arc::new(Board::new()), Hand::new(own, 0));
    let later = (threads.saturating_sub(1), Instant::now() + alone);
    std::thread::scope(|scope| {
        work(&mut Crew { system, own, board, scope, later, running: 0, in_lists: Duration::ZERO })
    })
}

impl<S: TransitionSystem> Drop for Crew<'_, '_, S> {
    fn drop(&mut self) {
        self.board.close();
    }
}

impl<'env, S: TransitionSystem> Crew<'_, 'env, S> {
    fn start_threads_when_due(&mut self) {
        let due =
            if self.later.0 > 0 && Instant::now() >= self.later.1 { std::mem::take(&mut self.later.0) } else { 0 };
        for _ in 0..due {
            let (system, board, number) = (self.system, self.board.clone(), self.running + 1);
            let serve = move || board.serve(Hand::new(&mut system.worker(), number));
            // With fewer threads than asked for, the result is the same.
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(self.scope, serve);
            self.running += usize::from(thread.is_ok());
        }
    }

    /// Lists that are posted last are begun in their order, and must be finished in it.
    pub fn post<C: Send + Sync + 'env, T: Send + 'env>(
        &mut self,
        turn: Turn,
        (context, items): (C, Vec<T>),
        work: impl Fn(&mut Hand<S::Worker>, &C, &mut T) + Send + Sync + 'env,
    ) -> Ticket<'env, S::Worker, C, T> {
        self.start_threads_when_due();
        // Nobody could help with the one item that is needed at once.
        let is_shared = matches!(turn, Turn::Last) || (self.running > 0 && items.len() > 1);
        let list = Arc::new(List::new(context, items, Box::new(work)));
        if is_shared {
            self.board.post(list.clone(), turn);
        }
        Ticket(Some(list))
    }

    pub fn finish<C: Send + Sync, T: Send>(&mut self, mut ticket: Ticket<'env, S::Worker, C, T>) -> (C, Vec<T>) {
        let (list, start) = (ticket.0.take().expect("a ticket has its list"), Instant::now());
        while list.step(&mut self.own) {}
        let is_free = || Arc::strong_count(&list) == 1;
        while !is_free() {
            match self.board.first().filter(|_| !is_free()) {
                Some(other) => _ = other.step(&mut self.own),
                None => self.board.wait_for_leaving(is_free),
            }
        }
        self.in_lists += start.elapsed();
        Arc::into_inner(list).expect("no other thread has the list").into_parts()
    }

    /// Does one item of what has been posted, and says whether there was any.
    pub fn work_ahead(&mut self) -> bool {
        let start = Instant::now();
        let has_worked = self.board.first().map(|list| list.step(&mut self.own)).is_some();
        self.in_lists += start.elapsed();
        has_worked
    }

    pub fn work<C: Send + Sync + 'env, T: Send + 'env>(
        &mut self,
        context: C,
        items: Vec<T>,
        work: impl Fn(&mut Hand<S::Worker>, &C, &mut T) + Send + Sync + 'env,
    ) -> (C, Vec<T>) {
        let ticket = self.post(Turn::First, (context, items), work);
        self.finish(ticket)
    }
}

impl<S: TransitionSystem> Threads for Crew<'_, '_, S> {
    fn count(&self) -> usize {
        1 + self.running
    }

    fn each<C: Send + Sync + 'static, T: Send + 'static>(
        &mut self,
        context: C,
        items: Vec<T>,
        work: fn(&C, &mut T),
    ) -> (C, Vec<T>) {
        self.work(context, items, move |_, context, item| work(context, item))
    }
}
