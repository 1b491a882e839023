//! The threads of a search. They go through a list of items together, and each takes the next that nobody has.
//!
//! What the items need is moved to the threads and back, so nothing is locked while they work.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::Scope;
use std::time::Duration;

use primed_system::{Instant, Recent, STACK_BYTES, TransitionSystem};

/// Waking a thread takes about as long, so it is cheaper to wait this long awake.
const SPIN: Duration = Duration::from_micros(150);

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

/// What one thread has to itself. It takes the items of a list in their order.
pub(crate) struct Hand<'a, W> {
    pub worker: &'a mut W,
    pub recent: Recent,
    pub number: usize,
}

trait Work<W>: Send + Sync {
    fn join(&self, hand: &mut Hand<W>);
}

struct List<C, T, F> {
    context: C,
    items: Vec<Mutex<T>>,
    next: AtomicUsize,
    work: F,
}

impl<W, C: Send + Sync, T: Send, F: Fn(&mut Hand<W>, &C, &mut T) + Send + Sync> Work<W> for List<C, T, F> {
    fn join(&self, hand: &mut Hand<W>) {
        while let Some(item) = self.items.get(self.next.fetch_add(1, Ordering::Relaxed)) {
            (self.work)(hand, &self.context, &mut locked(item));
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Board<'env, W> {
    work: Mutex<Option<Arc<dyn Work<W> + 'env>>>,
    /// Counts the lists, and is `CLOSED` at the end.
    posted: AtomicU64,
    /// The threads that have the list.
    busy: AtomicUsize,
    has_work: Condvar,
    is_done: Condvar,
}

const CLOSED: u64 = u64::MAX;

impl<W> Board<'_, W> {
    /// Whoever makes the condition true must hold the lock while doing so.
    fn wait(&self, signal: &Condvar, is_over: impl Fn() -> bool) {
        let start = Instant::now();
        while !is_over() {
            if start.elapsed() > SPIN {
                return drop(signal.wait_while(locked(&self.work), |_| !is_over()));
            }
            std::thread::yield_now();
        }
    }

    fn serve(&self, mut hand: Hand<W>) {
        let mut seen = 0;
        while seen != CLOSED {
            self.wait(&self.has_work, || self.posted.load(Ordering::Acquire) != seen);
            let posted = locked(&self.work);
            seen = self.posted.load(Ordering::Acquire);
            // The list is let go of before the thread leaves.
            let (_busy, work) = (Busy::new(self), posted.clone());
            drop(posted);
            work.inspect(|work| work.join(&mut hand));
        }
    }
}

/// Leaves the list even in a panic, so that nobody waits for ever.
struct Busy<'a, 'env, W>(&'a Board<'env, W>);

impl<'a, 'env, W> Busy<'a, 'env, W> {
    fn new(board: &'a Board<'env, W>) -> Self {
        board.busy.fetch_add(1, Ordering::AcqRel);
        Self(board)
    }
}

impl<W> Drop for Busy<'_, '_, W> {
    fn drop(&mut self) {
        let _lock = locked(&self.0.work);
        if self.0.busy.fetch_sub(1, Ordering::AcqRel) == 1 {
            self.0.is_done.notify_one();
        }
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
    let (list, posted, busy, has_work, is_done) = Default::default();
    let board = Arc::new(Board { work: list, posted, busy, has_work, is_done });
    let own = Hand { worker: own, recent: Recent::default(), number: 0 };
    let later = (threads.saturating_sub(1), Instant::now() + alone);
    std::thread::scope(|scope| {
        work(&mut Crew { system, own, board, scope, later, running: 0, in_lists: Duration::ZERO })
    })
}

impl<S: TransitionSystem> Drop for Crew<'_, '_, S> {
    fn drop(&mut self) {
        let _lock = locked(&self.board.work);
        self.board.posted.store(CLOSED, Ordering::Release);
        self.board.has_work.notify_all();
    }
}

impl<'env, S: TransitionSystem> Crew<'_, 'env, S> {
    fn start_threads(&mut self) {
        for _ in 0..std::mem::take(&mut self.later.0) {
            let (system, board, number) = (self.system, self.board.clone(), self.running + 1);
            let serve = move || board.serve(Hand { worker: &mut system.worker(), recent: Recent::default(), number });
            // With fewer threads than asked for, the result is the same.
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(self.scope, serve);
            self.running += usize::from(thread.is_ok());
        }
    }

    pub fn work<C: Send + Sync + 'env, T: Send + 'env>(
        &mut self,
        context: C,
        mut items: Vec<T>,
        work: impl Fn(&mut Hand<S::Worker>, &C, &mut T) + Send + Sync + 'env,
    ) -> (C, Vec<T>) {
        let start = Instant::now();
        if self.later.0 > 0 && start >= self.later.1 {
            self.start_threads();
        }
        let done = if self.running == 0 || items.len() <= 1 {
            items.iter_mut().for_each(|item| work(&mut self.own, &context, item));
            (context, items)
        } else {
            self.share(List { context, items: items.into_iter().map(Mutex::new).collect(), next: 0.into(), work })
        };
        self.in_lists += start.elapsed();
        done
    }

    fn share<C: 'env, T: 'env, F: 'env>(&mut self, list: List<C, T, F>) -> (C, Vec<T>)
    where
        List<C, T, F>: Work<S::Worker>,
    {
        let (board, list) = (&self.board, Arc::new(list));
        {
            let mut posted = locked(&board.work);
            *posted = Some(list.clone());
            board.posted.fetch_add(1, Ordering::AcqRel);
        }
        board.has_work.notify_all();
        list.join(&mut self.own);
        *locked(&board.work) = None;
        board.wait(&board.is_done, || board.busy.load(Ordering::Acquire) == 0);
        let List { context, items, .. } = Arc::into_inner(list).expect("no other thread has the list");
        (context, items.into_iter().map(|item| item.into_inner().expect("no thread has panicked")).collect())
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
