//! A tree of caches: one for each piece of an action or predicate, and one for each group of pieces.

use std::rc::Rc;

use indexmap::IndexMap;
use primed_text::Span;
use rustc_hash::FxBuildHasher;

use super::effects::Effect;
use super::template::{Each, Piece, Template, Templates, Until};
use super::trie::{Recording, Role, Trie};
use crate::compile::action::{Action, Aim, Choices, Flow};
use crate::compile::{Context, Detail};
use crate::machine::{Machine, Res};
use crate::state::Stage;
use crate::temporal::Closed;
use crate::term::{Slot, Term, Traits};
use crate::value::Value;

const GROUP_SIZE: usize = 5;
const MOST_ELEMENTS: usize = 2048;
const MOST_NODES: usize = 1 << 16;

type Bindings = Rc<[(Slot, Value)]>;

pub(crate) struct Plan {
    pub(super) trie: Trie,
    pub(super) node: Node,
    bindings: Bindings,
    pub(super) stage: Stage,
    /// How many rows of batches have gone past its cache.
    pub(super) passed: u64,
}

pub(super) enum Node {
    /// Not reached yet.
    Pending(Rc<Template>),
    Leaf(Piece),
    List(Vec<Plan>, Until),
    Switch(Box<Plan>, Vec<Plan>),
    /// The elements that the set has had, and a cache of which of them it has.
    Each(Rc<Each>, Box<(Trie, IndexMap<Value, Plan, FxBuildHasher>)>),
    Signal {
        inner: Box<Plan>,
        if_found: bool,
        word: u64,
    },
}

/// The end of an action that appends the number of its effect to the output.
pub(super) fn emit(span: Span) -> Action {
    Rc::new(move |m| {
        let values = std::mem::take(&mut m.next.values);
        let result = m.require_assigned(&values, Aim::Next, span).and_then(|()| match m.packed.edits_for(&values) {
            Ok(edits) => {
                let effect = Effect::new(m.action, m.weight, edits);
                m.packed.out.push(m.packed.effects.number(effect));
                Ok(Flow::Continue)
            }
            Err(problem) => Err(m.raise(*problem, span)),
        });
        m.next.values = values;
        result
    })
}

impl Node {
    /// Whether there is no cache below it.
    fn is_leaf(&self) -> bool {
        match self {
            Self::Pending(template) => template.is_leaf(),
            Self::Signal { inner, .. } => inner.node.is_leaf(),
            node => matches!(node, Self::Leaf(_)),
        }
    }
}

impl Plan {
    fn new(node: Node, bindings: Bindings, stage: Stage) -> Self {
        Self {
            trie: Trie::new(if node.is_leaf() { Role::Leaf } else { Role::Group }),
            node,
            bindings,
            stage,
            passed: 0,
        }
    }

    fn part(&self, template: &Rc<Template>) -> Self {
        Self::new(Node::Pending(template.clone()), self.bindings.clone(), self.stage)
    }

    pub(super) fn of_list(mut parts: Vec<Plan>, until: Until, stage: Stage) -> Self {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        Self::new(grouped(parts, until, stage), Rc::default(), stage)
    }

    /// Its output is the effects of the steps from the current block.
    pub fn successors(m: &mut Machine, next: &Term, choices: Choices) -> Self {
        Self::new(Node::Pending(Templates::steps(m, next, choices)), Rc::default(), Stage::STATE)
    }

    fn search(m: &mut Machine, templates: &mut Templates, predicate: &Closed, wanted: bool) -> Self {
        let stage = if predicate.term.has(Traits::NEXT) { Stage::STEP } else { Stage::STATE };
        let cx = Context::new(Detail::Bare).within(&predicate.term.info.free);
        let template = templates.search(m, &predicate.term, wanted, cx);
        Self::new(Node::Pending(template), predicate.bindings.as_slice().into(), stage)
    }

