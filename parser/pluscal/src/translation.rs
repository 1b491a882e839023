//! Takes an algorithm through the stages of a translation.

use primed_text::{Diagnostic, Span};
use primed_tla_parser::ast::Unit;
use primed_tla_parser::{parse_declarations, parse_declarations_in, parse_expression_in};

use crate::ast::{Algorithm, Name};
use crate::checksum::{self, Bullets};
use crate::layout::Keyword;
use crate::map::SourceMap;
use crate::options::Options;
use crate::outline::Outline;
use crate::steps::Control;
use crate::{emit, labels, lexer, macros, names, parser};

pub struct Translation {
    pub algorithm: Algorithm,
    pub options: Options,
    control: Control,
    /// Whole lines, each ended by a line feed.
    pub text: String,
    map: SourceMap,
    /// The same text parsed, with its spans in the algorithm.
    pub units: Vec<Unit>,
    pub added_labels: Vec<Name>,
    pub outline: Outline,
}

/// `options` include those of the file.
pub fn translate(source: &str, keyword: Keyword, options: Options) -> Result<Translation, Vec<Diagnostic>> {
    let file = keyword.span.file;
    let tokens = lexer::lex(source, file, keyword.span.end as usize);
    let (mut algorithm, expressions) = parser::parse(&tokens, keyword, &options).map_err(|error| vec![error])?;
    let mut outline = Outline::of_macros(&algorithm, &options);
    macros::expand(&mut algorithm).map_err(|error| vec![error])?;
    let added_labels = labels::complete(&mut algorithm, &options)?;
    let names = names::resolve(&mut algorithm).map_err(|error| vec![error])?;
    let control = Control::of(&algorithm, &options);
    let (text, map) = emit::emit(&algorithm, &names.entries, control, &options).map_err(|error| vec![error])?;
    outline.add(&algorithm, names);

    let parsed = parse_declarations(&text, file);
    let mut translation =
        Translation { algorithm, options, control, text, map, units: Vec::new(), added_labels, outline };
    if !parsed.diagnostics.is_empty() {
        return Err(translation.syntax_errors(source, &expressions, parsed.diagnostics));
    }
    let mut units = parsed.tree.map(|module| module.units).unwrap_or_default();
    units.iter_mut().for_each(|unit| unit.map_spans(&|span| translation.source_of(span)));
    translation.units = units;
    Ok(translation)
}

impl Translation {
    /// The place in the algorithm of a span of [`Self::text`].
    pub fn source_of(&self, generated: Span) -> Span {
        self.map.source(generated.range()).unwrap_or(self.algorithm.name.span)
    }

    pub fn checksum(&self, bullets: Bullets) -> u32 {
        checksum::of_algorithm(&self.algorithm, self.control, &self.options, bullets)
    }

    /// An error is clearest in the expression as it was written. But only the translation shows that there is one,
    /// since the argument of a macro need not be an expression by itself.
    fn syntax_errors(&self, source: &str, expressions: &[Span], mut generated: Vec<Diagnostic>) -> Vec<Diagnostic> {
        let definitions = self.algorithm.definitions.span().map(|span| parse_declarations_in(source, span).diagnostics);
        let others = expressions.iter().flat_map(|span| parse_expression_in(source, *span).diagnostics);
        let mut errors: Vec<Diagnostic> = definitions.into_iter().flatten().chain(others).take(20).collect();
        if errors.is_empty() {
            generated
                .iter_mut()
                .flat_map(|error| &mut error.labels)
                .for_each(|label| label.span = self.source_of(label.span));
            errors = generated;
        }
        errors.sort_by_key(Diagnostic::span);
        errors.dedup();
        errors
    }
}
