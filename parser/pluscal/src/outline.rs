//! What an editor and a trace need to know of an algorithm, beyond what its translation shows.

use primed_text::Span;
use rustc_hash::FxHashMap;

use crate::ast::{Algorithm, Name, StmtKind, statements};
use crate::names::{Names, Sort};
use crate::options::Options;

#[derive(Clone, Debug)]
pub struct Outline {
    pub span: Span,
    /// The algorithm's name, which is also the place of every name that the translation makes up.
    pub name: Span,
    /// Whether the file has the option `-termination`.
    pub checks_termination: bool,
    /// The algorithm first.
    pub symbols: Vec<Symbol>,
    /// Each use of a label, a procedure, a macro or a macro's parameter, with the name that declares it.
    pub links: Vec<(Span, Span)>,
    /// For the action of each label, `process Name` or `procedure Name`.
    pub owners: FxHashMap<String, String>,
    /// The words of the translation in the file that may be names. The module's tree points past them.
    pub mentions: Vec<Span>,
    /// The file with the translation that is checked, if that is not the one in it.
    pub retranslated: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Symbol {
    /// As the translation has it.
    pub name: String,
    pub kind: SymbolKind,
    pub name_span: Span,
    /// One line, such as `label Read of process Client`.
    pub signature: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Algorithm,
    /// With its whole text.
    Macro(Span),
    /// With the macro's text.
    MacroParameter(Span),
    /// A variable, a label, a process or a procedure, which the translation declares too.
    Declared,
}

impl Outline {
    /// Before the macros are expanded, which leaves no trace of them.
    pub(crate) fn of_macros(algorithm: &Algorithm, options: &Options) -> Self {
        let symbol =
            |name: &Name, kind, signature| Symbol { name: name.text.clone(), kind, name_span: name.span, signature };
        let signature = format!("algorithm {}", algorithm.name.text);
        let mut outline = Self {
            span: algorithm.span,
            name: algorithm.name.span,
            checks_termination: options.checks_termination,
            symbols: vec![symbol(&algorithm.name, SymbolKind::Algorithm, signature)],
            links: Vec::new(),
            owners: FxHashMap::default(),
            mentions: Vec::new(),
            retranslated: None,
        };
        for found in &algorithm.macros {
            let params: Vec<&str> = found.params.iter().map(|param| &*param.text).collect();
            let signature = format!("macro {}({})", found.name.text, params.join(", "));
            outline.symbols.push(symbol(&found.name, SymbolKind::Macro(found.span), signature));
            let param = |name: &Name| symbol(name, SymbolKind::MacroParameter(found.span), name.text.clone());
            outline.symbols.extend(found.params.iter().map(param));
            for (text, span) in statements(&found.body).flat_map(|stmt| stmt.kind.names()) {
                outline
                    .links
                    .extend(found.params.iter().find(|param| param.text == text).map(|param| (span, param.span)));
            }
        }
        let bodies =
            algorithm.macros.iter().map(|found| &found.body).chain(algorithm.routines().map(|found| &found.body));
        for stmt in bodies.flat_map(|body| statements(body)) {
            if let StmtKind::Macro(name, _) = &stmt.kind {
                let called = algorithm.macros.iter().find(|found| found.name.text == name.text);
                outline.links.extend(called.map(|found| (name.span, found.name.span)));
            }
        }
        outline
    }

    pub(crate) fn add(&mut self, algorithm: &Algorithm, names: Names) {
        self.links.extend(names.links);
        for entry in names.entries {
            let mut signature = entry.description();
            signature[..1].make_ascii_lowercase();
            if let Some(procedure) = algorithm.procedure(&entry.name).filter(|_| entry.sort == Sort::Procedure) {
                let params: Vec<&str> = procedure.params.iter().map(|param| &*param.name.text).collect();
                signature += &format!("({})", params.join(", "));
            }
            if entry.name != entry.written.text {
                signature += &format!(", named {} in TLA+", entry.name);
            }
            if let (Sort::Label, Some((kind, owner))) = (entry.sort, entry.owner) {
                self.owners.insert(entry.name.clone(), format!("{kind} {owner}"));
            }
            let kind = SymbolKind::Declared;
            self.symbols.push(Symbol { name: entry.name, kind, name_span: entry.written.span, signature });
        }
    }
}
