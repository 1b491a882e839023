//! A loop over a set that depends on the state, with a plan for each element that the set has had.

use std::rc::Rc;

use indexmap::IndexMap;
use primed_cache::{Recording, Role, Trie};
use primed_interp::{Machine, Res};
use primed_state::{Item, Shapes, Stage, Update};
use primed_value::{ShapeId, Value};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::template::{Each, Piece, Until};
use super::{Bindings, Node, Plan, bindings, instance};

/// In the result of a domain's cache, this comes before the part whose keys the domain is.
const COLLECTION: u64 = u64::MAX;

pub struct Instances {
    each: Rc<Each>,
    /// Gives the numbers of the elements that the set has.
    domain: Trie,
    elements: IndexMap<Value, Plan, FxBuildHasher>,
    collections: Vec<(ShapeId, Entries)>,
}

/// The plans for the entries of a collection. Most entries, such as messages of another kind, have none.
#[derive(Default)]
struct Entries {
    /// By the number of an entry.
    uses: Vec<Use>,
    plans: Vec<Plan>,
    /// How many of the layout's updates it has taken into account.
    updates_seen: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Unknown,
    /// The body has no output for the entry, whatever else is in the state.
    Silent,
    Plan(u32),
}

/// There is no room for another plan.
struct Full;

impl Instances {
    pub fn new(each: Rc<Each>) -> Self {
        Self { each, domain: Trie::new(Role::Leaf, 0), elements: IndexMap::default(), collections: Vec::new() }
    }

    /// Appends the loop's output. If the elements are too many, it gives a piece that runs the whole loop instead.
    pub(super) fn run<const LOGS: bool>(
        &mut self,
        m: &mut Machine,
        outer: &Bindings,
        stage: Stage,
    ) -> Res<Option<Piece>> {
        let mark = m.caches.out.len();
        let is_on = self.domain.is_on(&m.packed, &mut m.caches);
        match is_on.then(|| self.domain.look_up::<LOGS>(&mut m.packed)).flatten() {
            Some(numbers) => m.caches.results.append_to(numbers, &mut m.caches.out),
            None => {
                m.stage(stage);
                m.bind_all(outer);
                let recording = is_on.then(|| Recording::start(&mut m.packed, &m.caches));
                let listed = self.list(m, outer, stage);
                if let Some(recording) = recording {
                    let numbers = listed.as_ref().ok().and_then(|listed| listed.as_deref().ok());
                    recording.finish(&mut m.packed, &mut m.caches, &mut self.domain, numbers);
                }
                let Ok(numbers) = listed? else { return Ok(Some(self.each.unsplit.get(m))) };
                m.caches.out.extend(numbers);
            }
        }
        if let [COLLECTION, shape] = m.caches.out[mark..] {
            m.caches.out.truncate(mark);
            let done = self.run_entries::<LOGS>(m, ShapeId(shape as u32), outer, stage)?;
            return Ok(done.err().map(|Full| self.each.unsplit.get(m)));
        }
        let end = m.caches.out.len();
        for at in mark..end {
            self.elements[m.caches.out[at] as usize].append::<LOGS>(m)?;
            if self.each.until == Until::Found && m.caches.out.len() > end {
                break;
            }
        }
        m.caches.out.drain(mark..end);
        Ok(None)
    }

    fn list(&mut self, m: &mut Machine, outer: &Bindings, stage: Stage) -> Res<Result<Vec<u64>, Full>> {
        if let Some(shape) = self.each.domain.collection(m)? {
            return Ok(Ok(vec![COLLECTION, shape.0.into()]));
        }
        let mut numbers = Vec::new();
        for element in self.each.domain.elements(m)? {
            if let Some(number) = self.elements.get_index_of(&element) {
                numbers.push(number as u64);
            } else if self.elements.len() < m.caches.tuning.most_elements && m.caches.plans < m.caches.tuning.most_plans
            {
                numbers.push(self.elements.len() as u64);
                self.elements.insert(element.clone(), instance(m, &self.each, outer, stage, element)?);
            } else {
                return Ok(Err(Full));
            }
        }
        Ok(Ok(numbers))
    }

