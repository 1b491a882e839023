//! A tree of caches: one for each piece of an action or predicate, and one for each group of pieces.

pub mod each;
pub mod footprint;
pub mod outputs;

pub mod sift;
pub mod template;

use std::rc::Rc;

use primed_cache::{LOOK_UP, Recording, Role, Row, Trie};
use primed_interp::{Choices, Context, Detail, Machine, Res, Slot, Traits};
use primed_state::Stage;
use primed_value::{Value, deep};

use crate::parts::Closed;
use each::Instances;
use template::{Each, Piece, Template, Templates, Until};

type Bindings = Rc<[(Slot, Value)]>;

pub struct Plan {
    pub trie: Trie,
    pub node: Node,
    bindings: Bindings,
    pub stage: Stage,
}

pub enum Node {
    /// Not reached yet.
    Pending(Rc<Template>),
    Leaf(Piece),
    List(Vec<Plan>, Until),
    Switch(Box<Plan>, Vec<Plan>),
    Each(Box<Instances>),
    Signal {
        inner: Box<Plan>,
        if_found: bool,
        word: u64,
    },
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
    fn new(m: &Machine, node: Node, bindings: Bindings, stage: Stage) -> Self {
        Self {
            // In a small search, filling the caches of groups costs more than it saves.
            trie: if node.is_leaf() {
                Trie::new(Role::Leaf, 0)
            } else {
                Trie::new(Role::Group, m.caches.tuning.warm_up)
            },
            node,
            bindings,
            stage,
        }
    }

    fn part(&self, m: &Machine, template: &Rc<Template>) -> Self {
        Self::new(m, Node::Pending(template.clone()), self.bindings.clone(), self.stage)
    }

    pub fn of_list(m: &Machine, mut parts: Vec<Plan>, until: Until, stage: Stage) -> Self {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        Self::new(m, grouped(m, parts, until, stage), Rc::default(), stage)
    }

    /// Its output is the effects of the steps from the current block.
    pub fn successors(m: &mut Machine, action: &Closed, choices: Choices) -> Self {
        let template = Templates::steps(m, &action.term, choices);
        Self::new(m, Node::Pending(template), action.bindings.as_slice().into(), Stage::STATE)
    }

    fn search(m: &mut Machine, templates: &mut Templates, predicate: &Closed, wanted: bool) -> Self {
        let stage = if predicate.term.has(Traits::NEXT) { Stage::STEP } else { Stage::STATE };
        let cx = Context::new(Detail::Bare).within(&predicate.term.info.free);
        let template = templates.search(m, &predicate.term, wanted, cx);
        Self::new(m, Node::Pending(template), predicate.bindings.as_slice().into(), stage)
    }

