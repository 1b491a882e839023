//! Sorts modules and declarations by what they use, and reports cycles.

use primed_quint_parser::ast::{Ast, DeclId, DeclKind, Item, Module};
use primed_text::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use crate::codes;

/// For each node, the nodes that it uses and where.
type Graph = Vec<Vec<(usize, Span)>>;

/// Nodes, each with its use of the next.
type Cycle = Vec<(usize, Span)>;

/// The labels of a long cycle stop here.
const SHOWN_STEPS: usize = 8;

fn sort(graph: &Graph) -> (Vec<usize>, Vec<Cycle>) {
    #[derive(Clone, Copy)]
    enum Mark {
        New,
        AtDepth(usize),
        Done,
    }
    let mut marks = vec![Mark::New; graph.len()];
    let (mut sorted, mut cycles) = (Vec::new(), Vec::new());
    for root in 0..graph.len() {
        let mut path = Vec::from_iter(matches!(marks[root], Mark::New).then_some((root, 0)));
        while let Some(&(node, edge)) = path.last() {
            let depth = path.len() - 1;
            marks[node] = Mark::AtDepth(depth);
            path[depth].1 += 1;
            match graph[node].get(edge).map(|(next, _)| (*next, marks[*next])) {
                Some((next, Mark::New)) => path.push((next, 0)),
                Some((_, Mark::AtDepth(start))) => {
                    if cycles.last().is_none_or(|last: &Cycle| last[0].0 != path[start].0) {
                        let steps = path[start..].iter().take(SHOWN_STEPS);
                        cycles.push(steps.map(|(node, next_edge)| (*node, graph[*node][next_edge - 1].1)).collect());
                    }
                }
                Some((_, Mark::Done)) => {}
                None => {
                    marks[node] = Mark::Done;
                    sorted.push(node);
                    path.pop();
                }
            }
        }
    }
    (sorted, cycles)
}

pub fn modules<'a>(modules: &'a [Module], errors: &mut Vec<Diagnostic>) -> Vec<&'a Module> {
    let mut numbers: FxHashMap<&str, usize> = FxHashMap::default();
    for (number, Module { name, .. }) in modules.iter().enumerate() {
        let first = *numbers.entry(&name.text).or_insert(number);
        if first != number {
            let error = Diagnostic::error(codes::DUPLICATE_NAME, format!("two modules are named `{}`", name.text));
            let error = error.label(name.span, "the second").label(modules[first].name.span, "the first");
            errors.push(error.help("rename one of them: all files of a spec share the names of modules"));
        }
    }
    let imported = |item: &Item| match item {
        Item::Import(import) | Item::Export(import) => Some((*numbers.get(&*import.module.text)?, import.module.span)),
        Item::Decl(_) => None,
    };
    let (sorted, cycles) =
        sort(&modules.iter().map(|module| module.items.iter().filter_map(imported).collect()).collect());
    for cycle in cycles {
        let first = &modules[cycle[0].0].name;
        let mut error = Diagnostic::error(codes::IMPORT_CYCLE, format!("the module `{}` imports itself", first.text))
            .label(first.span, "the cycle starts here")
            .help("move what the modules share into a module of its own");
        for (module, span) in cycle {
            error = error.label(span, format!("`{}` imports this", modules[module].name.text));
        }
        errors.push(error);
    }
    sorted.into_iter().map(|number| &modules[number]).collect()
}

pub fn declarations(
    ast: &Ast,
    decls: &[DeclId],
    uses: &[Vec<(DeclId, Span)>],
    errors: &mut Vec<Diagnostic>,
) -> Vec<DeclId> {
    let numbers: FxHashMap<DeclId, usize> = decls.iter().copied().zip(0..).collect();
    let numbered = |(decl, span): &(DeclId, Span)| Some((*numbers.get(decl)?, *span));
    let (sorted, cycles) = sort(&uses.iter().map(|used| used.iter().filter_map(numbered).collect()).collect());
    for cycle in cycles {
        let first = &ast[decls[cycle[0].0]];
        let help = match first.kind {
            DeclKind::Type { .. } => "Quint has no recursive types: keep the parts in a map, and refer to them by key",
            _ => "Quint has no recursion: iterate with `fold` over a set, or `foldl` over a list",
        };
        let message = format!("`{}` is defined in terms of itself", first.name.text);
        let mut error = Diagnostic::error(codes::RECURSION, message).help(help);
        for (node, span) in cycle {
            error = error.label(span, format!("`{}` uses this", ast[decls[node]].name.text));
        }
        errors.push(error);
    }
    sorted.into_iter().map(|number| decls[number]).collect()
}
