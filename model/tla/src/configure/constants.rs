//! The values of constants, and overrides of definitions.

use primed_model::{Builtin, Goal, Request};
use primed_pluscal::DEFAULT_VALUE;
use primed_text::{Diagnostic, Origin, Severity, Span};
use primed_tla_parser::ast::Name;
use primed_tla_parser::config::{Config, Meaning, Setting, Value, ValueKind};
use rustc_hash::FxHashMap;

use super::lookup;
use crate::codes;
use crate::resolve::{Resolver, count};
use crate::tree::{EntityId, EntityKind, InstanceId, Level, NodeId, NodeKind, Path, Target};

pub enum Override {
    /// One row without arguments, or an operator's table.
    Values(Vec<Row>),
    Definition(Target),
}

pub struct Row {
    pub args: Vec<NodeId>,
    pub value: NodeId,
}

#[derive(PartialEq, Eq)]
enum Reach {
    /// Uses that go through exactly these instances, as the name does in the main module.
    Through(Vec<InstanceId>),
    /// `<- [M]`: every use.
    Everywhere,
}

#[derive(Default)]
pub struct Overrides(FxHashMap<EntityId, Vec<(Reach, Override)>>);

impl Overrides {
    pub fn find(&self, entity: EntityId, path: &Path) -> Option<&Override> {
        let entries = self.0.get(&entity)?;
        let exact = |(reach, _): &&(Reach, Override)| matches!(reach, Reach::Through(via) if via.iter().eq(path.iter().map(|step| &step.0)));
        let entry =
            entries.iter().find(exact).or_else(|| entries.iter().find(|(reach, _)| *reach == Reach::Everywhere));
        entry.map(|(_, replacement)| replacement)
    }

    /// The last setting of a name wins, except that the rows of a table add up.
    fn set(&mut self, entity: EntityId, reach: Reach, replacement: Override) {
        let entries = self.0.entry(entity).or_default();
        match (entries.iter_mut().find(|(earlier, _)| *earlier == reach), replacement) {
            (Some((_, Override::Values(rows))), Override::Values(more))
                if rows.iter().take(1).chain(&more).all(|row| !row.args.is_empty()) =>
            {
                rows.extend(more);
            }
            (Some((_, earlier)), replacement) => *earlier = replacement,
            (None, replacement) => entries.push((reach, replacement)),
        }
    }
}

/// Also returns the strings and model values that the configuration names, in order.
pub fn constants(resolver: &mut Resolver, config: &Config, request: &Request) -> (Overrides, Vec<String>) {
    let mut reader = Reader { resolver, config, overrides: Overrides::default(), words: Vec::new() };
    // TLC applies `<-` after `=`, wherever each is written.
    let (values, replacements): (Vec<_>, Vec<_>) =
        config.constants.iter().partition(|setting| matches!(setting.meaning, Meaning::Value { .. }));
    for setting in values.into_iter().chain(replacements) {
        if let Err(diagnostic) = reader.setting(setting) {
            reader.resolver.report(diagnostic);
        }
    }
    for (name, text) in &request.constants {
        if let Err(error) = reader.flag(name, text) {
            reader.resolver.report(error);
        }
    }
    reader.default_value();
    if request.goal == Goal::Explore && request.constant_init.is_none() && !reader.resolver.has_errors() {
        reader.demand_values();
    }
    (reader.overrides, reader.words)
}

struct Reader<'a, 'b> {
    resolver: &'a mut Resolver<'b>,
    config: &'a Config,
    overrides: Overrides,
    words: Vec<String>,
}