    /// It has output if one of the predicates is false.
    pub fn violation<'a>(m: &mut Machine, templates: &mut Templates, all: impl Iterator<Item = &'a Closed>) -> Self {
        let parts = all.map(|predicate| Self::search(m, templates, predicate, false)).collect();
        Self::of_list(m, parts, Until::Found, Stage::STATE)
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
            Self::new(m, Node::Signal { inner, if_found: true, word }, Rc::default(), Stage::STATE)
        };
        let parts = all.iter().zip(0..).map(signal).collect();
        Self::of_list(m, parts, Until::End, Stage::STATE)
    }

    /// `LOGS` is whether a cache above is noting what is read.
    #[inline(always)]
    pub fn append<const LOGS: bool>(&mut self, m: &mut Machine) -> Res<()> {
        if !self.trie.is_on(&m.packed, &mut m.caches) {
            return self.evaluate::<LOGS>(m);
        }
        m.caches.work += LOOK_UP;
        match self.trie.look_up::<LOGS>(&mut m.packed) {
            Some(found) => {
                m.caches.results.append_to(found, &mut m.caches.out);
                Ok(())
            }
            None => self.record(m),
        }
    }

    #[inline(never)]
    fn record(&mut self, m: &mut Machine) -> Res<()> {
        let (mark, recording) = (m.caches.out.len(), Recording::start(&mut m.packed, &m.caches));
        let result = deep(|| self.evaluate::<true>(m));
        let out = std::mem::take(&mut m.caches.out);
        recording.finish(&mut m.packed, &mut m.caches, &mut self.trie, result.ok().map(|()| &out[mark..]));
        m.caches.out = out;
        result
    }

    fn enter(&self, m: &mut Machine) {
        m.stage(self.stage);
        m.bind_all(&self.bindings);
    }

    pub fn evaluate<const LOGS: bool>(&mut self, m: &mut Machine) -> Res<()> {
        let mark = m.caches.out.len();
        match &mut self.node {
            Node::List(parts, until) => {
                for part in parts {
                    part.append::<LOGS>(m)?;
                    if *until == Until::Found && m.caches.out.len() > mark {
                        break;
                    }
                }
            }
            Node::Leaf(piece) => {
                m.stage(self.stage);
                m.bind_all(&self.bindings);
                m.metered(|m| piece(m))?;
            }
            Node::Switch(choose, branches) => {
                choose.append::<LOGS>(m)?;
                let (branch, weight) = (m.caches.out[mark], m.caches.out[mark + 1]);
                m.caches.out.truncate(mark);
                if let Some(branch) = branches.get_mut(branch as usize) {
                    branch.append::<LOGS>(m)?;
                    if weight > 1 {
                        m.caches.effects.catch_up(&m.packed.updates);
                        for effect in &mut m.caches.out[mark..] {
                            *effect = m.caches.effects.multiplied(*effect, weight);
                        }
                    }
                }
            }
            Node::Signal { inner, if_found, word } => {
                inner.evaluate::<LOGS>(m)?;
                let is_found = m.caches.out.len() > mark;
                m.caches.out.truncate(mark);
                m.caches.out.extend((is_found == *if_found).then_some(*word));
            }
            Node::Each(instances) => {
                if let Some(whole) = instances.run::<LOGS>(m, &self.bindings, self.stage)? {
                    m.caches.out.truncate(mark);
                    self.node = Node::Leaf(whole);
                    self.trie.become_leaf();
                    self.evaluate::<LOGS>(m)?;
                }
            }
            Node::Pending(template) => {
                let template = template.clone();
                self.node = self.instantiate(m, &template)?;
                self.evaluate::<LOGS>(m)?;
            }
        }
        Ok(())
    }

    #[cold]
    fn instantiate(&mut self, m: &mut Machine, template: &Template) -> Res<Node> {
        let all = |m: &Machine, templates: &[Rc<Template>]| {
            templates.iter().map(|template| self.part(m, template)).collect::<Vec<_>>()
        };
        m.caches.plans += 1;
        Ok(match template {
            Template::Leaf(piece) => Node::Leaf(piece.clone()),
            Template::List(parts, until) => grouped(m, all(m, parts), *until, self.stage),
            Template::Switch(choose, branches) => Node::Switch(
                Box::new(Self::new(m, Node::Leaf(choose.clone()), self.bindings.clone(), self.stage)),
                all(m, branches),
            ),
            Template::Signal { inner, if_found, word } => {
                Node::Signal { inner: Box::new(self.part(m, inner)), if_found: *if_found, word: *word }
            }
            Template::Each(each) if each.is_rigid => {
                self.enter(m);
                let room =
                    m.caches.tuning.most_elements.min(m.caches.tuning.most_plans.saturating_sub(m.caches.plans) / 8);
                let elements: Vec<Value> = each.domain.elements(m)?.take(room + 1).collect();
                if elements.len() > room {
                    self.trie.become_leaf();
                    return Ok(Node::Leaf(each.unsplit.get(m)));
                }
                let parts = elements.into_iter().map(|element| instance(m, each, &self.bindings, self.stage, element));
                let parts = parts.collect::<Res<_>>()?;
                grouped(m, parts, each.until, self.stage)
            }
            Template::Each(each) => Node::Each(Box::new(Instances::new(each.clone()))),
        })
    }
}

/// Those of a new plan of a loop's body for one element.
fn bindings(m: &mut Machine, each: &Each, outer: &Bindings, element: Value) -> Res<Bindings> {
    m.caches.plans += 1;
    let mut bindings = outer.to_vec();
    for target in each.aliases.iter().chain([&each.domain.target]) {
        m.bind_target(target, element.clone(), each.domain.span)?;
        bindings.extend(target.slots().iter().map(|slot| (*slot, m.cell(*slot).value.clone())));
    }
    Ok(bindings.into())
}

fn instance(m: &mut Machine, each: &Each, outer: &Bindings, stage: Stage, element: Value) -> Res<Plan> {
    bindings(m, each, outer, element).map(|bindings| Plan::new(m, Node::Pending(each.body.clone()), bindings, stage))
}

fn grouped(m: &Machine, mut parts: Vec<Plan>, until: Until, stage: Stage) -> Node {
    while parts.len() > m.caches.tuning.group_size {
        let size = parts.len().div_ceil(parts.len().div_ceil(m.caches.tuning.group_size));
        let mut rest = parts.into_iter().peekable();
        let group =
            || rest.peek().is_some().then(|| Plan::of_list(m, rest.by_ref().take(size).collect(), until, stage));
        parts = std::iter::from_fn(group).collect();
    }
    Node::List(parts, until)
}

/// Too few to gain from being looked up together.
fn are_few(m: &Machine, rows: &[Row]) -> bool {
    rows.len() < m.caches.tuning.least_rows
}
