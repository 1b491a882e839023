//! The order of strings, fields and model values.
//!
//! TLC sorts them by when it first met the same text. It meets the values of the configuration first, then every
//! name in each module as it is parsed, and last the strings of each module, after those of the modules that it uses.

use primed_model::Symbols;
use primed_text::Origin;
use primed_tla_parser::with_stack;

use crate::tree::{ModuleId, Spec};

const TLC_WORDS: &str = include_str!("tlc_words.txt");

/// TLC makes the main module extend this one, to be able to write a trace.
const TRACE_MODULE: &str = "_TLCTrace";

pub fn symbols(spec: &Spec, main: ModuleId, configured: &[String]) -> Symbols {
    let mut graph = Graph { spec, modules: Vec::new() };
    let main = graph.ours(main);
    if let Some(trace) = graph.tlcs(TRACE_MODULE) {
        graph.modules[main].extends.push(trace);
    }
    let mut analyzed = Vec::new();
    graph.analysis_order(main, &mut vec![false; graph.modules.len()], &mut analyzed);
    let names = graph.parse_order(main).into_iter().flat_map(|module| &graph.modules[module].names);
    let strings = analyzed.into_iter().flat_map(|module| &graph.modules[module].strings);
    let mut symbols = Symbols::default();
    for word in configured.iter().map(String::as_str).chain(names.chain(strings).copied()) {
        symbols.intern(word);
    }
    symbols
}

/// A module as TLC would read it. Numbers are positions in [`Graph::modules`].
#[derive(Default)]
struct Reading<'a> {
    id: Option<ModuleId>,
    name: &'a str,
    /// It has no file of its own, so it is parsed along with the module around it.
    is_nested: bool,
    extends: Vec<usize>,
    instantiates: Vec<usize>,
    inner: Vec<usize>,
    names: Vec<&'a str>,
    strings: Vec<&'a str>,
}

impl Reading<'_> {
    fn dependencies(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.extends.iter().chain(&self.instantiates).chain(&self.inner).copied()
    }
}

struct Graph<'a> {
    spec: &'a Spec,
    modules: Vec<Reading<'a>>,
}

impl<'a> Graph<'a> {
    fn ours(&mut self, id: ModuleId) -> usize {
        let module = &self.spec[id];
        let known = self.modules.iter().position(|known| known.id == Some(id));
        if let Some(known) = known.or_else(|| (module.origin == Origin::Library).then(|| self.tlcs(&module.name))?) {
            return known;
        }
        let at = self.modules.len();
        let [names, strings] = [&module.names, &module.strings].map(|words| words.iter().map(String::as_str).collect());
        self.modules.push(Reading {
            id: Some(id),
            name: &module.name,
            is_nested: module.is_nested,
            names,
            strings,
            ..Reading::default()
        });
        let lists = [&module.extends, &module.instantiates, &module.inner];
        let [extends, instantiates, inner] =
            lists.map(|ids| ids.iter().map(|id| with_stack(|| self.ours(*id))).collect());
        let reading = &mut self.modules[at];
        (reading.extends, reading.instantiates, reading.inner) = (extends, instantiates, inner);
        at
    }

    /// TLC's own module of this name, unless the user has one.
    fn tlcs(&mut self, name: &'a str) -> Option<usize> {
        let mut modules = self.spec.modules();
        if let Some((id, _)) =
            modules.find(|(_, module)| module.name == name && module.origin == Origin::File && !module.is_nested)
        {
            return Some(self.ours(id));
        }
        if let Some(known) = self.modules.iter().position(|known| known.id.is_none() && known.name == name) {
            return Some(known);
        }
        let line = TLC_WORDS.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '))?;
        let mut lists = line.split('|').map(|list| list.split_whitespace().collect::<Vec<_>>());
        let [extends, instantiates, names, strings] = [lists.next()?, lists.next()?, lists.next()?, lists.next()?];
        let at = self.modules.len();
        self.modules.push(Reading { name, names, strings, ..Reading::default() });
        self.modules[at].extends = extends.into_iter().filter_map(|name| self.tlcs(name)).collect();
        self.modules[at].instantiates = instantiates.into_iter().filter_map(|name| self.tlcs(name)).collect();
        Some(at)
    }

    /// TLC parses everything that is extended before the next module that is instantiated.
    fn parse_order(&self, main: usize) -> Vec<usize> {
        let mut is_parsed: Vec<bool> = self.modules.iter().map(|module| module.is_nested).collect();
        let mut order = Vec::new();
        let mut next = Some(main);
        while let Some(module) = next {
            is_parsed[module] = true;
            order.push(module);
            let reached = self.reached(main, &is_parsed);
            let extended = reached.iter().flat_map(|module| &module.extends);
            let instantiated = reached.iter().flat_map(|module| &module.instantiates);
            next = extended.chain(instantiated).copied().find(|module| !is_parsed[*module]);
        }
        order
    }

    /// The parsed modules, depth first.
    fn reached(&self, main: usize, is_parsed: &[bool]) -> Vec<&Reading<'a>> {
        let (mut order, mut unseen, mut pending) = (Vec::new(), is_parsed.to_vec(), vec![main]);
        while let Some(module) = pending.pop() {
            if std::mem::take(&mut unseen[module]) {
                order.push(&self.modules[module]);
                pending.extend(self.modules[module].dependencies().rev());
            }
        }
        order
    }

    fn analysis_order(&self, module: usize, seen: &mut [bool], order: &mut Vec<usize>) {
        if !std::mem::replace(&mut seen[module], true) {
            self.modules[module].dependencies().for_each(|used| with_stack(|| self.analysis_order(used, seen, order)));
            order.push(module);
        }
    }
}