    fn run_entries<const LOGS: bool>(
        &mut self,
        m: &mut Machine,
        shape: ShapeId,
        outer: &Bindings,
        stage: Stage,
    ) -> Res<Result<(), Full>> {
        let Some(loaded) = m.packed.load(shape) else { return Ok(Err(Full)) };
        if LOGS {
            m.packed.log_collection(shape);
        }
        let at = self.collections.iter().position(|(own, _)| *own == shape).unwrap_or_else(|| {
            self.collections.push((shape, Entries::default()));
            self.collections.len() - 1
        });
        let (entries, mark) = (&mut self.collections[at].1, m.caches.out.len());
        entries.catch_up(&m.packed.updates);
        let is_wanted = |item: &&Item| entries.uses.get(item.entry as usize) != Some(&Use::Silent);
        let mut items = SmallVec::<[Item; 16]>::new();
        for item in m.packed.items(loaded).iter().filter(is_wanted) {
            items.push(*item);
        }
        if LOGS {
            // That an entry is silent may rest on any part that has only ever had one value.
            m.packed.touched = Shapes::MAX;
        }
        for item in items {
            let known = entries.uses.get(item.entry as usize).copied().unwrap_or(Use::Unknown);
            if known == Use::Unknown && m.caches.plans >= m.caches.tuning.most_plans {
                return Ok(Err(Full));
            }
            m.packed.give(shape, item);
            let result = match known {
                Use::Plan(number) => {
                    let plan = &mut entries.plans[number as usize];
                    // An entry is met too seldom to fill a tree of caches, so it gets one only if a single cache does not pay.
                    if plan.trie.is_resting() && matches!(plan.node, Node::Leaf(_)) && !self.each.body.is_leaf() {
                        *plan = plan.part(m, &self.each.body);
                    }
                    plan.append::<LOGS>(m)
                }
                _ => {
                    let key = m.packed.key_value(shape, item).clone();
                    entries.meet(m, item, |m| {
                        let (bindings, piece) = (bindings(m, &self.each, outer, key)?, self.each.unsplit_body.get(m));
                        Ok(Plan::new(m, Node::Leaf(piece), bindings, stage))
                    })
                }
            };
            m.packed.take_back();
            result?;
            if self.each.until == Until::Found && m.caches.out.len() > mark {
                break;
            }
        }
        Ok(Ok(()))
    }
}

impl Entries {
    #[inline]
    fn catch_up(&mut self, updates: &[Update]) {
        let new = &updates[std::mem::replace(&mut self.updates_seen, updates.len())..];
        if new.iter().any(|update| matches!(update, Update::Voided(_))) {
            self.uses.iter_mut().filter(|known| **known == Use::Silent).for_each(|known| *known = Use::Unknown);
        }
    }

    /// Runs a new plan for an entry, and keeps it unless it has no output and has read nothing else.
    #[cold]
    fn meet(&mut self, m: &mut Machine, item: Item, new: impl FnOnce(&mut Machine) -> Res<Plan>) -> Res<()> {
        let (plans, mark, disturbances) = (m.caches.plans, m.caches.out.len(), m.packed.disturbances);
        let mut plan = new(m)?;
        let (start, outer) = (m.packed.reads.len(), m.packed.reads_from);
        m.packed.reads_from = start;
        let result = plan.append::<true>(m);
        m.packed.reads_from = outer;
        let is_silent = result.is_ok()
            && (mark, disturbances) == (m.caches.out.len(), m.packed.disturbances)
            && m.packed.reads[start..].iter().all(|question| m.packed.is_given(*question));
        self.uses.resize(self.uses.len().max(item.entry as usize + 1), Use::Unknown);
        self.uses[item.entry as usize] = if is_silent { Use::Silent } else { Use::Plan(self.plans.len() as u32) };
        if is_silent {
            plan.trie.clear(&mut m.caches);
            m.caches.plans = plans;
        } else {
            self.plans.push(plan);
        }
        result
    }
}
