//! Declarations and definitions.

use super::Built;
use crate::ast::{Body, Definition, Expr, ExprKind, Fact, Hypothesis, Instance, Signature, Unit, Visibility};
use crate::grammar::{Node, Rule, Stream};

impl Stream<'_> {
    pub fn unit(&self, node: &Node) -> Built<Unit> {
        let (visibility, node) = match node.rule {
            Rule::local => (Visibility::Local, self.last(node)?),
            _ => (Visibility::Exported, node),
        };
        Ok(match node.rule {
            Rule::constants => Unit::Constants(self.signatures(node)?),
            Rule::variables => Unit::Variables(self.plain_signatures(node)),
            Rule::recursive => Unit::Recursive(self.signatures(node)?),
            Rule::instance => Unit::Instance(visibility, self.instance(node)?),
            Rule::assumption if self.spelling(self.tokens[node.first]) == "AXIOM" => Unit::Axiom(self.fact(node)?),
            Rule::assumption => Unit::Assumption(self.fact(node)?),
            Rule::theorem => {
                self.check_proof(self.last(node)?)?;
                Unit::Theorem(self.fact(node)?)
            }
            _ => Unit::Definition(visibility, self.definition(node)?),
        })
    }

    fn plain_signatures(&self, node: &Node) -> Vec<Signature> {
        self.names(node).into_iter().map(|name| Signature { name, arity: 0 }).collect()
    }

    fn signatures(&self, node: &Node) -> Built<Vec<Signature>> {
        node.all(Rule::signature).map(|signature| self.signature(signature)).collect()
    }

    fn signature(&self, node: &Node) -> Built<Signature> {
        let name = self.child(node, usize::from(self.child(node, 0)?.rule == Rule::Underscore))?;
        Ok(Signature { name: self.name(name), arity: node.all(Rule::Underscore).count() })
    }

    fn definition(&self, node: &Node) -> Built<Definition> {
        let (head, body) = (self.child(node, 0)?, self.last(node)?);
        let (name, params) = match head.rule {
            Rule::infix_head | Rule::postfix_head => (self.child(head, 1)?, self.plain_signatures(head)),
            Rule::prefix_head => (head, self.plain_signatures(head)),
            _ => (head, self.signatures(head)?),
        };
        let body = match (head.rule, body.rule) {
            (Rule::function_head, Rule::instance) => return Err(self.malformed(body)),
            (Rule::function_head, _) => Body::Function(self.function_bounds(head)?, self.expression(body)?),
            (_, Rule::instance) => Body::Instance(self.instance(body)?),
            _ => Body::Operator(self.expression(body)?),
        };
        Ok(Definition { name: self.name(name), params, body, head: self.span(head), span: self.span(node) })
    }

    fn instance(&self, node: &Node) -> Built<Instance> {
        let substitution = |node: &Node| Ok((self.name(node), self.argument(self.last(node)?)?));
        let substitutions = node.all(Rule::substitution).map(substitution).collect::<Built<_>>()?;
        Ok(Instance { module: self.name(self.child(node, 1)?), substitutions, span: self.span(node) })
    }

    fn fact(&self, node: &Node) -> Built<Fact> {
        let name = node.find(Rule::Name).map(|name| self.name(name));
        let body = self.statement(self.child(node, if name.is_some() { 3 } else { 1 })?)?;
        Ok(Fact { name, span: self.tokens[node.first].span.to(body.span), body })
    }

    fn statement(&self, node: &Node) -> Built<Expr> {
        if node.rule != Rule::sequent {
            return self.expression(node);
        }
        let mut hypotheses = Vec::new();
        for part in node.children.iter().take_while(|part| part.rule != Rule::Prove) {
            match (part.rule, part.find(Rule::signature)) {
                (Rule::expr | Rule::sequent, _) => hypotheses.push(Hypothesis::Fact(self.statement(part)?)),
                (_, Some(signature)) => {
                    let domain = part.find(Rule::expr).map(|domain| self.expression(domain)).transpose()?;
                    hypotheses.push(Hypothesis::New(self.signature(signature)?, domain));
                }
                _ => {}
            }
        }
        Ok(Expr { kind: ExprKind::Sequent(hypotheses, self.body(node)?), span: self.span(node) })
    }
}