    /// It has output if one of the predicates is false.
    pub fn violation<'a>(m: &mut Machine, templates: &mut Templates, all: impl Iterator<Item = &'a Closed>) -> Self {
        let parts = all.map(|predicate| Self::search(m, templates, predicate, false)).collect();
        Self::of_list(parts, Until::Found, Stage::STATE)
    }

    /// The same, unless there are no predicates.
    pub fn any_violation<'a>(
        m: &mut Machine,
        templates: &mut Templates,
        all: impl Iterator<Item = &'a Closed>,
    ) -> Option<Self> {
        let mut all = all.peekable();
        all.peek().is_some().then(|| Self::violation(m, templates, all))
    }

    /// Its output is the numbers of the predicates that are true.
    pub fn truths(m: &mut Machine, templates: &mut Templates, all: &[Closed]) -> Self {
        let signal = |(predicate, word)| {
            let inner = Box::new(Self::search(m, templates, predicate, true));
            Self::new(Node::Signal { inner, if_found: true, word }, Rc::default(), Stage::STATE)
        };
        Self::of_list(all.iter().zip(0..).map(signal).collect(), Until::End, Stage::STATE)
    }

    /// `LOGS` is whether a cache above is noting what is read.
    #[inline(always)]
    pub(super) fn append<const LOGS: bool>(&mut self, m: &mut Machine) -> Res<()> {
        if !self.trie.is_on(&mut m.packed) {
            return self.evaluate::<LOGS>(m);
        }
        match self.trie.look_up::<LOGS>(&mut m.packed) {
            Some(found) => {
                m.packed.results.append_to(found, &mut m.packed.out);
                Ok(())
            }
            None => self.record(m),
        }
    }

    #[inline(never)]
    fn record(&mut self, m: &mut Machine) -> Res<()> {
        let (mark, recording) = (m.packed.out.len(), Recording::start(&mut m.packed));
        let result = crate::deep(|| self.evaluate::<true>(m));
        let out = std::mem::take(&mut m.packed.out);
        recording.finish(&mut m.packed, &mut self.trie, result.ok().map(|()| &out[mark..]));
        m.packed.out = out;
        result
    }

    fn enter(&self, m: &mut Machine) {
        m.stage(self.stage);
        m.bind_all(&self.bindings);
    }

    pub(super) fn evaluate<const LOGS: bool>(&mut self, m: &mut Machine) -> Res<()> {
        let mark = m.packed.out.len();
        match &mut self.node {
            Node::List(parts, until) => {
                for part in parts {
                    part.append::<LOGS>(m)?;
                    if *until == Until::Found && m.packed.out.len() > mark {
                        break;
                    }
                }
            }
            Node::Leaf(piece) => {
                m.stage(self.stage);
                m.bind_all(&self.bindings);
                piece(m)?;
            }
            Node::Switch(choose, branches) => {
                choose.append::<LOGS>(m)?;
                let (branch, weight) = (m.packed.out[mark], m.packed.out[mark + 1]);
                m.packed.out.truncate(mark);
                if let Some(branch) = branches.get_mut(branch as usize) {
                    branch.append::<LOGS>(m)?;
                    if weight > 1 {
                        for effect in &mut m.packed.out[mark..] {
                            *effect = m.packed.effects.multiplied(*effect, weight);
                        }
                    }
                }
            }
            Node::Signal { inner, if_found, word } => {
                inner.evaluate::<LOGS>(m)?;
                let is_found = m.packed.out.len() > mark;
                m.packed.out.truncate(mark);
                m.packed.out.extend((is_found == *if_found).then_some(*word));
            }
            Node::Each(..) => self.each::<LOGS>(m)?,
            Node::Pending(template) => {
                let template = template.clone();
                self.node = self.instantiate(m, &template)?;
                self.evaluate::<LOGS>(m)?;
            }
        }
        Ok(())
    }

    fn each<const LOGS: bool>(&mut self, m: &mut Machine) -> Res<()> {
        let Node::Each(each, known) = &mut self.node else { return Ok(()) };
        let (trie, parts) = &mut **known;
        let mark = m.packed.out.len();
        let is_on = trie.is_on(&mut m.packed);
        match is_on.then(|| trie.look_up::<LOGS>(&mut m.packed)).flatten() {
            Some(numbers) => m.packed.results.append_to(numbers, &mut m.packed.out),
            None => {
                m.stage(self.stage);
                m.bind_all(&self.bindings);
                let recording = is_on.then(|| Recording::start(&mut m.packed));
                let mut numbers = Vec::new();
                let listed = each.domain.elements(m).and_then(|elements| {
                    for element in elements {
                        if let Some(number) = parts.get_index_of(&element) {
                            numbers.push(number as u64);
                        } else if parts.len() < MOST_ELEMENTS && m.packed.cache_nodes < MOST_NODES {
                            numbers.push(parts.len() as u64);
                            parts.insert(element.clone(), instance(m, each, &self.bindings, self.stage, element)?);
                        } else {
                            return Ok(false);
                        }
                    }
                    Ok(true)
                });
                if let Some(recording) = recording {
                    recording.finish(&mut m.packed, trie, matches!(listed, Ok(true)).then_some(&numbers));
                }
                if !listed? {
                    self.node = Node::Leaf(each.unsplit(m));
                    self.trie.become_leaf();
                    return self.evaluate::<LOGS>(m);
                }
                m.packed.out.extend(numbers);
            }
        }
        let end = m.packed.out.len();
        for at in mark..end {
            parts[m.packed.out[at] as usize].append::<LOGS>(m)?;
            if each.until == Until::Found && m.packed.out.len() > end {
                break;
            }
        }
        m.packed.out.drain(mark..end);
        Ok(())
    }

    #[cold]
    fn instantiate(&mut self, m: &mut Machine, template: &Template) -> Res<Node> {
        let all = |templates: &[Rc<Template>]| templates.iter().map(|template| self.part(template)).collect::<Vec<_>>();
        m.packed.cache_nodes += 1;
        Ok(match template {
            Template::Leaf(piece) => Node::Leaf(piece.clone()),
            Template::List(parts, until) => grouped(all(parts), *until, self.stage),
            Template::Switch(choose, branches) => Node::Switch(
                Box::new(Self::new(Node::Leaf(choose.clone()), self.bindings.clone(), self.stage)),
                all(branches),
            ),
            Template::Signal { inner, if_found, word } => {
                Node::Signal { inner: Box::new(self.part(inner)), if_found: *if_found, word: *word }
            }
            Template::Each(each) if each.is_rigid => {
                self.enter(m);
                let room = MOST_ELEMENTS.min(MOST_NODES.saturating_sub(m.packed.cache_nodes) / 8);
                let elements: Vec<Value> = each.domain.elements(m)?.take(room + 1).collect();
                if elements.len() > room {
                    self.trie.become_leaf();
                    return Ok(Node::Leaf(each.unsplit(m)));
                }
                let parts = elements.into_iter().map(|element| instance(m, each, &self.bindings, self.stage, element));
                grouped(parts.collect::<Res<_>>()?, each.until, self.stage)
            }
            Template::Each(each) => Node::Each(each.clone(), Box::new((Trie::new(Role::Leaf), IndexMap::default()))),
        })
    }
}

fn instance(m: &mut Machine, each: &Each, outer: &Bindings, stage: Stage, element: Value) -> Res<Plan> {
    m.packed.cache_nodes += 1;
    each.domain.bind(m, element)?;
    let own = each.domain.target.slots().iter().map(|slot| (*slot, m.cell(*slot).value.clone()));
    Ok(Plan::new(Node::Pending(each.body.clone()), outer.iter().cloned().chain(own).collect(), stage))
}

fn grouped(mut parts: Vec<Plan>, until: Until, stage: Stage) -> Node {
    while parts.len() > GROUP_SIZE {
        let size = parts.len().div_ceil(parts.len().div_ceil(GROUP_SIZE));
        let mut rest = parts.into_iter().peekable();
        let group = || rest.peek().is_some().then(|| Plan::of_list(rest.by_ref().take(size).collect(), until, stage));
        parts = std::iter::from_fn(group).collect();
    }
    Node::List(parts, until)
}