impl Reader<'_, '_> {
    fn setting(&mut self, setting: &Setting) -> Result<(), Diagnostic> {
        let (entity, reach, replacement) = match &setting.meaning {
            Meaning::Definition(name) => {
                let (entity, reach) = self.subject(&setting.name, setting.module.as_ref())?;
                (entity, reach, Override::Definition(self.replacement(setting, entity, name)?))
            }
            Meaning::Value { args, value } => {
                let row = Row { args: args.iter().map(|arg| self.value(arg)).collect(), value: self.value(value) };
                let (entity, reach) = match self.subject(&setting.name, setting.module.as_ref()) {
                    Ok(subject) => subject,
                    Err(error) if error.code != codes::CONFIG_UNKNOWN_NAME => return Err(error),
                    // TLC ignores a value for a name that the spec lacks, and `a = a` is a common way to list model values.
                    Err(_) if matches!(&value.kind, ValueKind::Model(name) if *name == setting.name.text) => {
                        return Ok(());
                    }
                    Err(error) => return Err(Diagnostic { severity: Severity::Warning, ..error }),
                };
                if !args.is_empty() {
                    self.check_arity(entity, &setting.name, args.len())?;
                }
                (entity, reach, Override::Values(vec![row]))
            }
        };
        self.overrides.set(entity, reach, replacement);
        Ok(())
    }

    fn flag(&mut self, name: &str, text: &str) -> Result<(), Diagnostic> {
        let file = self.resolver.sources.add("--const", Origin::Argument, format!("{name}={text}"));
        let name = Name { text: name.to_owned(), span: Span::new(file, 0..name.len()) };
        let (entity, reach) = self.subject(&name, None)?;
        self.check_arity(entity, &name, 0)?;
        let Some(value) = self.resolver.argument("--const", text, Some(&name.text)) else { return Ok(()) };
        self.check_constant(entity, value, self.resolver.spec[value].span)?;
        self.overrides.set(entity, reach, Override::Values(vec![Row { args: Vec::new(), value }]));
        Ok(())
    }

    /// What the left side of a setting names.
    fn subject(&self, name: &Name, module: Option<&Name>) -> Result<(EntityId, Reach), Diagnostic> {
        let spec = &self.resolver.spec;
        let (target, reach) = match module {
            None => {
                let target = lookup(spec, self.resolver.names(), name)?;
                let is_shared = spec.is_closed(spec[target.entity].module)
                    && !target.via.is_empty()
                    && target.via.iter().all(|instance| spec[*instance].name.is_none());
                (target.entity, if is_shared { Reach::Everywhere } else { Reach::Through(target.via) })
            }
            Some(module) => {
                let Some((_, found)) = spec.modules().find(|(_, found)| found.name == module.text) else {
                    let error = Diagnostic::error(
                        codes::CONFIG_UNKNOWN_NAME,
                        format!("the spec does not use a module `{}`", module.text),
                    );
                    return Err(error
                        .label(module.span, "unknown module")
                        .help("name the module that has the definition"));
                };
                (lookup(spec, &found.scope, name)?.entity, Reach::Everywhere)
            }
        };
        if matches!(spec[target].kind, EntityKind::Variable) {
            let error = Diagnostic::error(
                codes::CONFIG_BAD_OVERRIDE,
                format!("`{}` is a variable, so it cannot be set here", name.text),
            );
            return Err(error
                .label(name.span, "not a constant or a definition")
                .help("give it its first value in the initial predicate"));
        }
        Ok((target, reach))
    }

    fn replacement(&self, setting: &Setting, entity: EntityId, name: &Name) -> Result<Target, Diagnostic> {
        let spec = &self.resolver.spec;
        let target = lookup(spec, self.resolver.names(), name)?;
        let module = |setting: &Setting| setting.module.as_ref().map(|module| module.text.clone());
        let replaces = |other: &&Setting| {
            other.name.text == name.text
                && module(other) == module(setting)
                && matches!(other.meaning, Meaning::Definition(_))
        };
        if let Some(other) = self.config.constants.iter().find(replaces) {
            let error = Diagnostic::error(
                codes::CONFIG_BAD_OVERRIDE,
                format!("`{}` is both a replacement and replaced", name.text),
            );
            return Err(error
                .label(name.span, "used here")
                .label(other.name.span, "replaced here")
                .help("name the final definition on the right of each `<-`"));
        }
        self.check_arity(entity, name, spec[target.entity].arity)?;
        if let Some(body) = spec[target.entity].definition().and_then(|definition| definition.body) {
            self.check_constant(entity, body, name.span)?;
        }
        Ok(target)
    }

    fn check_arity(&self, entity: EntityId, written: &Name, arity: usize) -> Result<(), Diagnostic> {
        let entity = &self.resolver.spec[entity];
        if entity.arity == arity {
            return Ok(());
        }
        let wanted = count(entity.arity, "argument");
        Err(Diagnostic::error(codes::CONFIG_WRONG_ARITY, format!("`{}` takes {wanted}", entity.name))
            .label(written.span, format!("this has {}", count(arity, "argument")))
            .label(entity.span, "declared here")
            .help(format!("write `{} <- Definition`, with a definition of {wanted}", entity.name)))
    }

    fn check_constant(&self, entity: EntityId, value: NodeId, at: Span) -> Result<(), Diagnostic> {
        let (entity, level) = (&self.resolver.spec[entity], self.resolver.spec[value].levels.level);
        if !matches!(entity.kind, EntityKind::Constant) || entity.arity > 0 || level == Level::Constant {
            return Ok(());
        }
        Err(Diagnostic::error(
            codes::CONFIG_WRONG_LEVEL,
            format!("the constant `{}` cannot depend on variables", entity.name),
        )
        .label(at, format!("this is {}", level.describe()))
        .help("make it a definition in the spec instead of a constant"))
    }

    fn value(&mut self, value: &Value) -> NodeId {
        if let ValueKind::String(word) | ValueKind::Model(word) = &value.kind {
            self.words.push(word.clone());
        }
        let kind = match &value.kind {
            ValueKind::Boolean(value) => NodeKind::Boolean(*value),
            ValueKind::Integer(value) => NodeKind::Integer(value.clone()),
            ValueKind::String(text) => NodeKind::String(text.clone()),
            ValueKind::Model(name) => {
                self.resolver.model_values.insert(name.clone());
                NodeKind::ModelValue(name.clone())
            }
            ValueKind::Set(elements) => {
                NodeKind::Builtin(Builtin::Set, elements.iter().map(|element| self.value(element)).collect())
            }
        };
        self.resolver.node(kind, value.span)
    }

    /// The PlusCal translator would have made `defaultInitValue` a model value, in the first lines of the configuration.
    fn default_value(&mut self) {
        let Some(entity) = self.resolver.names().get(DEFAULT_VALUE).map(|target| target.entity) else { return };
        let spec = &self.resolver.spec;
        if spec.algorithm_defining(entity).is_some() && self.overrides.find(entity, &Path::new()).is_none() {
            let value = self.resolver.node(NodeKind::ModelValue(DEFAULT_VALUE.to_owned()), spec[entity].span);
            self.words.insert(0, DEFAULT_VALUE.to_owned());
            self.overrides.set(
                entity,
                Reach::Through(Vec::new()),
                Override::Values(vec![Row { args: Vec::new(), value }]),
            );
        }
    }

    fn demand_values(&mut self) {
        for parameter in self.resolver.spec[self.resolver.module()].parameters.clone() {
            let entity = &self.resolver.spec[parameter];
            if matches!(entity.kind, EntityKind::Constant) && self.overrides.find(parameter, &Path::new()).is_none() {
                let name = &entity.name;
                let help = match entity.arity {
                    0 => format!("add `CONSTANT {name} = ...` to the configuration, or pass `--const {name}=...`"),
                    _ => format!("add `CONSTANT {name} <- Definition` to the configuration"),
                };
                let error =
                    Diagnostic::error(codes::CONSTANT_WITHOUT_VALUE, format!("the constant `{name}` has no value"));
                self.resolver.report(error.label(entity.span, "declared here").help(help));
            }
        }
    }
}
